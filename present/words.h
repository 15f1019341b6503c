#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "tracectl/v1/common.pb.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// The words that rows use for the API's enums, such as "slice". Empty for an unspecified value.
absl::string_view WordFor(v1::EventKind kind);
absl::string_view WordFor(v1::Device device);
absl::string_view WordFor(v1::Source::Format format);
absl::string_view WordFor(v1::Source::State state);
absl::string_view WordFor(v1::Source::Clock clock);
absl::string_view WordFor(v1::Diagnostic::Severity severity);

// What an answer lacks, and from which peer.
std::string DescribeGap(const v1::Gap& gap);

}  // namespace tracectl
