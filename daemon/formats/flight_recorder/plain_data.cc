#include "daemon/formats/flight_recorder/plain_data.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "simdjson.h"

namespace tracectl {
namespace {

using Type = PlainValue::Type;

// Each costs some 50 bytes, though it may take only one in the file.
constexpr size_t kMaxValues = 4'000'000;

absl::Status TooManyValues() {
  return absl::InvalidArgumentError("it holds over 4 million values; lower TORCH_FR_BUFFER_SIZE");
}

// The opcodes of plain data, as Python's pickletools names them.
enum Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNoValue = 'N',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kShortBinUnicode = 0x8c,
  kMemoize = 0x94,
  kFrame = 0x95,
};
// GLOBAL, INST, REDUCE, BUILD, OBJ, NEWOBJ, NEWOBJ_EX and STACK_GLOBAL.
constexpr absl::string_view kOpcodesThatRunCode = "ciRbo\x81\x92\x93";

class Unpickler {
 public:
  Unpickler(absl::string_view bytes, std::deque<PlainValue>* values)
      : size_(bytes.size()), rest_(bytes), values_(*values) {}

  absl::Status Run() {
    for (;;) {
      const size_t at = size_ - rest_.size();
      const auto opcode = static_cast<Opcode>(Unsigned(1));
      if (opcode == kStop && stack_.size() == 1) return absl::OkStatus();
      if (kOpcodesThatRunCode.find(static_cast<char>(opcode)) != absl::string_view::npos) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "byte %d: the pickle would run code, which no Flight Recorder dump does", at));
      }
      if (values_.size() + marks_.size() + memo_.size() > kMaxValues) return TooManyValues();
      if (!cut_) Execute(opcode);
      if (cut_ || damaged_) return absl::DataLossError(absl::StrFormat("byte %d", at));
    }
  }

  // Puts what is still on the stack into the lists and dictionaries that it was meant for.
  const PlainValue* Finish() {
    while (!marks_.empty()) AddToContainer(PopMark());
    AddToContainer(1);
    return stack_.empty() ? nullptr : stack_.front();
  }

 private:
  void Execute(Opcode opcode) {
    switch (opcode) {
      case kProto:
        return void(Take(1));
      case kFrame:
        return void(Take(8));
      case kMark:
        return marks_.push_back(stack_.size());
      case kBinFloat:
        Take(8);
        return Push({});
      case kNoValue:
        return Push({});
      case kNewTrue:
      case kNewFalse:
        return PushInteger(opcode == kNewTrue);
      case kBinInt1:
        return PushInteger(Unsigned(1));
      case kBinInt2:
        return PushInteger(Unsigned(2));
      case kBinInt:
        return PushInteger(Signed(4));
      case kLong1:
        return PushInteger(Signed(Unsigned(1)));
      case kBinUnicode:
      case kShortBinUnicode:
        return Push({.type = Type::kText, .text = Take(Unsigned(opcode == kBinUnicode ? 4 : 1))});
      case kEmptyDict:
        return Push({.type = Type::kDictionary});
      case kEmptyList:
      case kEmptyTuple:
        return Push({.type = Type::kList});
      case kTuple:
        return MakeTuple(PopMark());
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return MakeTuple(stack_.size() - (opcode - kTuple1 + 1));
      case kAppend:
      case kSetItem:
        return AddToContainer(stack_.size() - (opcode == kAppend ? 1 : 2));
      case kAppends:
      case kSetItems:
        return AddToContainer(PopMark());
      case kBinPut:
      case kLongBinPut:
        return Remember(Unsigned(opcode == kBinPut ? 1 : 4));
      case kMemoize:
        return Remember(memo_.size());
      case kBinGet:
      case kLongBinGet:
        return Recall(Unsigned(opcode == kBinGet ? 1 : 4));
      default:
        damaged_ = true;
    }
  }

  absl::string_view Take(size_t count) {
    cut_ |= count > rest_.size();
    const absl::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  // The low 64 bits of a little-endian number.
  uint64_t Unsigned(size_t width) {
    const absl::string_view bytes = Take(width);
    uint64_t value = 0;
    for (size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
    return value;
  }
  int64_t Signed(size_t width) {
    const size_t spare_bits = width == 0 || width >= 8 ? 0 : 64 - 8 * width;
    return static_cast<int64_t>(Unsigned(width) << spare_bits) >> spare_bits;
  }

  void Push(PlainValue value) {
    if (!cut_) stack_.push_back(&values_.emplace_back(std::move(value)));
  }
  void PushInteger(int64_t value) { Push({.type = Type::kInteger, .integer = value}); }
  // Beyond any stack if there is none.
  size_t PopMark() {
    if (marks_.empty()) return SIZE_MAX;
    const size_t mark = marks_.back();
    marks_.pop_back();
    return mark;
  }
  void MakeTuple(size_t first) {
    if (first <= stack_.size()) {
      stack_.insert(stack_.begin() + first, &values_.emplace_back(PlainValue{.type = Type::kList}));
    }
    AddToContainer(first == SIZE_MAX ? first : first + 1);
  }
  // Moves the values from `first` on into the one below them.
  void AddToContainer(size_t first) {
    if (first == 0 || first > stack_.size()) {
      damaged_ = true;
      return;
    }
    std::vector<const PlainValue*>& items = stack_[first - 1]->items;
    items.insert(items.end(), stack_.begin() + first, stack_.end());
    stack_.resize(first);
  }
  void Remember(uint64_t key) {
    damaged_ |= stack_.empty();
    if (!damaged_) memo_[key] = stack_.back();
  }
  void Recall(uint64_t key) {
    const auto known = memo_.find(key);
    damaged_ |= known == memo_.end();
    if (!damaged_ && !cut_) stack_.push_back(known->second);
  }

  const size_t size_;
  absl::string_view rest_;
  std::deque<PlainValue>& values_;
  std::vector<PlainValue*> stack_;
  std::vector<size_t> marks_;
  absl::flat_hash_map<uint64_t, PlainValue*> memo_;
  bool cut_ = false;
  bool damaged_ = false;
};

// simdjson bounds the depth.
const PlainValue* CopyJson(simdjson::dom::element json, std::deque<PlainValue>& values,
                           std::deque<std::string>& texts) {
  const auto add_text = [&](std::string_view text) {
    return &values.emplace_back(PlainValue{.type = Type::kText, .text = texts.emplace_back(text)});
  };
  if (json.is_string()) return add_text(json.get_string().value_unsafe());
  PlainValue& value = values.emplace_back();
  if (json.is_int64() || json.is_bool()) {
    value.type = Type::kInteger;
    value.integer =
        json.is_bool() ? json.get_bool().value_unsafe() : json.get_int64().value_unsafe();
  } else if (simdjson::dom::array array; json.get(array) == simdjson::SUCCESS) {
    value.type = Type::kList;
    for (const auto item : array) value.items.push_back(CopyJson(item, values, texts));
  } else if (simdjson::dom::object object; json.get(object) == simdjson::SUCCESS) {
    value.type = Type::kDictionary;
    for (const auto [key, item] : object) {
      value.items.push_back(add_text(key));
      value.items.push_back(CopyJson(item, values, texts));
    }
  }
  return &value;
}

}  // namespace

const PlainValue& PlainValue::At(size_t index) const {
  static const auto* const none = new PlainValue;
  return index < items.size() ? *items[index] : *none;
}

const PlainValue& PlainValue::operator[](absl::string_view key) const {
  constexpr size_t kMaxKeys = 64;
  for (size_t i = 0; type == Type::kDictionary && i < std::min(items.size(), 2 * kMaxKeys);
       i += 2) {
    if (items[i]->text == key) return At(i + 1);
  }
  return At(items.size());
}

std::optional<int64_t> PlainValue::Integer() const {
  int64_t value = integer;
  if (type == Type::kInteger || absl::SimpleAtoi(text, &value)) return value;
  return std::nullopt;
}

absl::Status PlainData::ReadPickle(absl::string_view bytes) {
  Unpickler unpickler(bytes, &values_);
  absl::Status status = unpickler.Run();
  root_ = unpickler.Finish();
  return status;
}

absl::Status PlainData::ReadJson(absl::string_view text) {
  const auto begins_a_value = [](char c) { return c == ',' || c == ':' || c == '['; };
  if (std::cmp_greater(std::ranges::count_if(text, begins_a_value), kMaxValues))
    return TooManyValues();
  simdjson::dom::parser parser;
  simdjson::dom::element json;
  if (const simdjson::error_code error = parser.parse(text.data(), text.size()).get(json)) {
    return absl::DataLossError(simdjson::error_message(error));
  }
  root_ = CopyJson(json, values_, texts_);
  return absl::OkStatus();
}

}  // namespace tracectl
