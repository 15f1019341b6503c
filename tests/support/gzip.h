#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// `text` as one gzip member. Members may be concatenated.
std::string Gzip(absl::string_view text);
// Slower, but shrinks it by the same large factor on every processor.
std::string GzipTightly(absl::string_view text);

}  // namespace tracectl
