#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"
#include "daemon/model/label_table.h"

namespace tracectl {

// Interns labels, always into the same table. It finds most by a few of their bytes, in a third of
// the time that hashing all of them takes.
class LabelCache {
 public:
  [[gnu::always_inline]] uint32_t Intern(const Label& label, LabelTable& table) {
    const uint64_t hash = (Sample(label.name) + Sample(label.category) * 31) * kMixer;
    Entry& entry = entries_[hash >> (64 - kIndexBits)];
    if (entry.index == kNone || entry.label != label) [[unlikely]] {
      entry.index = table.Intern(label);
      entry.label = table[entry.index];
    }
    return entry.index;
  }

  // Faster still where the same one mostly comes again.
  [[gnu::always_inline]] uint32_t InternLikelyLast(const Label& label, LabelTable& table) {
    if (last_.index == kNone || last_.label != label) {
      last_.index = Intern(label, table);
      last_.label = table[last_.index];
    }
    return last_.index;
  }

 private:
  static constexpr int kIndexBits = 11;
  static constexpr uint64_t kMixer = 0x9E3779B97F4A7C15;
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Entry {
    Label label;
    uint32_t index = kNone;
  };

  // The length, and bytes from the middle and the end, where names and ids differ most.
  [[gnu::always_inline]] static uint64_t Sample(absl::string_view text) {
    const size_t size = text.size();
    if (size == 0) return 0;
    if (size < 4) return size + (text[0] * 257 + text[size / 2]) * 257 * 257 + text.back() * 257;
    std::array<uint32_t, 2> words = {};
    std::memcpy(&words[0], text.data() + (size - 4) / 2, 4);
    std::memcpy(&words[1], text.end() - 4, 4);
    return (uint64_t{words[0]} << 29 ^ words[1]) * 33 + size;
  }

  std::array<Entry, 1 << kIndexBits> entries_;
  Entry last_;
};

}  // namespace tracectl
