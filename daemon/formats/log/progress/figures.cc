#include "daemon/formats/log/progress/figures.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/text/printed_number.h"

namespace tracectl {
namespace {

enum class Glyph : uint8_t {
  kSeparator,  // Parts a label from what follows.
  kSpace,
  kLetter,
  kDigit,
  kSign,  // Or a point. It may begin a number.
  kLink,  // Ends a label, and may stand between it and its number.
  kBracket,
  kBar,
  kWide,  // The first of several bytes.
};

constexpr std::array<Glyph, 256> kGlyphOfByte = [] {
  std::array<Glyph, 256> glyphs = {};
  for (int c = 'a'; c <= 'z'; ++c) glyphs[c] = glyphs[c - 'a' + 'A'] = Glyph::kLetter;
  for (int c = '0'; c <= '9'; ++c) glyphs[c] = Glyph::kDigit;
  for (int c = 0x80; c <= 0xFF; ++c) glyphs[c] = Glyph::kWide;
  for (const char c : absl::string_view(":='\"])#>|\t")) glyphs[c] = Glyph::kLink;
  glyphs['-'] = glyphs['+'] = glyphs['.'] = Glyph::kSign;
  glyphs['['] = glyphs['('] = Glyph::kBracket;
  glyphs['_'] = Glyph::kLetter;
  glyphs[' '] = Glyph::kSpace;
  return glyphs;
}();

// `text` starts with a character of several bytes.
ABSL_ATTRIBUTE_NOINLINE std::pair<Glyph, size_t> WideGlyph(absl::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = std::min<size_t>(lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4, text.size());
  const absl::string_view c = text.substr(0, length);
  if (c == "\u00A0" || c == "\u3000") return {Glyph::kSpace, length};
  if (c == "：" || c == "＝" || c == "）" || c == "】" || c == "→") return {Glyph::kLink, length};
  if (c == "（" || c == "【") return {Glyph::kBracket, length};
  if (c == "━" || (c >= "█" && c <= "▏")) return {Glyph::kBar, length};
  const bool is_letter = (c >= "À" && c < "\u2000") || (c >= "ぁ" && c < "\uE000");
  return {is_letter ? Glyph::kLetter : Glyph::kSeparator, length};
}

bool IsNotFinite(absl::string_view word) {
  return (word.size() == 3 || word.size() == 8) &&
         (absl::EqualsIgnoreCase(word, "nan") || absl::EqualsIgnoreCase(word, "inf") ||
          absl::EqualsIgnoreCase(word, "infinity"));
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// "2.31" and "0.0055" do, unlike "1.0", "0.001" and "3e-4".
bool LooksMeasured(absl::string_view number) {
  int digits = 0;
  int zeros = 0;
  for (const char c : number) {
    if (c == 'e' || c == 'E' || digits == 3) break;
    if (IsDigit(c)) ++(c == '0' && digits == 0 ? zeros : digits);
  }
  return digits >= 3 || (digits == 2 && zeros >= 3);
}

class FigureFinder {
 public:
  FigureFinder(absl::string_view line, std::vector<Figure>* figures)
      : line_(line), figures_(*figures) {}

  void FindAll() {
    while (at_ < line_.size() && figures_.size() < kMaxFieldsPerLine) TakeNext();
    DropLabel();
  }

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < line_.size() ? line_[at_ + ahead] : 0; }
  bool DigitAt(size_t ahead) const { return IsDigit(Peek(ahead)); }
  absl::string_view Rest() const { return line_.substr(at_); }
  absl::string_view Since(size_t begin) const { return {line_.data() + begin, at_ - begin}; }

  std::pair<Glyph, size_t> NextGlyph() const {
    const Glyph glyph = kGlyphOfByte[static_cast<unsigned char>(Peek())];
    if (glyph == Glyph::kWide) [[unlikely]]
      return WideGlyph(Rest());
    return {glyph, 1};
  }

  template <typename Predicate>
  size_t SkipWhile(Predicate holds) {
    const char* const begin = line_.data() + at_;
    const char* end = begin;
    while (end != line_.end() && holds(*end)) ++end;
    at_ += end - begin;
    return end - begin;
  }
  size_t SkipDigits() {
    return SkipWhile([](char c) { return IsDigit(c); });
  }
  void SkipSpaces() {
    SkipWhile([](char c) { return c == ' '; });
  }

  void TakeNext() {
    const auto [glyph, length] = NextGlyph();
    switch (glyph) {
      case Glyph::kLetter:
        return TakeWord();
      case Glyph::kDigit:
        return TakeNumber();
      case Glyph::kSign:
        if (DigitAt(1) && (at_ == 0 || !absl::ascii_isalnum(line_[at_ - 1]))) return TakeNumber();
        if (Peek() != '-') DropLabel();
        label_ended_ = true;
        break;
      case Glyph::kSpace:
        label_ended_ |= Peek(1) == ' ';
        break;
      case Glyph::kBracket:
        if (TakeQualifier() || TakeBracketedBar()) return;
        label_ended_ = bracketed_ = true;
        break;
      case Glyph::kLink:
        label_ended_ = true;
        bracketed_ = false;
        break;
      case Glyph::kBar:
        if (figures_.empty() || figures_.back().form != Figure::Form::kBar) AddBar();
        break;
      default:
        // The comma of a pair, as in ('loss', 0.5), is a link.
        if (Peek() != ',' || at_ == 0 || line_[at_ - 1] != '\'') DropLabel();
    }
    at_ += length;
  }

  // A word may hold digits and marks, as "train/acc@1" does. Chinese has no spaces, so there a
  // digit begins the number.
  void SkipWord() {
    for (;;) {
      SkipWhile([](char c) {
        const Glyph glyph = kGlyphOfByte[static_cast<unsigned char>(c)];
        return glyph == Glyph::kLetter || glyph == Glyph::kDigit;
      });
      const char c = Peek();
      if ((c == '/' || c == '.' || c == '-' || c == '@') && absl::ascii_isalnum(Peek(1))) {
        ++at_;
        continue;
      }
      const auto [glyph, length] = NextGlyph();
      if (glyph != Glyph::kLetter) return;
      at_ += length;
      if (DigitAt(0)) return;
    }
  }

  void TakeWord() {
    const size_t begin = at_;
    SkipWord();
    const absl::string_view word = Since(begin);
    if (!label_.empty() && IsNotFinite(word)) {
      return Add({.value = ParsePrintedNumber(word).value_or(0), .form = Figure::Form::kDecimal},
                 begin);
    }
    const bool wraps_number =
        Peek() == '(' && (word == "tensor" || word == "Array" || absl::StartsWith(word, "np."));
    if (wraps_number) return;
    // Labels are looked up, which is quick only for those that recur. Paths and ids do not.
    if (word.size() > 4 && std::ranges::count_if(word, IsDigit) >= 4) return DropLabel();
    if (label_ended_) DropLabel();
    label_ = Since(label_.empty() ? begin : label_.data() - line_.data());
    label_ended_ = bracketed_ = false;
  }

  // "Loss (avg)" and "time(ms)" are labels.
  bool TakeQualifier() {
    if (label_.empty() || label_ended_ || Peek() != '(') return false;
    size_t length = 1;
    while (absl::ascii_isalpha(Peek(length)) || Peek(length) == '/' || Peek(length) == ' ') {
      ++length;
    }
    if (Peek(length) != ')') return false;
    at_ += length + 1;
    label_ = Since(label_.data() - line_.data());
    return true;
  }

  bool TakeBracketedBar() {
    constexpr size_t kNarrowest = 8;
    if (IsDigit(Peek(1))) return false;
    const size_t end = line_.find_first_not_of("=>.#- ", at_ + 1);
    if (end == absl::string_view::npos || line_[end] != ']' || end - at_ < kNarrowest) return false;
    at_ = end + 1;
    AddBar();
    return true;
  }

  bool HasGroupOfThree() const {
    return Peek() == ',' && DigitAt(1) && DigitAt(2) && DigitAt(3) && !DigitAt(4);
  }

  // Moves past the digits, and says what form they have.
  Figure::Form SkipNumber() {
    if (Peek() == '-' || Peek() == '+') ++at_;
    const bool may_have_groups = SkipDigits() <= 3;
    while (may_have_groups && HasGroupOfThree()) at_ += 4;
    Figure::Form form = Figure::Form::kWhole;
    for (; Peek() == ':' && DigitAt(1) && DigitAt(2) && !DigitAt(3); at_ += 3) {
      form = Figure::Form::kClock;
    }
    const bool is_clock = form == Figure::Form::kClock;
    if (DigitAt(1) && Peek() == '.') {
      ++at_;
      SkipDigits();
      form = is_clock ? form : Figure::Form::kDecimal;
    }
    const size_t sign = Peek(1) == '-' || Peek(1) == '+';
    if ((Peek() == 'e' || Peek() == 'E') && DigitAt(1 + sign)) {
      at_ += 1 + sign;
      SkipDigits();
      form = Figure::Form::kDecimal;
    }
    return form;
  }

  // "/5000" or " of 5000". Gives -1 for none.
  int64_t TakeTotal() {
    const size_t before = at_;
    if (Peek() == ' ') ++at_;
    const size_t mark = Peek() == '/' ? 1 : Peek() == 'o' && Peek(1) == 'f' ? 2 : 0;
    if (mark > 0) {
      at_ += mark;
      SkipSpaces();
      const size_t begin = at_;
      if (DigitAt(0) && SkipNumber() == Figure::Form::kWhole) {
        return std::min(ParsePrintedNumber(Since(begin)).value_or(-1), 1e15);
      }
    }
    at_ = before;
    return -1;
  }

  // A word after a space is more likely the next label, unless it is one of time or a rate that no
  // number of its own follows.
  absl::string_view TakeUnit() {
    const size_t before = at_;
    const bool spaced = Peek() == ' ';
    at_ += spaced;
    const size_t begin = at_;
    if (!absl::ascii_isascii(Peek()) &&
        (absl::StartsWith(Rest(), "秒") || absl::StartsWith(Rest(), "毫秒"))) {
      at_ = line_.find("秒", at_) + sizeof "秒" - 1;
      return Since(begin);
    }
    SkipWhile([](char c) { return absl::ascii_isalpha(c) || c == '/' || c == '%'; });
    const absl::string_view unit = Since(begin);
    if (unit.empty()) {
      at_ = before;
      return {};
    }
    const bool is_linked = Peek() == ':' || Peek() == '=';
    if (!spaced && unit != "/" && (!is_linked || SecondsPerUnit(unit))) return unit;
    const bool is_label = is_linked || Peek() == '_' || DigitAt(0);
    const bool is_rate = unit.size() > 2 && absl::StrContains(unit, '/');
    if (!is_label &&
        (is_rate ? !(Peek() == ' ' && DigitAt(1)) : SecondsPerUnit(unit).has_value())) {
      return unit;
    }
    at_ = before;
    return {};
  }

  // Whether what has been read as a number is a part of a date, a version, an id or the like.
  bool GoesOnAsOtherText(const Figure& figure) const {
    const char c = Peek();
    if (DigitAt(0) || c == '_') return true;
    if (c == '-' || c == '.') return DigitAt(1);
    if (c == '/') return DigitAt(1) && figure.form != Figure::Form::kDecimal;
    // "06/20 15:39:15"
    return figure.total >= 0 && c == ' ' && Peek(3) == ':' && Peek(6) == ':';
  }

  void TakeNumber() {
    const size_t begin = at_;
    Figure figure = {.form = SkipNumber()};
    const absl::string_view number = Since(begin);
    if (figure.form == Figure::Form::kWhole) figure.total = TakeTotal();
    if (Peek() == '%' && (Peek(1) == '|' || absl::StartsWith(Rest(), "% ━"))) return TakeTqdmBar();
    const bool is_ordinal = absl::EndsWith(label_, "第");
    if (!is_ordinal && !GoesOnAsOtherText(figure)) figure.unit = TakeUnit();
    const std::optional<double> value =
        GoesOnAsOtherText(figure) ? std::nullopt : ParsePrintedNumber(number);
    if (!value) {
      DropLabel();
      SkipWhile([](char c) {
        return absl::ascii_isalnum(c) || c == '-' || c == '/' || c == '.' || c == '_';
      });
      return;
    }
    figure.value = *value;
    if (figure.form == Figure::Form::kClock) figure.value += TakeMilliseconds();
    figure.measured = figure.form == Figure::Form::kDecimal && LooksMeasured(number);
    if (is_ordinal) return AddOrdinal(figure, begin);
    if (!JoinsDuration(figure)) Add(figure, begin);
  }

  // Python's logging writes "15:39:15,040". Gives seconds.
  double TakeMilliseconds() {
    if (!HasGroupOfThree()) return 0;
    at_ += 4;
    return ParsePrintedNumber(Since(at_ - 3)).value_or(0) / 1000;
  }

  // "1m 30s" is one figure.
  bool JoinsDuration(const Figure& part) {
    if (part.unit.empty() || !label_.empty() || figures_.empty()) return false;
    Figure& last = figures_.back();
    const std::optional<double> large = SecondsPerUnit(last.unit);
    const std::optional<double> small = SecondsPerUnit(part.unit);
    if (!large || !small || *large != 60 * *small) return false;
    last.value = last.value * 60 + part.value;
    last.unit = part.unit;
    return true;
  }

  // In "第 3 轮" and "第 3 个 epoch", what is counted follows the number.
  void AddOrdinal(Figure figure, size_t begin) {
    SkipSpaces();
    if (absl::StartsWith(Rest(), "个") || absl::StartsWith(Rest(), "次")) at_ += sizeof "个" - 1;
    SkipSpaces();
    const size_t word = at_;
    if (SkipWhile(absl::ascii_isalpha) == 0 && NextGlyph().first == Glyph::kLetter) {
      at_ += NextGlyph().second;
    }
    DropLabel();
    Add(figure, begin);
    figures_.back().label = Since(word);
  }

  // In ASCII, tqdm draws with digits.
  void TakeTqdmBar() {
    if (Peek(1) == '|') at_ = std::min(line_.find('|', at_ + 2), line_.size() - 1);
    ++at_;
    AddBar();
  }

  void AddBar() { Add({.form = Figure::Form::kBar}, at_); }

  void Add(const Figure& found, size_t begin) {
    Figure& figure = figures_.emplace_back(found);
    figure.text = Since(label_.empty() ? begin : label_.data() - line_.data());
    figure.label = std::exchange(label_, {});
    figure.bracketed = std::exchange(bracketed_, false);
  }

  void DropLabel() {
    if (!label_.empty()) figures_.push_back({.label = label_, .text = label_});
    label_ = {};
    bracketed_ = false;
  }

  const absl::string_view line_;
  std::vector<Figure>& figures_;
  size_t at_ = 0;
  absl::string_view label_;   // The words that wait for a number.
  bool label_ended_ = false;  // Another word would begin a new label.
  bool bracketed_ = false;
};

}  // namespace

void FindFigures(absl::string_view line, std::vector<Figure>* figures) {
  figures->clear();
  FigureFinder(line, figures).FindAll();
}

std::optional<double> SecondsPerUnit(absl::string_view unit) {
  static constexpr std::pair<absl::string_view, double> kUnits[] = {
      {"s", 1},       {"ms", 1e-3},    {"us", 1e-6}, {"sec", 1},    {"secs", 1},  {"second", 1},
      {"seconds", 1}, {"msec", 1e-3},  {"m", 60},    {"min", 60},   {"mins", 60}, {"minutes", 60},
      {"h", 3600},    {"hours", 3600}, {"秒", 1},    {"毫秒", 1e-3}};
  for (const auto& [name, seconds] : kUnits) {
    if (name == unit) return seconds;
  }
  return std::nullopt;
}

bool BeginsLikeRow(absl::string_view line) {
  const auto is_gap = [](char c) {
    return c == ' ' || c == '|' || c == '\t' || c == ',' || c == ';' || c == '"';
  };
  absl::ConsumePrefix(&line, "│");
  const auto* const first = std::ranges::find_if_not(line, is_gap);
  const auto* const end = std::find_if_not(
      first, line.end(), [](char c) { return absl::ascii_isdigit(c) || c == '.' || c == '/'; });
  return end != first && end != line.end() && is_gap(*end);
}

void SplitIntoCells(absl::string_view line, std::vector<absl::string_view>* cells) {
  cells->clear();
  line = absl::StripAsciiWhitespace(line);
  // What follows a bar is no cell, and has marks of its own.
  const absl::string_view head = line.substr(0, line.find("%|"));
  for (const absl::string_view mark : {"│", "┃", "|", "\t", ";", ","}) {
    if (!absl::StrContains(head, mark)) continue;
    for (const absl::string_view cell : absl::StrSplit(line, mark)) {
      const absl::string_view bare = absl::StripAsciiWhitespace(cell);
      cells->push_back(absl::StripSuffix(absl::StripPrefix(bare, "\""), "\""));
    }
    return;
  }
  for (const absl::string_view cell : absl::StrSplit(line, ' ', absl::SkipEmpty())) {
    cells->push_back(cell);
  }
}

}  // namespace tracectl
