#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl::gui {

inline constexpr int64_t kStillOpen = -1;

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
  // The name and the category in lower case, to dim what a search does not match.
  std::string search_text;
  // Equal for equal names.
  uint64_t id = 0;
  // The same in every run of the program, and for names that differ only in a number at their end.
  uint32_t color_seed = 0;
};

// An event, or the longest of several that start too close together to tell apart.
struct Item {
  int64_t start_ns = 0;
  int64_t dur_ns = 0;  // May be kStillOpen.
  uint32_t name = 0;   // Index into its strip's names.
  uint32_t count = 1;
};

struct CounterSample {
  double last = 0;
  double min = 0;
  double max = 0;
};

// The items of one lane over some time, at one level of detail, in time order.
struct Strip {
  int64_t bucket_ns = 1;
  std::shared_ptr<const std::vector<EventName>> names;
  std::vector<Item> items;
  // For a counter, one for each item.
  std::vector<CounterSample> samples;
};

// Some adjacent items of a strip.
struct StripPart {
  const Strip* strip = nullptr;
  std::span<const Item> items;
};

}  // namespace tracectl::gui
