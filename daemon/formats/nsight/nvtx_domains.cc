#include "daemon/formats/nsight/nvtx_domains.h"

#include "absl/strings/str_cat.h"
#include "daemon/formats/nsight/session.h"

namespace tracectl {

std::string NvtxDomains::Name(int64_t pid, int64_t domain, SqliteReader& reader,
                              StringTable& strings) {
  static constexpr SqliteColumns kCreations = {"NVTX_EVENTS", "globalTid domainId textId text",
                                               "eventType = 75"};
  constexpr int64_t kRowsAtOnce = 4096;
  const absl::MutexLock lock(&mu_);
  const auto add = [&](SqliteRow row) {
    mu_.AssertHeld();
    names_.try_emplace({PidOf(row.Integer(0)), row.Integer(1)},
                       row.Has(2) ? strings.Find(row.Integer(2)) : strings.Clean(row.Text(3)));
  };
  while (unsearched_ && !names_.contains({pid, domain})) {
    unsearched_ = reader.NextId(kCreations, *unsearched_);
    if (!unsearched_) break;
    const RowIds ids = RowIds::From(*unsearched_, kRowsAtOnce);
    reader.Scan(kCreations, add, ids);
    unsearched_ = ids.after();
  }
  const auto found = names_.find({pid, domain});
  return found == names_.end() ? absl::StrCat(domain) : found->second;
}

}  // namespace tracectl
