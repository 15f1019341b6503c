#pragma once

#include <map>
#include <string>
#include <vector>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Orders by run and rank, with workers of no rank last. Two that are equal are one worker.
bool WorkerBefore(const v1::Worker& a, const v1::Worker& b);

// Sorts evidence that has a worker into its runs.
template <typename Items>
auto GroupByRun(const Items& items) {
  std::map<std::string, std::vector<const typename Items::value_type*>> runs;
  for (const auto& item : items) runs[item.worker().run()].push_back(&item);
  return runs;
}

}  // namespace tracectl
