#pragma once

#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"

struct mg_connection;

namespace tracectl::gui {

// Any bytes as a JSON string.
std::string JsonText(absl::string_view text);

// The sending side of a page's WebSocket. Safe to use from any thread, also once it has closed.
class Socket {
 public:
  explicit Socket(mg_connection* connection) : connection_(connection) {}

  // Each hangs up if it fails, so that the page connects again.
  void SendText(absl::string_view text);
  void SendDeflated(absl::string_view bytes);

  void HangUp();
  // CivetWeb is about to reuse the connection.
  void OnClosed();

 private:
  void Send(int opcode, absl::string_view bytes);

  absl::Mutex mutex_;
  mg_connection* connection_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tracectl::gui
