#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "daemon/report/pictures.h"

// The parts of an HTML page. Their classes are those of its style sheet.

namespace tracectl {

// For an element's content, or an attribute in double quotes.
std::string EscapeHtml(absl::string_view text);

std::string SvgOf(const Chart& chart);
// With a legend below it.
std::string SvgOf(const TimelinePicture& timeline);

}  // namespace tracectl
