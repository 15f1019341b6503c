#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "daemon/model/time.h"

namespace tracectl {

// Keeps few of a stream of weighted items. Up to `2 * size` are all kept. Past that, heavy items
// stay as they are, and each run of light ones is replaced by one of them, drawn by weight, which
// takes the weight of all. So the sum is exact, and the sum of any subset is estimated without
// bias. The same stream gives the same sample.
template <typename Item>
class WeightedSample {
 public:
  struct Entry {
    Item item;
    int64_t weight;
  };

  explicit WeightedSample(size_t size) : size_(size) {}

  // `weight` must be positive.
  void Add(const Item& item, int64_t weight) {
    total_ = SaturatingAdd(total_, weight);
    Place(item, weight);
    if (entries_.size() <= 2 * size_) return;
    heavy_ = total_ / size_ + 1;
    for (const Entry& entry : std::exchange(entries_, {})) Place(entry.item, entry.weight);
  }

  int64_t total() const { return total_; }

  std::vector<Entry> Entries() const {
    std::vector<Entry> entries = entries_;
    if (light_) entries.push_back(*light_);
    return entries;
  }

 private:
  void Place(const Item& item, int64_t weight) {
    if (weight >= heavy_) return entries_.push_back({item, weight});
    if (!light_) light_ = {item, 0};
    light_->weight = SaturatingAdd(light_->weight, weight);
    if (std::cmp_less(random_() % light_->weight, weight)) light_->item = item;
    if (light_->weight >= heavy_) entries_.push_back(*std::exchange(light_, std::nullopt));
  }

  size_t size_;
  int64_t total_ = 0;
  int64_t heavy_ = 0;
  std::vector<Entry> entries_;
  std::optional<Entry> light_;  // The run that is not yet heavy.
  std::mt19937_64 random_;
};

}  // namespace tracectl
