#include "daemon/ingest/trace/partitions.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "daemon/ingest/trace/external_sorter.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {

absl::Status ForEachPartition(absl::FunctionRef<uint64_t(uint32_t)> size,
                              absl::FunctionRef<absl::Status(uint32_t, Diagnostics&)> work,
                              Diagnostics& diagnostics) {
  struct Task {
    uint32_t partition;
    uint64_t size;
    absl::Status status;
    Diagnostics diagnostics;
  };
  std::vector<Task> tasks;
  for (uint32_t partition = 0; partition < kSortPartitions; ++partition) {
    if (const uint64_t records = size(partition)) tasks.push_back({partition, records});
  }
  std::ranges::sort(tasks, std::greater(), &Task::size);
  ParallelFor(tasks.size(), [&](size_t i, int) {
    tasks[i].status = work(tasks[i].partition, tasks[i].diagnostics);
  });
  for (const Task& task : tasks) {
    RETURN_IF_ERROR(task.status);
    diagnostics.Merge(task.diagnostics);
  }
  return absl::OkStatus();
}

}  // namespace tracectl
