#include "daemon/analysis/workers.h"

#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "util/text/ranks.h"

namespace tracectl {

std::string RankName(int32_t rank) { return absl::StrCat("rank ", rank); }

bool WorkerBefore(const v1::Worker& a, const v1::Worker& b) {
  // A rank's log and its trace may not both know the host.
  const auto host = [](const v1::Worker& worker) {
    return worker.has_rank() ? absl::string_view() : absl::string_view(worker.host());
  };
  return std::forward_as_tuple(a.run(), !a.has_rank(), a.rank(), a.name(), host(a)) <
         std::forward_as_tuple(b.run(), !b.has_rank(), b.rank(), b.name(), host(b));
}

std::string DescribeWorkers(const std::vector<const v1::Worker*>& workers) {
  std::set<int32_t> ranks;
  std::set<std::string> names;
  std::set<std::string> hosts;
  for (const v1::Worker* worker : workers) {
    if (worker->has_rank()) ranks.insert(worker->rank());
    if (!worker->host().empty()) hosts.insert(worker->host());
    names.insert(worker->name());
  }
  std::string text = workers.front()->name();
  if (names.size() > ranks.size() && names.size() > 1) {
    absl::StrAppend(&text, " and ", names.size() - 1, " more");
  } else if (ranks.size() > 1) {
    text = "ranks " + FormatRanks(std::vector(ranks.begin(), ranks.end()));
  }
  if (hosts.size() == 1) absl::StrAppend(&text, " on ", *hosts.begin());
  if (hosts.size() > 1) absl::StrAppend(&text, " on ", hosts.size(), " hosts");
  return text;
}

}  // namespace tracectl
