#include "util/flags/flags.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "util/status_macros.h"
#include "util/text/duration.h"

namespace tracectl {
namespace {

constexpr char kUsagePayload[] = "tracectl/usage";

}  // namespace

std::vector<std::string> Flag::names() const {
  return absl::StrSplit(usage.substr(0, usage.find(' ')), ',');
}

std::string Flag::value_name() const {
  const size_t space = usage.find(' ');
  return space == std::string::npos ? "" : usage.substr(space + 1);
}

Flag& Flags::Add(std::string usage, std::string help, Flag::Setter set) {
  return flags_.emplace_back(Flag{.usage = std::move(usage),
                                  .help = std::move(help),
                                  .heading = heading_,
                                  .set = std::move(set)});
}

Flag& Flags::Add(std::string usage, std::string help, bool* given) {
  const auto set = [given](const std::string&) {
    *given = true;
    return absl::OkStatus();
  };
  return Add(std::move(usage), std::move(help), set).Takes(Flag::Arity::kSwitch);
}

Flag& Flags::Add(std::string usage, std::string help, std::string* value) {
  return Add(std::move(usage), std::move(help), [value](const std::string& text) {
    *value = text;
    // An empty value would pass for none, and is mostly a shell variable that is not set.
    return text.empty() ? absl::InvalidArgumentError("the value is empty") : absl::OkStatus();
  });
}

Flag& Flags::Add(std::string usage, std::string help, std::vector<std::string>* values) {
  const auto set = [values](const std::string& text) {
    values->push_back(text);
    return text.empty() ? absl::InvalidArgumentError("the value is empty") : absl::OkStatus();
  };
  return Add(std::move(usage), std::move(help), set).Takes(Flag::Arity::kRepeated);
}

Flag& Flags::AddInteger(std::string usage, std::string help, int64_t min, int64_t max,
                        std::optional<int64_t>* value) {
  return Add(std::move(usage), std::move(help), [=](const std::string& text) {
    int64_t number = 0;
    if (absl::SimpleAtoi(text, &number) && min <= number && number <= max) {
      *value = number;
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "'", text, "' is not a whole number from ", min,
        max == std::numeric_limits<int64_t>::max() ? " up" : absl::StrCat(" to ", max)));
  });
}

Flag& Flags::AddDuration(std::string usage, std::string help, std::optional<int64_t>* value_ns) {
  return Add(std::move(usage), std::move(help), [value_ns](const std::string& text) {
    ASSIGN_OR_RETURN(*value_ns, ParseDurationNs(text));
    return absl::OkStatus();
  });
}

Flag& Flags::AddChoice(absl::string_view name, std::string help, std::vector<std::string> words,
                       std::function<void(int index)> choose) {
  std::string usage = absl::StrCat(name, " ", absl::StrJoin(words, "|"));
  auto set = [words = std::move(words), choose = std::move(choose)](const std::string& text) {
    const auto found = std::find(words.begin(), words.end(), absl::AsciiStrToLower(text));
    if (found == words.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", text, "' is not one of ", absl::StrJoin(words, ", ")));
    }
    choose(found - words.begin());
    return absl::OkStatus();
  };
  return Add(std::move(usage), std::move(help), std::move(set));
}

absl::Status UsageError(absl::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

bool IsUsageError(const absl::Status& status) {
  return status.GetPayload(kUsagePayload).has_value();
}

}  // namespace tracectl
