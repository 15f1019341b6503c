// Attempts are found in two stages. Workers that ran at the same time and took the same steps are
// one job. A job is then cut wherever one of its workers' logs shows a restart, and wherever its
// sampled processes were replaced by new ones.

#include "daemon/analysis/roster/attempts.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace tracectl {
namespace {

using v1::WorkerSpan;

constexpr int64_t kMostSkewNs = 30'000'000'000;
// A job that counts on in a new log sooner than this has only changed files, as with each epoch.
constexpr int64_t kQuickestRequeueNs = 300'000'000'000;
// Profilers record a few steps now and then. A longer gap may well hold a restart.
constexpr int64_t kLongestUntracedNs = 3'600'000'000'000;
// Workers that wait for each other take steps of one length.
constexpr double kMostPaceRatio = 1.25;

Extent TimesOf(const WorkerSpan& span) {
  if (span.relative_clock() || !span.has_extent()) return {};
  return {span.extent().first_ns(), span.extent().last_ns()};
}

Extent StepsOf(const WorkerSpan& span) {
  return span.has_first_step() ? Extent{span.first_step(), span.last_step()} : Extent();
}

// 0 if they overlap, or if one is unknown.
int64_t Distance(Extent a, Extent b) {
  if (a.empty() || b.empty()) return 0;
  return std::max<int64_t>(
      0, SaturatingAdd(std::max(a.first_ns, b.first_ns), -std::min(a.last_ns, b.last_ns)));
}

class Job {
 public:
  explicit Job(const WorkerSpan& first) : first_(&first) { Add(first); }

  void Add(const WorkerSpan& span) {
    members_.push_back(&span);
    if (!span.from_log() && first_->from_log()) return;
    latest_by_name_[span.worker().name()] = &span;
    times_.Include(TimesOf(span));
    steps_.Include(StepsOf(span));
    modified_ns_ = std::max(modified_ns_, span.modified_ns());
  }

  // Unset if `span` is none of its workers. Of several jobs, the one with the least value has it.
  std::optional<std::pair<bool, int64_t>> Misfit(const WorkerSpan& span) const {
    const int64_t apart_ns = Distance(times_, TimesOf(span));
    const bool keeps_pace = KeepsPace(span);
    const std::pair misfit(!keeps_pace, apart_ns);
    if (!span.from_log() && first_->from_log()) {
      return apart_ns <= kMostSkewNs ? std::optional(misfit) : std::nullopt;
    }
    const auto namesake = latest_by_name_.find(span.worker().name());
    if (namesake != latest_by_name_.end()) {
      const WorkerSpan& before = *namesake->second;
      const int64_t after_ns = Distance(TimesOf(before), TimesOf(span));
      const bool counts_on = span.has_first_step() && span.first_step() > before.last_step();
      if (after_ns > 0) {
        return counts_on && after_ns < (span.from_log() ? kQuickestRequeueNs : kLongestUntracedNs)
                   ? std::optional(misfit)
                   : std::nullopt;
      }
    }
    // A rank that the job lacks is its own however slow, which is what `stragglers` is for.
    const bool missing_rank = span.worker().has_rank() && namesake == latest_by_name_.end();
    const bool together = apart_ns <= kMostSkewNs && Distance(steps_, StepsOf(span)) == 0;
    return together && (missing_rank || keeps_pace) ? std::optional(misfit) : std::nullopt;
  }

  // For ordering jobs. An undated one has only its files' times.
  auto end() const {
    return std::pair(times_.empty() ? modified_ns_ : times_.last_ns, steps_.last_ns);
  }
  Extent times() const { return times_; }
  const std::vector<const WorkerSpan*>& members() const { return members_; }

 private:
  // Workers of one job take the same step at the same time.
  bool KeepsPace(const WorkerSpan& span) const {
    const bool same_first_step = span.has_first_step() && first_->has_first_step() &&
                                 span.first_step() == first_->first_step();
    const bool dated = !span.relative_clock() && !first_->relative_clock();
    const int64_t lead_ns = SaturatingAdd(span.first_step_ns(), -first_->first_step_ns());
    if (same_first_step && dated && std::abs(lead_ns) > kMostSkewNs) return false;
    const auto [quick, slow] = std::minmax({first_->step_ns(), span.step_ns()});
    return quick == 0 || slow <= kMostPaceRatio * quick;
  }

  const WorkerSpan* first_;
  std::vector<const WorkerSpan*> members_;
  absl::flat_hash_map<std::string, const WorkerSpan*> latest_by_name_;
  Extent times_;
  Extent steps_;
  int64_t modified_ns_ = 0;
};

// Latest first.
std::vector<Job> FindJobs(std::vector<const WorkerSpan*> spans) {
  // The lowest rank's logs found the jobs, and the others choose among them.
  std::ranges::stable_sort(spans, {}, [](const WorkerSpan* span) {
    return std::tuple(!span->from_log(), !span->worker().has_rank(), span->worker().rank(),
                      span->extent().first_ns());
  });
  std::vector<Job> jobs;
  for (const WorkerSpan* span : spans) {
    Job* best = nullptr;
    std::optional<std::pair<bool, int64_t>> least;
    for (Job& job : jobs) {
      const auto misfit = job.Misfit(*span);
      if (!misfit || (least && least <= misfit)) continue;
      best = &job;
      least = misfit;
    }
    if (best == nullptr) {
      jobs.emplace_back(*span);
    } else {
      best->Add(*span);
    }
  }
  std::ranges::stable_sort(jobs, std::greater(), &Job::end);
  return jobs;
}

// A little before `start_ns`, because ranks and their clocks differ.
int64_t JustBefore(int64_t start_ns, int64_t previous_ns) {
  constexpr int64_t kMarginNs = 5'000'000'000;
  return start_ns - std::min(kMarginNs, SaturatingAdd(start_ns, -previous_ns) / 2);
}

// When each of a job's later attempts began, latest first.
std::vector<int64_t> FindRestarts(const Job& job) {
  std::vector<const WorkerSpan::Restart*> restarts;
  for (const WorkerSpan* member : job.members()) {
    for (const WorkerSpan::Restart& restart : member->restarts()) restarts.push_back(&restart);
  }
  std::ranges::sort(restarts, std::greater(), &WorkerSpan::Restart::start_ns);
  std::vector<int64_t> borders_ns;
  int64_t quiet_since_ns = kMaxTime;  // Other workers tell of the same restart back to here.
  for (const WorkerSpan::Restart* restart : restarts) {
    if (restart->start_ns() <= quiet_since_ns) {
      borders_ns.emplace_back();
      quiet_since_ns = restart->previous_start_ns();
    }
    borders_ns.back() = JustBefore(restart->start_ns(), restart->previous_start_ns());
  }
  return borders_ns;
}

void AddIfActive(const WorkerSpan& span, Attempt* attempt) {
  const Extent times = TimesOf(span);
  const TimeRange range = attempt->range;
  if (times.empty() || (times.last_ns >= range.begin_ns && times.first_ns < range.end_ns)) {
    attempt->workers.insert(span.worker().key());
  }
}

// From the end of the dated job before `jobs[index]` to the start of the one after it. Its start-up
// and its death, which logs with no steps tell of, lie in the time between.
TimeRange RangeOf(std::span<const Job> jobs, size_t index) {
  const Extent own = jobs[index].times();
  TimeRange range;
  for (const Job& other : jobs) {
    const Extent times = other.times();
    if (Distance(own, times) == 0) continue;
    if (times.last_ns < own.first_ns) {
      range.begin_ns = std::max(range.begin_ns, times.last_ns + 1);
    } else {
      range.end_ns = std::min(range.end_ns, times.first_ns);
    }
  }
  return range;
}

// Sampled ranks that were started together.
struct Cohort {
  bool Fits(const WorkerSpan& span) const {
    return !ranks.contains(span.worker().rank()) && span.world_size() == world_size &&
           Distance(times, TimesOf(span)) <= kMostSkewNs;
  }
  void Add(const WorkerSpan& span) {
    members.push_back(&span);
    ranks.insert(span.worker().rank());
    times.Include(TimesOf(span));
  }

  int32_t world_size = 0;
  std::vector<const WorkerSpan*> members;
  absl::flat_hash_set<int32_t> ranks;
  Extent times;
};

// Latest first.
std::vector<Cohort> FindCohorts(std::vector<const WorkerSpan*> ranks) {
  std::ranges::sort(ranks, {}, [](const WorkerSpan* span) { return span->extent().first_ns(); });
  std::vector<Cohort> cohorts;
  for (const WorkerSpan* span : ranks) {
    auto own =
        std::ranges::find_if(cohorts, [&](const Cohort& known) { return known.Fits(*span); });
    if (own == cohorts.end()) own = cohorts.insert(cohorts.begin(), {span->world_size()});
    own->Add(*span);
  }
  return cohorts;
}

// Gives each cohort the latest attempt that began before it ended. If a later cohort has that one,
// the logs missed a restart, or two jobs ran side by side.
void AddCohorts(const std::vector<Cohort>& cohorts, std::vector<int64_t> starts_ns,
                std::vector<Attempt>* attempts) {
  std::vector<const Cohort*> owners(attempts->size());
  for (const Cohort& cohort : cohorts) {
    size_t index = 0;
    while (index + 1 < attempts->size() && starts_ns[index] > cohort.times.last_ns) ++index;
    if (const Cohort* later = owners[index]) {
      Attempt& taken = (*attempts)[index++];
      Attempt own{.range = taken.range, .current = taken.current};
      if (cohort.times.last_ns <= later->times.first_ns) {
        own = {{taken.range.begin_ns, later->times.first_ns}, taken.workers, /*current=*/false};
        for (const WorkerSpan* member : later->members) own.workers.erase(member->worker().key());
        taken.range.begin_ns = own.range.end_ns;
      }
      starts_ns.insert(starts_ns.begin() + index, starts_ns[index - 1]);
      if (!own.current) starts_ns[index - 1] = own.range.end_ns;
      attempts->insert(attempts->begin() + index, std::move(own));
      owners.insert(owners.begin() + index, nullptr);
    }
    owners[index] = &cohort;
    for (const WorkerSpan* member : cohort.members) {
      (*attempts)[index].workers.insert(member->worker().key());
    }
  }
}

}  // namespace

std::vector<Attempt> FindAttempts(std::span<const WorkerSpan* const> spans) {
  std::vector<const WorkerSpan*> working;
  std::vector<const WorkerSpan*> bystanders;  // Launchers, and ranks that print only their errors.
  std::vector<const WorkerSpan*> sampled_ranks;
  for (const WorkerSpan* span : spans) {
    if (span->sampled()) {
      (span->worker().has_rank() ? sampled_ranks : bystanders).push_back(span);
    } else {
      (span->from_log() && !span->has_steps() ? bystanders : working).push_back(span);
    }
  }
  const std::vector<Job> jobs = FindJobs(std::move(working));
  std::vector<Attempt> attempts(jobs.empty() ? 1 : 0);
  std::vector<int64_t> starts_ns(attempts.size(), kMinTime);  // When their first steps began.
  for (size_t i = 0; i < jobs.size(); ++i) {
    const TimeRange whole = RangeOf(jobs, i);
    const bool dated = !jobs[i].times().empty() && !jobs[0].times().empty();
    Attempt next{.range = whole, .current = i == 0 || (dated && whole.end_ns == kMaxTime)};
    std::vector<int64_t> begins_ns = FindRestarts(jobs[i]);
    begins_ns.push_back(whole.begin_ns);
    for (const int64_t begin_ns : begins_ns) {
      next.range.begin_ns = begin_ns;
      starts_ns.push_back(dated ? std::max(begin_ns, jobs[i].times().first_ns) : begin_ns);
      Attempt& attempt = attempts.emplace_back(next);
      for (const WorkerSpan* member : jobs[i].members()) AddIfActive(*member, &attempt);
      next = {.range = {.end_ns = begin_ns}, .current = false};
    }
  }
  AddCohorts(FindCohorts(std::move(sampled_ranks)), std::move(starts_ns), &attempts);
  for (Attempt& attempt : attempts) {
    for (const WorkerSpan* span : bystanders) AddIfActive(*span, &attempt);
  }
  return attempts;
}

}  // namespace tracectl
