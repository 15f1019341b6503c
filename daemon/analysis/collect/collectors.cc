#include "daemon/analysis/collect/collectors.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/measures/move_evidence.h"
#include "daemon/analysis/measures/statistics.h"
#include "util/parallel.h"

namespace tracectl {

void CollectFromEachWorker(const Collection& from,
                           absl::FunctionRef<void(const WorkerTracks&, v1::Evidence*)> collect,
                           v1::Evidence* evidence) {
  constexpr size_t kMostParts = 256;
  const size_t count = from.workers.size();
  std::vector<v1::Evidence> parts(std::min(count, kMostParts));
  ParallelFor(parts.size(), [&](size_t part, int) {
    for (size_t i = count * part / parts.size(); i < count * (part + 1) / parts.size(); ++i) {
      if (from.cancellation.requested()) return;
      const WorkerTracks& worker = from.workers[i];
      const bool shares_a_log = worker.from_log && worker.source->layout->processes.size() > 1;
      const SharedDetails::Scope scope(shares_a_log ? &from.shared_details : nullptr);
      collect(worker, &parts[part]);
    }
  });
  for (v1::Evidence& part : parts) MoveEvidence(part, evidence);
}

void CollectLosses(const Collection& from, v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& worker, v1::Evidence* part) {
    if (worker.recent_only()) return;
    // Of several series, as of each step's loss and of each epoch's, the finest.
    Series values;
    absl::string_view name;
    for (const SourceTrack& track : worker.Of(EventKind::kCounter)) {
      std::vector<FoundEvent> samples =
          FindEvents({&track, 1}, from.selection.range(),
                     [](Label label) { return label.role == Role::kLoss; });
      if (samples.size() <= values.size()) continue;
      // The order of writing is certain, unlike times that had to be estimated.
      std::ranges::sort(samples, {}, [](const FoundEvent& sample) { return sample.row.ordinal; });
      name = LabelOf(samples.back()).name;
      values.clear();
      for (const FoundEvent& sample : samples) values.push_back(sample.row.value());
    }
    if (values.empty()) return;
    v1::LossCurve& curve = *part->add_losses();
    *curve.mutable_worker() = worker.worker;
    curve.set_name(std::string(name));
    curve.set_samples(values.size());
    *curve.mutable_trend() = MakeTrend(std::move(values));
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
