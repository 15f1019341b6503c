#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/model/role.h"

namespace tracectl {

// Like ==, but several times faster for the short texts that most names and ids are.
[[gnu::always_inline]] inline bool SameShortText(absl::string_view a, absl::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&]<size_t kWidth> {
    return std::memcmp(a.data(), b.data(), kWidth) == 0 &&
           std::memcmp(a.end() - kWidth, b.end() - kWidth, kWidth) == 0;
  };
  if (size < 4) {
    return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a.back() == b.back());
  }
  if (size <= 8) return same_ends.operator()<4>();
  if (size <= 16) return same_ends.operator()<8>();
  return std::memcmp(a.data(), b.data(), size) == 0;
}

// What an event is called, and what it is. The text is borrowed.
struct Label {
  absl::string_view name;
  absl::string_view category;
  Role role = Role::kNone;

  [[gnu::always_inline]] bool operator==(const Label& other) const {
    return SameShortText(name, other.name) && SameShortText(category, other.category) &&
           role == other.role;
  }
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Label& label) {
    return Hash::combine(std::move(hash), label.name, label.category, label.role);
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
  std::optional<uint32_t> Find(Label label) const;

  // The text lives as long as the table.
  Label operator[](uint32_t index) const {
    const Entry& entry = labels_[index];
    return {entry.name, entry.category, entry.role};
  }
  uint32_t size() const { return labels_.size(); }

 private:
  struct Entry {
    std::string name;
    std::string category;
    Role role;
  };

  // A deque never moves its elements, so the keys of `indexes_` can point into it.
  std::deque<Entry> labels_;
  absl::flat_hash_map<Label, uint32_t> indexes_;
};

}  // namespace tracectl
