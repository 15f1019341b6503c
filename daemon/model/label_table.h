#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// What an event is called. The text is borrowed.
struct Label {
  absl::string_view name;
  absl::string_view category;

  bool operator==(const Label&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Label& label) {
    return Hash::combine(std::move(hash), label.name, label.category);
  }
};

// Numbers distinct labels from 0, in the order they are first seen. Not thread-safe.
class LabelTable {
 public:
  LabelTable() = default;
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a std::deque allocates.
  LabelTable(LabelTable&&) = default;
  LabelTable& operator=(LabelTable&&) = default;

  uint32_t Intern(Label label);

  // The text lives as long as the table.
  Label operator[](uint32_t index) const { return {labels_[index].first, labels_[index].second}; }
  uint32_t size() const { return labels_.size(); }

 private:
  // A deque never moves its elements, so the keys of `indexes_` can point into it.
  std::deque<std::pair<std::string, std::string>> labels_;
  absl::flat_hash_map<Label, uint32_t> indexes_;
};

}  // namespace tracectl
