#include "daemon/analysis/roster/attempt_numbers.h"

#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<AttemptNumbers> NumberAttempts(const v1::Filter& filter, EvidenceSource collect) {
  v1::EvidenceRequest roster_only;
  *roster_only.mutable_filter() = filter;
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(roster_only, collect));
  AttemptNumbers numbers;
  for (const auto& [run, attempts] : rostered.attempts) {
    for (size_t number = 1; attempts.size() > 1 && number <= attempts.size(); ++number) {
      const Attempt& attempt = attempts[attempts.size() - number];
      for (const std::string& worker : attempt.workers) {
        numbers[worker].add_begins_ns(attempt.range.begin_ns);
        numbers[worker].add_numbers(number);
      }
    }
  }
  return numbers;
}

}  // namespace tracectl
