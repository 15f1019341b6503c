#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "clients/gui/state/event_name.h"

namespace tracectl::gui {

inline constexpr int64_t kStillOpen = -1;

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
