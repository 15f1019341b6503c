#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// Text, a number, or missing. There are no booleans: a condition holds unless it is missing.
class RuleValue {
 public:
  RuleValue() = default;
  explicit RuleValue(double number) : kind_(Kind::kNumber), number_(number) {}
  // Borrows `text`. One with a null data(), like a group that matched nothing, is missing.
  explicit RuleValue(absl::string_view text)
      : kind_(text.data() ? Kind::kText : Kind::kMissing), text_(text) {}
  static RuleValue If(bool holds) { return holds ? RuleValue(1.0) : RuleValue(); }

  bool present() const { return kind_ != Kind::kMissing; }
  bool is_text() const { return kind_ == Kind::kText; }
  absl::string_view text() const { return text_; }

  // Reads text as a printed number.
  std::optional<double> ToNumber() const;
  // Empty if missing. The result may point into `buffer`.
  absl::string_view ToText(std::string* buffer) const;
  // Text that is a JSON number stays one, with its digits. Python's None is null.
  void AppendJson(std::string* out) const;

 private:
  enum class Kind : uint8_t { kMissing, kText, kNumber };

  Kind kind_ = Kind::kMissing;
  absl::string_view text_;
  double number_ = 0;
};

// What a name in a rule refers to.
struct Symbol {
  enum class Kind : uint8_t {
    kMatchGroup,
    kEachGroup,
    kVariable,
    kTimed,
    kSteps,
    kInTraceback,
    kFailed
  };
  Kind kind = Kind::kMatchGroup;
  uint32_t index = 0;
};

using SymbolResolver = absl::FunctionRef<Symbol(const std::string& name)>;
using SymbolLookup = absl::FunctionRef<RuleValue(Symbol)>;

// Names, numbers and "text", joined by + - * /, comparisons, and, or, not, max() and round().
// Arithmetic on a missing value is missing, and `a or b` is the first that is present.
class Expression {
 public:
  // Always missing.
  Expression() = default;
  explicit Expression(Symbol symbol);
  static Expression Text(std::string text);
  // On an error, `error_offset` is the byte of `source` at which it was noticed.
  static absl::StatusOr<Expression> Parse(absl::string_view source, SymbolResolver resolve,
                                          size_t* error_offset);

  bool empty() const { return nodes_.empty(); }
  RuleValue Evaluate(SymbolLookup lookup) const {
    return empty() ? RuleValue() : Evaluate(nodes_.back(), lookup);
  }

 private:
  class Parser;
  enum class Operator : uint8_t;
  struct Node {
    Operator op;
    uint32_t left = 0;  // Indexes into `nodes_`.
    uint32_t right = 0;
    Symbol symbol;
    double number = 0;
    std::string text;
  };

  RuleValue Evaluate(const Node& node, SymbolLookup lookup) const;
  static RuleValue Calculate(Operator op, double left, double right);

  std::vector<Node> nodes_;  // Operands come first, so the last is the root.
};

// Text with expressions in braces, such as "timers/{key}". "{{" is a plain brace.
class TextTemplate {
 public:
  TextTemplate() = default;
  explicit TextTemplate(std::string text) : tail_(std::move(text)) {}
  explicit TextTemplate(Expression whole) : parts_{{"", std::move(whole)}} {}
  static absl::StatusOr<TextTemplate> Parse(absl::string_view source, SymbolResolver resolve,
                                            size_t* error_offset);

  bool constant() const { return parts_.empty(); }
  const std::string& plain_text() const { return tail_; }  // All of it, if it is constant.
  // The result may point into `buffer`.
  absl::string_view Render(SymbolLookup lookup, std::string* buffer) const {
    return constant() ? tail_ : RenderParts(lookup, buffer);
  }

 private:
  absl::string_view RenderParts(SymbolLookup lookup, std::string* buffer) const;

  std::vector<std::pair<std::string, Expression>> parts_;
  std::string tail_;
};

}  // namespace tracectl
