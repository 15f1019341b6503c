#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "daemon/model/time.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// The workers of a run that ran at the same time. Only they are ever compared.
struct Attempt {
  bool Has(const v1::Worker& worker) const { return workers.contains(worker.key()); }

  // Those of `items`, which is evidence with a worker, that are of this attempt's workers.
  template <typename Item>
  std::vector<const Item*> Select(const google::protobuf::RepeatedPtrField<Item>& items) const {
    std::vector<const Item*> own;
    for (const Item& item : items) {
      if (Has(item.worker())) own.push_back(&item);
    }
    return own;
  }

  // What its workers did outside this range belongs to other attempts.
  TimeRange range;
  absl::flat_hash_set<std::string> workers;  // Values of Worker.key.
  // No later attempt has taken its place. Several are current where jobs ran side by side.
  bool current = true;
};

// The attempts of one run, latest first. `spans` must not be empty.
std::vector<Attempt> FindAttempts(std::span<const v1::WorkerSpan* const> spans);

using AttemptsByRun = std::map<std::string, std::vector<Attempt>>;

}  // namespace tracectl
