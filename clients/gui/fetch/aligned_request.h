#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/gui/state/ranges.h"
#include "util/status_macros.h"

namespace tracectl::gui {

// A question for a Remote about a span of the axis, which is another time in each of the recordings
// that are aligned on it.
template <typename Request>
struct AlignedRequest {
  std::string SerializeAsString() const {
    return absl::StrCat(span.begin_ns, " ", span.end_ns, " ", absl::StrJoin(alignments_ns, ","),
                        " ", request.SerializeAsString());
  }

  // One reply for each alignment. `scope` is a CallScope.
  template <typename Reply, typename Scope, typename Method>
  absl::StatusOr<std::vector<Reply>> AskEach(Scope& scope, Method method) const {
    std::vector<Reply> replies;
    Request own = request;
    for (const int64_t alignment_ns : alignments_ns) {
      *own.mutable_filter()->mutable_range() = AbsoluteRange(span.Shifted(-alignment_ns));
      ASSIGN_OR_RETURN(replies.emplace_back(), scope.Call(method, own));
    }
    return replies;
  }

  Request request;
  TimeSpan span;
  std::vector<int64_t> alignments_ns;
};

}  // namespace tracectl::gui
