#include "daemon/migration/resume_state_upgrade.h"

#include "daemon/ingest/rotation/fingerprint.h"
#include "daemon/ingest/rotation/resume_state.pb.h"

namespace tracectl {

std::string UpgradeResumeState(absl::string_view serialized) {
  stored::ResumeState state;
  if (!state.ParseFromArray(serialized.data(), serialized.size())) return "";
  for (stored::Part& part : *state.mutable_parts()) {
    if (state.has_live() && !part.head_text().empty()) {
      SetHead(part.head_text(), part);
      SetTail(part.tail_text(), part);
    }
    part.clear_head_text();
    part.clear_tail_text();
  }
  if (state.has_live()) {
    stored::LiveState& live = *state.mutable_live();
    if (!live.unfinished_line().empty()) live.set_pending_bytes(live.unfinished_line().size());
    // The parser's state quotes lines too. Without it, the log goes on as after a change of rules.
    if (!live.parser().empty()) live.set_version("0.1.0");
    live.clear_unfinished_line();
    live.clear_parser();
  }
  return state.SerializeAsString();
}

}  // namespace tracectl
