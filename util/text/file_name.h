#pragma once

#include "absl/strings/string_view.h"

namespace tracectl {

// What follows the last slash, or all of `path` if it has none.
inline absl::string_view FileNameOf(absl::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace tracectl
