#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace tracectl {

// Reads a certificate or a key. An empty path gives empty text.
absl::StatusOr<std::string> ReadPemFile(const std::string& path);

// Reads a token, less the white space around it. Refuses a file that every user may read, and a
// token that is short enough to guess.
absl::StatusOr<std::string> ReadTokenFile(const std::string& path);

}  // namespace tracectl
