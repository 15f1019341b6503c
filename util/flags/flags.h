#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// One option or positional argument. Parsing, help, manual pages and completion all come from it.
struct Flag {
  // Takes one value. An error says what is wrong with it and what to write instead.
  using Setter = std::function<absl::Status(const std::string& value)>;

  enum class Arity {
    kSwitch,    // --count
    kOne,       // --limit 5
    kRepeated,  // --name a --name b; for a positional, any number
    kSeveral,   // --log a b
  };

  Flag& Required() {
    required = true;
    return *this;
  }
  Flag& Takes(Arity values) {
    arity = values;
    return *this;
  }
  bool positional() const { return !usage.starts_with('-'); }
  // The parts of `usage`. The last name is the long one.
  std::vector<std::string> names() const;
  std::string value_name() const;

  // As help shows it: "--count", "--limit N", "-o,--output FILE", or for a positional "FILE".
  std::string usage;
  std::string help;
  std::string heading;
  Setter set;
  Arity arity = Arity::kOne;
  bool required = false;
};

// The flags of a program or of one command. The variables that they set must outlive parsing.
class Flags {
 public:
  // `usage` is as in Flag. A variable keeps its value unless its flag is given.
  Flag& Add(std::string usage, std::string help, Flag::Setter set);
  Flag& Add(std::string usage, std::string help, bool* given);
  Flag& Add(std::string usage, std::string help, std::string* value);
  Flag& Add(std::string usage, std::string help, std::vector<std::string>* values);
  Flag& AddInteger(std::string usage, std::string help, int64_t min, int64_t max,
                   std::optional<int64_t>* value);
  Flag& AddDuration(std::string usage, std::string help, std::optional<int64_t>* value_ns);
  // Shows as "`name` a|b|c", and calls `choose` with the index of the word given.
  Flag& AddChoice(absl::string_view name, std::string help, std::vector<std::string> words,
                  std::function<void(int index)> choose);

  // Help lists the flags that are added from now on under `heading`.
  void SetHeading(std::string heading) { heading_ = std::move(heading); }

  const std::deque<Flag>& all() const { return flags_; }

 private:
  std::deque<Flag> flags_;
  std::string heading_ = "Options";
};

// An error in how a program was called, as opposed to a failure of what it was asked to do.
absl::Status UsageError(absl::string_view message);
bool IsUsageError(const absl::Status& status);

}  // namespace tracectl
