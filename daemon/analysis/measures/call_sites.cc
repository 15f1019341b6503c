#include "daemon/analysis/measures/call_sites.h"

#include <algorithm>

#include "daemon/model/time.h"

namespace tracectl {

void CallSiteSums::Add(const v1::CallSite& site) {
  Sum& sum = sums_[{site.call(), site.line()}];
  const int64_t amount = SaturatingAdd(sum.site.amount(), site.amount());
  if (site.amount() > sum.largest) sum = {site, site.amount()};
  sum.site.set_amount(amount);
}

CallSiteList CallSiteSums::Largest(size_t count) const {
  CallSiteList sites;
  for (const auto& [key, sum] : sums_) *sites.Add() = sum.site;
  std::stable_sort(sites.pointer_begin(), sites.pointer_end(),
                   [](auto* a, auto* b) { return a->amount() > b->amount(); });
  while (std::cmp_greater(sites.size(), count)) sites.RemoveLast();
  return sites;
}

}  // namespace tracectl
