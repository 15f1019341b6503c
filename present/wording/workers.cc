#include "present/wording/workers.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "util/text/ranks.h"

namespace tracectl {

std::string RankName(int32_t rank) { return absl::StrCat("rank ", rank); }

std::string NameRanks(absl::Span<const int32_t> ranks) {
  return absl::StrCat(ranks.size() == 1 ? "rank " : "ranks ", FormatRanks(ranks));
}

std::string Capitalized(std::string text) {
  if (!text.empty()) text[0] = absl::ascii_toupper(text[0]);
  return text;
}

std::string DescribeWorkers(const std::vector<const v1::Worker*>& workers) {
  std::set<int32_t> ranks;
  std::set<std::string> names;
  std::set<std::string> hosts;
  for (const v1::Worker* worker : workers) {
    if (worker->name() == RankName(worker->rank())) ranks.insert(worker->rank());
    if (!worker->host().empty()) hosts.insert(worker->host());
    names.insert(worker->name());
  }
  std::string text = workers.front()->name();
  if (names.size() > ranks.size() && names.size() > 1) {
    absl::StrAppend(&text, " and ", names.size() - 1, " more");
  } else if (ranks.size() > 1) {
    text = NameRanks(std::vector(ranks.begin(), ranks.end()));
  }
  if (hosts.size() == 1) absl::StrAppend(&text, " on ", *hosts.begin());
  if (hosts.size() > 1) absl::StrAppend(&text, " on ", hosts.size(), " hosts");
  return text;
}

std::string AfterPhase(absl::string_view phase) { return absl::StrCat("after ", phase); }

}  // namespace tracectl
