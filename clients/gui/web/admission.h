#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl::gui {

// What a request says of where it comes from. Empty means absent.
struct Caller {
  absl::string_view host;
  absl::string_view origin;
  absl::string_view token;
  bool websocket = false;
};

// 128 random bits, in hexadecimal.
absl::StatusOr<std::string> NewToken();

// Whether to answer `caller`. The error is written for the person who sees it in a browser.
absl::Status Admit(const Caller& caller, absl::string_view token);

}  // namespace tracectl::gui
