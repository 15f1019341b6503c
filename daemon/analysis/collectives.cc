#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "daemon/analysis/answers.h"
#include "daemon/analysis/collective_waits.h"
#include "daemon/analysis/measures/collective_math.h"
#include "daemon/analysis/measures/worker_shares.h"
#include "daemon/model/time.h"
#include "present/wording/findings.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using v1::CollectivesRequest;

class Bandwidth {
 public:
  void Add(std::optional<double> bytes, int64_t time_ns) {
    if (!bytes) return;
    bytes_ += *bytes;
    time_ns_ += time_ns;
  }
  bool known() const { return time_ns_ > 0; }
  double bytes_per_s() const { return bytes_ / time_ns_ * 1e9; }

 private:
  double bytes_ = 0;
  double time_ns_ = 0;
};

class CollectiveSum {
 public:
  void Add(const CollectiveCall& call, const CollectiveOperation* operation) {
    row.set_count(row.count() + 1);
    row.set_total_ns(SaturatingAdd(row.total_ns(), call.dur_ns()));
    row.set_exposed_ns(SaturatingAdd(row.exposed_ns(), call.exposed_ns()));
    if (row.count() == 1 || call.dur_ns() > row.longest().dur_ns()) {
      *row.mutable_longest() = call.spot();
    }
    if (call.wait_ns) {
      row.set_wait_ns(SaturatingAdd(row.wait_ns(), *call.wait_ns));
      awaited_.Add(*call.last, *call.wait_ns);
    }
    const v1::WorkerCollectives::Kind& kind = call.kind();
    if (operation == nullptr || !kind.has_bytes()) return;
    const int64_t transfer_ns = call.dur_ns() - call.wait_ns.value_or(0);
    algorithm_.Add(operation->AlgorithmBytes(kind.bytes(), kind.group_size()), transfer_ns);
    bus_.Add(operation->BusBytes(kind.bytes(), kind.group_size()), transfer_ns);
  }

  v1::CollectiveRow Finish() && {
    // Some rank always comes last.
    if (row.wait_ns() >= row.total_ns() / 10 && awaited_.Main() != nullptr) {
      *row.mutable_awaited() = *awaited_.Main();
    }
    if (algorithm_.known()) row.set_algorithm_bytes_per_s(algorithm_.bytes_per_s());
    if (bus_.known()) row.set_bus_bytes_per_s(bus_.bytes_per_s());
    return std::move(row);
  }

  v1::CollectiveRow row;

 private:
  WorkerShares awaited_;
  Bandwidth algorithm_;
  Bandwidth bus_;
};

// A row with only the keys that `request` asks for.
v1::CollectiveRow KeysOfCalls(const CollectivesRequest& request, const v1::Worker& worker,
                              const v1::WorkerCollectives::Kind& kind) {
  const auto by = [&](CollectivesRequest::Key key) {
    return request.keys().empty() ? key != CollectivesRequest::KEY_RANK
                                  : std::ranges::count(request.keys(), key) > 0;
  };
  v1::CollectiveRow row;
  row.mutable_worker()->set_run(worker.run());
  if (by(CollectivesRequest::KEY_OP)) row.set_op(kind.op());
  if (by(CollectivesRequest::KEY_GROUP)) {
    row.set_group(kind.group());
    row.set_group_description(kind.group_description());
    if (kind.has_group_size()) row.set_group_size(kind.group_size());
  }
  if (by(CollectivesRequest::KEY_SIZE) && kind.has_bytes()) row.set_bytes(kind.bytes());
  if (by(CollectivesRequest::KEY_RANK)) {
    *row.mutable_worker() = worker;
    row.mutable_worker()->clear_key();  // A rank may have several traces.
  }
  return row;
}

}  // namespace

absl::StatusOr<v1::CollectivesResponse> AnswerCollectives(const CollectivesRequest& request,
                                                          EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.mutable_gpus()->set_collectives(true);
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));

  CollectiveSum all;
  std::map<std::string, CollectiveSum> sums;  // By the bytes of their keys.
  std::map<const v1::WorkerCollectives::Kind*,
           std::pair<CollectiveSum*, const CollectiveOperation*>>
      by_kind;
  ForEachCollectiveCall(rostered, [&](const CollectiveCall& call) {
    auto& [sum, operation] = by_kind[&call.kind()];
    if (sum == nullptr) {
      const v1::CollectiveRow keys = KeysOfCalls(request, call.of->worker(), call.kind());
      sum = &sums[keys.SerializeAsString()];
      sum->row.MergeFrom(keys);
      operation = FindOperation(call.kind().op());
    }
    sum->Add(call, operation);
    all.Add(call, operation);
  });

  v1::CollectivesResponse response;
  *response.mutable_all() = std::move(all).Finish();
  response.set_total_rows(sums.size());
  auto& rows = *response.mutable_rows();
  for (auto& [keys, sum] : sums) *rows.Add() = std::move(sum).Finish();
  std::stable_sort(rows.pointer_begin(), rows.pointer_end(),
                   [](auto* a, auto* b) { return a->total_ns() > b->total_ns(); });
  while (request.has_limit() && std::cmp_greater(rows.size(), request.limit())) rows.RemoveLast();
  AddWording(&response);
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

}  // namespace tracectl
