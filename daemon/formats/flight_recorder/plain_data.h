#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// A number, a text, a list or a dictionary. Values may be shared, and may hold themselves.
struct PlainValue {
  enum class Type : uint8_t { kNone, kInteger, kText, kList, kDictionary };

  // A value of type kNone if there is no such item, or no such key among the first 64.
  const PlainValue& operator[](absl::string_view key) const;
  const PlainValue& At(size_t index) const;
  // Also from a text, as JSON dumps quote some numbers. A boolean is 0 or 1.
  std::optional<int64_t> Integer() const;

  Type type = Type::kNone;
  int64_t integer = 0;
  absl::string_view text;                // Not checked to be UTF-8.
  std::vector<const PlainValue*> items;  // A dictionary's keys and values take turns.
};

// The values of one file. Fractions are read as kNone, since nothing needs them. A file with too
// many values is InvalidArgument.
class PlainData {
 public:
  // Reads a pickle without running anything: an opcode that imports or calls is InvalidArgument.
  // DataLoss if it is cut or damaged, and then root() has what came before. Borrows `bytes`.
  absl::Status ReadPickle(absl::string_view bytes);
  // DataLoss if it is not JSON.
  absl::Status ReadJson(absl::string_view text);

  const PlainValue& root() const { return root_ != nullptr ? *root_ : none_; }

 private:
  std::deque<PlainValue> values_;
  std::deque<std::string> texts_;
  const PlainValue* root_ = nullptr;
  PlainValue none_;
};

}  // namespace tracectl
