#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl::gui {

// What events are called, worked out once for each reply.
struct EventName {
  static EventName Of(absl::string_view name, absl::string_view category);

  // These four are safe to show.
  std::string full;
  // With a C++ name shortened.
  std::string brief;
  // The part of that to keep when there is little room, such as a Python frame's function.
  std::string essence;
  std::string category;
  // Equal for equal names.
  uint64_t id = 0;
  // The same in every run of the program, for names that differ only in a step's number or an
  // address, and for the one name that tables give those.
  uint32_t color_seed = 0;
};

}  // namespace tracectl::gui
