#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl::gui {

// A value of the counter called `name`, in short and with the unit that the name gives: "1.18 GB"
// for "GPU 0 reserved", "12.5 ms" for "timer_ms/optimizer".
std::string CounterText(absl::string_view name, double value);

}  // namespace tracectl::gui
