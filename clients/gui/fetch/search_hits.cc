#include "clients/gui/fetch/search_hits.h"

#include <cstdint>

#include "clients/gui/fetch/call_scope.h"

namespace tracectl::gui {

absl::StatusOr<SearchHits> FetchSearchHits(CallScope& scope,
                                           const AlignedRequest<v1::CountRequest>& asked) {
  ASSIGN_OR_RETURN(const auto replies, asked.AskEach<v1::CountResponse>(scope, &TraceStub::Count));
  const int64_t bucket_ns = (asked.span.length_ns() - 1) / asked.request.buckets() + 1;
  SearchHits hits;
  for (const v1::CountResponse& reply : replies) {
    for (int i = 0; i < reply.bucket_counts_size(); ++i) {
      const uint64_t count = reply.bucket_counts(i);
      if (count > 0) hits[asked.span.begin_ns + i * bucket_ns] += count;
    }
  }
  return hits;
}

}  // namespace tracectl::gui
