#pragma once

#include <string>
#include <vector>

#include "daemon/report/pictures.h"

// Pictures as lines of characters, for where no image can go. Their texts are masked and escaped.

namespace tracectl {

std::vector<std::string> LinesOf(const Chart& chart);
// Each name has a letter, which a legend explains.
std::vector<std::string> LinesOf(const TimelinePicture& timeline);

}  // namespace tracectl
