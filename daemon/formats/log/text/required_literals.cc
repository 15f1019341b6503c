#include "daemon/formats/log/text/required_literals.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

using Choices = std::vector<LiteralChoice>;

// Reads a regular expression that PCRE2 has accepted. It gives up at syntax that it does not know.
class LiteralFinder {
 public:
  explicit LiteralFinder(absl::string_view regex) : rest_(regex) {}

  RequiredLiterals Find() {
    Choices choices = Alternation();
    if (gave_up_ || (ignore_case_ && saw_cased_non_ascii_)) return {};
    return {std::move(choices), ignore_case_};
  }

 private:
  enum class Repeat { kOnce, kSeveral, kOptional };

  // One character, or else a group, a class or an assertion with whatever it requires.
  struct Atom {
    absl::string_view character;
    Choices choices;
  };

  Choices Alternation() {
    Choices branch = Sequence();
    if (!absl::StartsWith(rest_, "|")) return branch;
    LiteralChoice any;
    bool every_branch_has_one = true;
    while (true) {
      const auto best = std::ranges::max_element(branch, {}, ShortestLength);
      every_branch_has_one &= best != branch.end();
      if (every_branch_has_one) any.insert(any.end(), best->begin(), best->end());
      if (!absl::ConsumePrefix(&rest_, "|")) break;
      branch = Sequence();
    }
    return every_branch_has_one ? Choices{any} : Choices{};
  }

  Choices Sequence() {
    Choices choices;
    std::string run;
    const auto end_run = [&] {
      if (!run.empty()) choices.push_back({std::exchange(run, {})});
    };
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      const Atom atom = NextAtom();
      const Repeat repeat = NextRepeat();
      if (repeat != Repeat::kOptional) {
        run.append(atom.character.data(), atom.character.size());
        choices.insert(choices.end(), atom.choices.begin(), atom.choices.end());
      }
      if (repeat != Repeat::kOnce || atom.character.empty()) end_run();
    }
    end_run();
    return choices;
  }

  Atom NextAtom() {
    const absl::string_view character = TakeCharacter();
    switch (character[0]) {
      case '(':
        return {.choices = Group()};
      case '[':
        SkipClass();
        return {};
      case '\\':
        return {.character = Escape()};
      case '.':
      case '^':
      case '$':
        return {};
      default:
        return {.character = character};
    }
  }

  Repeat NextRepeat() {
    Repeat repeat = Repeat::kOnce;
    if (absl::ConsumePrefix(&rest_, "*") || absl::ConsumePrefix(&rest_, "?")) {
      repeat = Repeat::kOptional;
    } else if (absl::ConsumePrefix(&rest_, "+")) {
      repeat = Repeat::kSeveral;
    } else if (rest_.size() > 2 && rest_[0] == '{' && absl::ascii_isdigit(rest_[1])) {
      const size_t end = rest_.find_first_not_of("0123456789,", 1);
      if (end == absl::string_view::npos || rest_[end] != '}') return repeat;
      repeat = rest_[1] == '0' ? Repeat::kOptional : Repeat::kSeveral;
      Take(end + 1);
    }
    const bool lazy_or_possessive = absl::StartsWith(rest_, "?") || absl::StartsWith(rest_, "+");
    if (lazy_or_possessive) Take(1);
    return repeat;
  }

  Choices Group() {
    bool consumes_text = true;
    if (absl::StartsWith(rest_, "*")) GiveUp();
    if (absl::ConsumePrefix(&rest_, "?")) {
      if (ConsumeAny({"=", "!", "<=", "<!"})) {
        consumes_text = false;
      } else if (ConsumeAny({"P<", "<"})) {
        Take(rest_.find('>') + 1);
      } else {
        ignore_case_ |= absl::StrContains(Take(rest_.find_first_not_of("ims-")), 'i');
        if (!ConsumeAny({":", "|", ">"}) && !absl::StartsWith(rest_, ")")) GiveUp();
      }
    }
    Choices choices = Alternation();
    Take(1);
    return consumes_text ? choices : Choices{};
  }

  void SkipClass() {
    ConsumeAny({"^]", "^", "]"});
    while (!rest_.empty() && !absl::ConsumePrefix(&rest_, "]")) {
      if (ConsumeAny({"[:", "\\Q", "\\E", "\\c"})) GiveUp();
      Take(absl::StartsWith(rest_, "\\") ? 2 : 1);
    }
  }

  // Returns the character that the escape stands for, if that is plain.
  absl::string_view Escape() {
    const absl::string_view escaped = TakeCharacter();
    if (escaped.empty() || !absl::ascii_isalnum(escaped[0])) return escaped;
    if (escaped == "t") return "\t";
    if (escaped == "x" || escaped == "u") {
      const absl::string_view digits = Take(escaped == "x" ? 2 : 4);
      if (!std::ranges::all_of(digits, absl::ascii_isxdigit)) GiveUp();
    } else if (!absl::StrContains("AbBdDnrsSwWzZ", escaped)) {
      GiveUp();
    }
    return {};
  }

  absl::string_view TakeCharacter() {
    size_t length = 1;
    while (length < rest_.size() && (rest_[length] & 0xC0) == 0x80) ++length;
    // The index folds the case of ASCII alone. Chinese and Japanese have none.
    saw_cased_non_ascii_ |= length > 1 && (rest_ < "\u3000" || rest_ >= "\uA000");
    return Take(length);
  }

  absl::string_view Take(size_t length) {
    const absl::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool ConsumeAny(std::initializer_list<absl::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto p) { return absl::ConsumePrefix(&rest_, p); });
  }

  void GiveUp() {
    gave_up_ = true;
    rest_ = {};
  }

  absl::string_view rest_;
  bool gave_up_ = false;
  bool ignore_case_ = false;
  bool saw_cased_non_ascii_ = false;
};

}  // namespace

RequiredLiterals FindRequiredLiterals(absl::string_view regex) {
  return LiteralFinder(regex).Find();
}

size_t ShortestLength(const LiteralChoice& choice) {
  return std::ranges::min_element(choice, {}, &std::string::size)->size();
}

}  // namespace tracectl
