#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/model/label_table.h"
#include "tracectl/v1/events.pb.h"
#include "util/text/pattern.h"

namespace tracectl {

// A search, compiled. It ignores case. Thread-safe.
class TextSearch {
 public:
  // Fails with InvalidArgument for a bad regular expression.
  static absl::StatusOr<std::unique_ptr<TextSearch>> Compile(const v1::Search& search);

  TextSearch(Pattern pattern, bool in_args) : pattern_(std::move(pattern)), in_args_(in_args) {}

  bool in_args() const { return in_args_; }
  bool Finds(Label label) const;
  // `args` are as stored.
  bool FindsInArgs(absl::string_view args) const;
  // Whether some text was passed over, because the expression backtracked too much on it.
  bool gave_up() const { return gave_up_; }

 private:
  bool Finds(absl::string_view text) const;

  const Pattern pattern_;
  const bool in_args_;
  mutable std::atomic<bool> gave_up_ = false;
};

}  // namespace tracectl
