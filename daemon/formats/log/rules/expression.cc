#include "daemon/formats/log/rules/expression.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/formats/log/text/printed_number.h"
#include "util/status_macros.h"
#include "util/text/json_text.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// Parsing and evaluating recurse, at most once for each byte.
constexpr size_t kMaxExpressionBytes = 400;

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
}

// The shortest form of 100000 is 1e+05, which no one wants for a step.
void AppendPlainNumber(double number, std::string* out) {
  if (std::abs(number) < 1e15 && number == std::trunc(number)) {
    AppendJsonInteger(static_cast<int64_t>(number), out);
  } else {
    AppendJsonNumber(number, out);
  }
}

bool AreEqualValues(const RuleValue& left, const RuleValue& right) {
  if (left.is_text() && right.is_text() && left.text() == right.text()) return true;
  const std::optional<double> number = left.ToNumber();
  return number && number == right.ToNumber();
}

}  // namespace

std::optional<double> RuleValue::ToNumber() const {
  return kind_ == Kind::kNumber ? number_ : ParsePrintedNumber(text_);
}

absl::string_view RuleValue::ToText(std::string* buffer) const {
  if (kind_ != Kind::kNumber) return text_;
  buffer->clear();
  AppendPlainNumber(number_, buffer);
  return *buffer;
}

void RuleValue::AppendJson(std::string* out) const {
  if (kind_ == Kind::kNumber) {
    AppendPlainNumber(number_, out);
  } else if (kind_ == Kind::kMissing || text_ == "None") {
    out->append("null");
  } else if (IsJsonNumber(text_)) {
    out->append(text_.data(), text_.size());
  } else {
    AppendJsonString(text_, out);
  }
}

// clang-format off
enum class Expression::Operator : uint8_t {
  kSymbol, kNumber, kText,
  kOr, kAnd, kNot,
  kEqual, kUnequal, kLess, kLessOrEqual, kGreater, kGreaterOrEqual,
  kAdd, kSubtract, kMultiply, kDivide, kMax, kRound,
};
// clang-format on

class Expression::Parser {
 public:
  Parser(absl::string_view source, SymbolResolver resolve) : rest_(source), resolve_(resolve) {}

  absl::StatusOr<Expression> ParseAll() {
    if (rest_.size() > kMaxExpressionBytes) {
      return absl::InvalidArgumentError("the expression is too long; split it with `set`");
    }
    RETURN_IF_ERROR(Binary(0).status());
    if (!rest_.empty()) return Expected("an operator");
    return std::move(expression_);
  }

  size_t bytes_left() const { return rest_.size(); }

 private:
  struct Infix {
    absl::string_view token;
    Operator op;
    int precedence;
  };
  static constexpr int kComparison = 2;
  static constexpr Infix kInfixes[] = {
      {"or", Operator::kOr, 0},          {"and", Operator::kAnd, 1},
      {"==", Operator::kEqual, 2},       {"!=", Operator::kUnequal, 2},
      {"<=", Operator::kLessOrEqual, 2}, {">=", Operator::kGreaterOrEqual, 2},
      {"<", Operator::kLess, 2},         {">", Operator::kGreater, 2},
      {"+", Operator::kAdd, 3},          {"-", Operator::kSubtract, 3},
      {"*", Operator::kMultiply, 4},     {"/", Operator::kDivide, 4},
  };

  absl::StatusOr<uint32_t> Binary(int min_precedence) {
    ASSIGN_OR_RETURN(uint32_t left, Operand());
    while (true) {
      const Infix* infix = std::ranges::find_if(kInfixes, [&](const Infix& candidate) {
        return candidate.precedence >= min_precedence && Consume(candidate.token);
      });
      if (infix == std::end(kInfixes)) return left;
      ASSIGN_OR_RETURN(const uint32_t right, Binary(infix->precedence + 1));
      left = Add({.op = infix->op, .left = left, .right = right});
    }
  }

  absl::StatusOr<uint32_t> Operand() {
    if (Consume("not")) {
      ASSIGN_OR_RETURN(const uint32_t operand, Binary(kComparison));
      return Add({.op = Operator::kNot, .left = operand});
    }
    if (Consume("round(")) {
      ASSIGN_OR_RETURN(const uint32_t operand, Until(")"));
      return Add({.op = Operator::kRound, .left = operand, .right = operand});
    }
    if (Consume("max(")) {
      ASSIGN_OR_RETURN(const uint32_t left, Until(","));
      ASSIGN_OR_RETURN(const uint32_t right, Until(")"));
      return Add({.op = Operator::kMax, .left = left, .right = right});
    }
    if (Consume("(")) return Until(")");
    if (Consume("\"")) return QuotedText();
    if (rest_.empty()) return Expected("a name or a number");
    return IsNameCharacter(rest_[0]) && !absl::ascii_isdigit(rest_[0]) ? Name() : Number();
  }

  absl::StatusOr<uint32_t> Until(absl::string_view closer) {
    ASSIGN_OR_RETURN(const uint32_t inner, Binary(0));
    if (!Consume(closer)) return Expected(absl::StrCat("'", closer, "'"));
    return inner;
  }

  absl::StatusOr<uint32_t> QuotedText() {
    const size_t end = rest_.find('"');
    if (end == absl::string_view::npos) return Expected("a closing quote");
    const std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return Add({.op = Operator::kText, .text = text});
  }

  uint32_t Name() {
    const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, IsNameCharacter));
    rest_.remove_prefix(name.size());
    return Add({.op = Operator::kSymbol, .symbol = resolve_(name)});
  }

  absl::StatusOr<uint32_t> Number() {
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error != std::errc()) return Expected("a name, a number or \"text\" in double quotes");
    rest_.remove_prefix(end - rest_.begin());
    return Add({.op = Operator::kNumber, .number = number});
  }

  bool Consume(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    const bool splits_a_name = IsNameCharacter(token.back()) && rest_.size() > token.size() &&
                               IsNameCharacter(rest_[token.size()]);
    return !splits_a_name && absl::ConsumePrefix(&rest_, token);
  }

  uint32_t Add(Node node) {
    expression_.nodes_.push_back(std::move(node));
    return expression_.nodes_.size() - 1;
  }

  absl::Status Expected(absl::string_view what) const {
    return absl::InvalidArgumentError(absl::StrCat(
        "expected ", what,
        rest_.empty() ? " at the end" : absl::StrCat(" before '", Utf8Prefix(rest_, 20), "'")));
  }

  absl::string_view rest_;
  SymbolResolver resolve_;
  Expression expression_;
};

Expression::Expression(Symbol symbol) : nodes_{{.op = Operator::kSymbol, .symbol = symbol}} {}

Expression Expression::Text(std::string text) {
  Expression expression;
  expression.nodes_.push_back({.op = Operator::kText, .text = std::move(text)});
  return expression;
}

absl::StatusOr<Expression> Expression::Parse(absl::string_view source, SymbolResolver resolve,
                                             size_t* error_offset) {
  Parser parser(source, resolve);
  absl::StatusOr<Expression> expression = parser.ParseAll();
  *error_offset = source.size() - parser.bytes_left();
  return expression;
}

RuleValue Expression::Evaluate(const Node& node, SymbolLookup lookup) const {
  if (node.op == Operator::kSymbol) return lookup(node.symbol);
  if (node.op == Operator::kNumber) return RuleValue(node.number);
  if (node.op == Operator::kText) return RuleValue(node.text);

  const RuleValue left = Evaluate(nodes_[node.left], lookup);
  if (node.op == Operator::kNot) return RuleValue::If(!left.present());
  if (node.op == Operator::kOr && left.present()) return left;
  if (node.op != Operator::kOr && !left.present()) return {};

  const RuleValue right = node.op == Operator::kRound ? left : Evaluate(nodes_[node.right], lookup);
  if (node.op == Operator::kOr || node.op == Operator::kAnd || !right.present()) return right;
  if (node.op == Operator::kEqual) return RuleValue::If(AreEqualValues(left, right));
  if (node.op == Operator::kUnequal) return RuleValue::If(!AreEqualValues(left, right));

  const std::optional<double> a = left.ToNumber();
  const std::optional<double> b = right.ToNumber();
  return a && b ? Calculate(node.op, *a, *b) : RuleValue();
}

RuleValue Expression::Calculate(Operator op, double left, double right) {
  // clang-format off
  switch (op) {
    case Operator::kLess:           return RuleValue::If(left < right);
    case Operator::kLessOrEqual:    return RuleValue::If(left <= right);
    case Operator::kGreater:        return RuleValue::If(left > right);
    case Operator::kGreaterOrEqual: return RuleValue::If(left >= right);
    case Operator::kAdd:            return RuleValue(left + right);
    case Operator::kSubtract:       return RuleValue(left - right);
    case Operator::kMultiply:       return RuleValue(left * right);
    case Operator::kDivide:         return right == 0 ? RuleValue() : RuleValue(left / right);
    case Operator::kMax:            return RuleValue(std::max(left, right));
    case Operator::kRound:          return RuleValue(std::round(left));
    default:                        return {};
  }
  // clang-format on
}

absl::StatusOr<TextTemplate> TextTemplate::Parse(absl::string_view source, SymbolResolver resolve,
                                                 size_t* error_offset) {
  TextTemplate result;
  for (size_t at = 0; at < source.size(); ++at) {
    if (source[at] != '{' || absl::StartsWith(source.substr(at), "{{")) {
      result.tail_.push_back(source[at]);
      at += source[at] == '{';
      continue;
    }
    const size_t end = source.find('}', at);
    *error_offset = at;
    if (end == absl::string_view::npos) {
      return absl::InvalidArgumentError("this '{' has no '}'; write '{{' for a plain brace");
    }
    auto expression = Expression::Parse(source.substr(at + 1, end - at - 1), resolve, error_offset);
    *error_offset += at + 1;
    RETURN_IF_ERROR(expression.status());
    result.parts_.emplace_back(std::exchange(result.tail_, {}), *std::move(expression));
    at = end;
  }
  return result;
}

absl::string_view TextTemplate::RenderParts(SymbolLookup lookup, std::string* buffer) const {
  if (parts_.size() == 1 && parts_[0].first.empty() && tail_.empty()) {
    return parts_[0].second.Evaluate(lookup).ToText(buffer);
  }
  buffer->clear();
  std::string digits;
  for (const auto& [text, expression] : parts_) {
    absl::StrAppend(buffer, text, expression.Evaluate(lookup).ToText(&digits));
  }
  return buffer->append(tail_);
}

}  // namespace tracectl
