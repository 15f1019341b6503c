#include "clients/gui/web/admission.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "util/system/file.h"

namespace tracectl::gui {
namespace {

// A tunnel may give it any port.
bool IsLoopbackHost(absl::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  if (last != absl::string_view::npos && host[last] == ':') host = host.substr(0, last);
  return host == "127.0.0.1" || host == "[::1]" || absl::AsciiStrToLower(host) == "localhost";
}

}  // namespace

absl::StatusOr<std::string> NewToken() {
  char bytes[16];
  if (getentropy(bytes, sizeof(bytes)) != 0) return ErrnoStatus("cannot make a token");
  return absl::BytesToHexString({bytes, sizeof(bytes)});
}

absl::Status Admit(const Caller& caller, absl::string_view token) {
  // Another site can point its own name at this machine.
  if (!IsLoopbackHost(caller.host)) {
    return absl::PermissionDeniedError(
        "tracectl answers only at localhost or 127.0.0.1. Forward its port with 'ssh -L'.");
  }
  // Any page may open a WebSocket, but its browser then says whose page it is.
  if ((caller.websocket || !caller.origin.empty()) &&
      caller.origin != absl::StrCat("http://", caller.host)) {
    return absl::PermissionDeniedError("tracectl answers only its own page.");
  }
  if (caller.token.size() != token.size() ||
      CRYPTO_memcmp(caller.token.data(), token.data(), token.size()) != 0) {
    return absl::PermissionDeniedError(
        "This address lacks the right token. Open the one that 'tracectl view --web' printed; each "
        "start prints a new one.");
  }
  return absl::OkStatus();
}

}  // namespace tracectl::gui
