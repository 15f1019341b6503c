#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

struct hs_database;

namespace tracectl {

// Finds where in a text any of many regular expressions could match, in one pass at several GB/s,
// by searching for a piece of plain text that each requires. Thread-safe.
class LiteralIndex {
 public:
  struct Hit {
    uint32_t end;  // Where the literal ends in the text.
    uint32_t literal;
  };

  explicit LiteralIndex(std::span<const std::string> regexes);

  // Replaces `hits`, in the order of their ends. `text` is shorter than 4 GB.
  void Search(absl::string_view text, std::vector<Hit>* hits) const;

  // The expressions that may match around a hit, as ascending indexes into `regexes`.
  std::span<const uint32_t> RegexesOf(const Hit& hit) const { return regexes_of_[hit.literal]; }
  // Those that require no literal, and so may match anywhere.
  std::span<const uint32_t> unindexed() const { return unindexed_; }

 private:
  std::shared_ptr<hs_database> database_;  // Null if there are no literals.
  std::vector<std::vector<uint32_t>> regexes_of_;
  std::vector<uint32_t> unindexed_;
};

}  // namespace tracectl
