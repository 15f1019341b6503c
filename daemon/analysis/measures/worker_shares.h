#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "daemon/model/time.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Tells whether some time is mostly due to one worker. The workers must outlive it.
class WorkerShares {
 public:
  void Add(const v1::Worker& worker, int64_t time_ns) {
    auto& [known, sum_ns] = shares_[{worker.run(), worker.name()}];
    known = &worker;
    sum_ns = SaturatingAdd(sum_ns, time_ns);
    total_ns_ = SaturatingAdd(total_ns_, time_ns);
  }

  // The one with at least two thirds of it, or null.
  const v1::Worker* Main() const {
    for (const auto& [name, share] : shares_) {
      if (share.second > 0 && share.second >= total_ns_ - total_ns_ / 3) return share.first;
    }
    return nullptr;
  }

 private:
  using Name = std::pair<std::string_view, std::string_view>;

  std::map<Name, std::pair<const v1::Worker*, int64_t>> shares_;
  int64_t total_ns_ = 0;
};

}  // namespace tracectl
