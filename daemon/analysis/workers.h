#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Worker.name of one that has a rank.
std::string RankName(int32_t rank);

// Orders by run and rank, with workers of no rank last.
bool WorkerBefore(const v1::Worker& a, const v1::Worker& b);

// "rank 3 on gpu07", "ranks 0-2,5 on 2 hosts", "a.log and 3 more". `workers` must not be empty.
std::string DescribeWorkers(const std::vector<const v1::Worker*>& workers);

// Sorts evidence that has a worker into its runs.
template <typename Items>
auto GroupByRun(const Items& items) {
  std::map<std::string, std::vector<const typename Items::value_type*>> runs;
  for (const auto& item : items) runs[item.worker().run()].push_back(&item);
  return runs;
}

}  // namespace tracectl
