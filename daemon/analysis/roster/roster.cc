#include "daemon/analysis/roster/roster.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/roster/workers.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using v1::WorkerSpan;
using WorkersByKey = absl::flat_hash_map<std::string, v1::Worker>;

// Whether two files claim to be one worker, but cannot be.
bool AreTwo(const WorkerSpan& a, const WorkerSpan& b) {
  const bool overlap = a.extent().first_ns() <= b.extent().last_ns() &&
                       b.extent().first_ns() <= a.extent().last_ns();
  return a.from_log() == b.from_log() && a.sampled() == b.sampled() && overlap &&
         (a.has_steps() || !a.from_log()) && (b.has_steps() || !b.from_log());
}

// The length of the directories that all their paths begin with.
size_t SharedDirectory(std::span<const WorkerSpan* const> spans) {
  absl::string_view shared = spans.front()->path();
  for (const WorkerSpan* span : spans) {
    shared = shared.substr(0, std::ranges::mismatch(shared, span->path()).in1 - shared.begin());
  }
  return shared.rfind('/') + 1;
}

// Adds the path to the names that several workers have. Returns whether any rank is among those.
bool TellNamesakesApart(std::span<const WorkerSpan* const> spans, WorkersByKey* workers) {
  std::map<std::string, std::vector<const WorkerSpan*>> by_name;
  for (const WorkerSpan* span : spans) by_name[span->worker().name()].push_back(span);
  bool ranks_repeat = false;
  for (auto& [name, namesakes] : by_name) {
    std::ranges::sort(namesakes, {}, [](const WorkerSpan* span) {
      return std::tuple(span->from_log(), span->sampled(), span->has_steps(),
                        span->extent().first_ns());
    });
    const auto two = [](const WorkerSpan* a, const WorkerSpan* b) { return AreTwo(*a, *b); };
    if (std::ranges::adjacent_find(namesakes, two) == namesakes.end()) continue;
    const size_t shared = SharedDirectory(namesakes);
    for (const WorkerSpan* span : namesakes) {
      v1::Worker& worker = workers->at(span->worker().key());
      ranks_repeat |= worker.has_rank();
      const absl::string_view path = span->path();
      const size_t file = path.rfind('/') + 1;
      worker.set_name(worker.has_rank() ? absl::StrCat(name, " in ", path.substr(shared))
                                        : absl::StrCat(path.substr(shared, file - shared), name));
    }
  }
  return ranks_repeat;
}

// A rank's host holds for all its files. torchrun's workers on one host have consecutive ranks, so
// it also holds for the lower local ranks.
void ShareHosts(std::span<const WorkerSpan* const> spans, WorkersByKey* workers) {
  constexpr int32_t kMostLocalRanks = 1024;
  absl::flat_hash_map<int32_t, std::string> hosts;  // Empty where files disagree.
  for (const WorkerSpan* span : spans) {
    const v1::Worker& worker = span->worker();
    if (!worker.has_rank() || worker.host().empty()) continue;
    for (int32_t below = 0; below <= std::min(span->local_rank(), kMostLocalRanks); ++below) {
      std::string& host = hosts.try_emplace(worker.rank() - below, worker.host()).first->second;
      if (host != worker.host()) host.clear();
    }
  }
  for (const WorkerSpan* span : spans) {
    v1::Worker& worker = workers->at(span->worker().key());
    if (worker.has_rank() && worker.host().empty()) worker.set_host(hosts[worker.rank()]);
  }
}

// A worker that lived through several attempts is described by the last.
void IdentifyWorkers(const std::vector<Attempt>& attempts, std::vector<const WorkerSpan*> spans,
                     WorkersByKey* workers) {
  for (const WorkerSpan* span : spans) (*workers)[span->worker().key()] = span->worker();
  for (const Attempt& attempt : attempts) {
    const auto own = std::ranges::stable_partition(
        spans, [&](const WorkerSpan* span) { return !attempt.Has(span->worker()); });
    if (!TellNamesakesApart(own, workers)) ShareHosts(own, workers);
    spans.erase(own.begin(), own.end());
  }
}

// A worker of a wide job has not seen how often the numbers started again before its latest steps.
// It is in the round in which a witness took the step of that number at about that time.
void CountRoundsAsWitnessesDo(google::protobuf::RepeatedPtrField<v1::WorkerSteps>* all) {
  if (std::ranges::none_of(*all, &v1::WorkerSteps::recent_only)) return;
  struct Taken {
    int64_t start_ns;
    uint32_t round;
  };
  absl::flat_hash_map<std::pair<absl::string_view, int64_t>, std::vector<Taken>> by_run_and_number;
  for (const v1::WorkerSteps& steps : *all) {
    if (steps.recent_only() || !steps.from_log()) continue;
    for (int i = 0; i < steps.numbers_size(); ++i) {
      by_run_and_number[{steps.worker().run(), steps.numbers(i)}].push_back(
          {steps.starts_ns(i), steps.rounds(i)});
    }
  }
  for (v1::WorkerSteps& steps : *all) {
    if (!steps.recent_only()) continue;
    // A witness may not have logged the last one yet.
    const int middle = steps.numbers_size() / 2;
    const auto same = by_run_and_number.find({steps.worker().run(), steps.numbers(middle)});
    if (same == by_run_and_number.end()) continue;
    const Taken nearest = std::ranges::min(same->second, {}, [&](const Taken& taken) {
      return std::abs(1.0 * taken.start_ns - 1.0 * steps.starts_ns(middle));
    });
    const uint32_t unseen = nearest.round - std::min(nearest.round, steps.rounds(middle));
    for (uint32_t& round : *steps.mutable_rounds()) round += unseen;
  }
}

template <typename... Lists>
void ReplaceWorkers(const WorkersByKey& workers, Lists*... lists) {
  const auto replace = [&](auto* list) {
    for (auto& item : *list) {
      const auto known = workers.find(item.worker().key());
      if (known != workers.end()) *item.mutable_worker() = known->second;
    }
  };
  (replace(lists), ...);
}

}  // namespace

absl::StatusOr<RosteredEvidence> CollectWithRoster(v1::EvidenceRequest request,
                                                   EvidenceSource collect) {
  request.set_spans(true);
  RosteredEvidence rostered;
  ASSIGN_OR_RETURN(rostered.evidence, collect(request));
  v1::Evidence& evidence = rostered.evidence;
  WorkersByKey workers;
  for (const auto& [run, spans] : GroupByRun(evidence.spans())) {
    IdentifyWorkers(rostered.attempts[run] = FindAttempts(spans), spans, &workers);
  }
  ReplaceWorkers(workers, evidence.mutable_spans(), evidence.mutable_gpus(),
                 evidence.mutable_idle_gaps(), evidence.mutable_steps(), evidence.mutable_tails(),
                 evidence.mutable_losses(), evidence.mutable_dumps(), evidence.mutable_samples(),
                 evidence.mutable_idle_causes(), evidence.mutable_collectives(),
                 evidence.mutable_memory());
  for (v1::WorkerTail& tail : *evidence.mutable_tails()) {
    ReplaceWorkers(workers, tail.mutable_failures());
  }
  CountRoundsAsWitnessesDo(evidence.mutable_steps());
  return rostered;
}

}  // namespace tracectl
