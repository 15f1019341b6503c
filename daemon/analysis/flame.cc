#include "daemon/analysis/answers.h"
#include "daemon/analysis/measures/call_tree.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<v1::FlameResponse> AnswerFlame(const v1::FlameRequest& request,
                                              EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.set_call_trees(true);
  ASSIGN_OR_RETURN(const v1::Evidence evidence, collect(wanted));
  CallTree all;
  for (const v1::CallTree& tree : evidence.call_trees()) all.Add(tree);
  v1::FlameResponse response;
  *response.mutable_tree() = request.bottom_up() ? all.Inverted().ToProto() : all.ToProto();
  *response.mutable_gaps() = evidence.gaps();
  return response;
}

}  // namespace tracectl
