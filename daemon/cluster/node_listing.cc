#include "daemon/cluster/node_listing.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/hash/hash.h"
#include "daemon/query/keys.h"

namespace tracectl {

std::shared_ptr<const NodeListing> NodeListing::Update(
    const std::shared_ptr<const NodeListing>& known, v1::ListSourcesResponse changes) {
  if (known && changes.sources().empty() && changes.unchanged() == known->items.size())
    return known;
  std::vector<Item> changed;
  changed.reserve(changes.sources_size());
  for (v1::Source& source : *changes.mutable_sources()) {
    const uint64_t id = SourceOfKey(source.key()).value_or(0);
    changed.push_back({id, std::make_shared<v1::Source>(std::move(source))});
  }
  std::ranges::sort(changed, {}, &Item::id);

  auto listing = std::make_shared<NodeListing>();
  listing->version = changes.version();
  if (known && changes.unchanged() > 0) {
    std::ranges::set_union(changed, known->items, std::back_inserter(listing->items), {}, &Item::id,
                           &Item::id);
  } else {
    listing->items = std::move(changed);
  }
  // New sources are among the changed, so they cannot make up for those that have gone.
  if (listing->items.size() != changes.sources_size() + changes.unchanged()) return nullptr;
  for (const auto& [id, source] : listing->items) {
    listing->shape = absl::HashOf(listing->shape, id, source->run(), source->shared_key(),
                                  source->ranks_size(), source->slices() > 0);
    if (!source->has_extent() || source->state() == v1::Source::STATE_SKIPPED) continue;
    listing->extent.Include({source->extent().first_ns(), source->extent().last_ns()},
                            source->clock() == v1::Source::CLOCK_RELATIVE);
  }
  return listing;
}

}  // namespace tracectl
