#include "clients/gui/web/socket.h"

#include <civetweb.h>
#include <zlib.h>

#include <string>

#include "util/text/json_text.h"
#include "util/text/utf8.h"

namespace tracectl::gui {

std::string JsonText(absl::string_view text) {
  std::string json;
  AppendJsonString(ToValidUtf8(text), &json);
  return json;
}

void Socket::SendText(absl::string_view text) { Send(MG_WEBSOCKET_OPCODE_TEXT, text); }

void Socket::SendDeflated(absl::string_view bytes) {
  // A quick one, since it is on the way of every frame.
  constexpr int kLevel = 4;
  uLongf size = compressBound(bytes.size());
  std::string deflated(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(deflated.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), kLevel) != Z_OK) {
    return HangUp();
  }
  Send(MG_WEBSOCKET_OPCODE_BINARY, {deflated.data(), size});
}

void Socket::Send(int opcode, absl::string_view bytes) {
  {
    const absl::MutexLock lock(&mutex_);
    if (connection_ == nullptr) return;
    if (mg_websocket_write(connection_, opcode, bytes.data(), bytes.size()) == std::ssize(bytes)) {
      return;
    }
  }
  HangUp();
}

void Socket::HangUp() {
  const absl::MutexLock lock(&mutex_);
  // This only marks it. Its own thread closes it, on the next message or timeout.
  if (connection_ != nullptr) mg_close_connection(connection_);
  connection_ = nullptr;
}

void Socket::OnClosed() {
  const absl::MutexLock lock(&mutex_);
  connection_ = nullptr;
}

}  // namespace tracectl::gui
