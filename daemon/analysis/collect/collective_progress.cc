#include "daemon/analysis/collect/collective_progress.h"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "daemon/query/events/args_reader.h"

namespace tracectl {

void ReadCollectiveProgress(const WorkerTracks& worker, TimeRange range, v1::WorkerTail* tail) {
  ArgsReader args;
  std::map<std::string, v1::NcclStatus> groups;
  const auto is_status = [](Label label) { return label.role == Role::kCollectiveStatus; };
  for (const FoundEvent& event : FindEvents(worker.Of(EventKind::kInstant), range, is_status)) {
    const std::optional<int64_t> enqueued = args.Integer(event, "last_enqueued");
    const std::optional<int64_t> completed = args.Integer(event, "last_completed");
    if (!enqueued || !completed) continue;
    const auto text = [&](absl::string_view key) { return args.Text(event, key).value_or(""); };
    v1::NcclStatus& status = groups[text("group")] = {};
    status.set_group(text("group"));
    status.set_time_ns(event.row.start_ns);
    status.set_last_enqueued(*enqueued);
    status.set_last_completed(*completed);
    status.set_operation(text("op"));
    status.set_shape(text("shape"));
    status.set_since_ns(args.Integer(event, "since_ns").value_or(0));
    status.set_members(text("members"));
    if (const std::optional<int64_t> peer = args.Integer(event, "peer")) status.set_peer(*peer);
    const std::string stack = text("stack");
    for (const absl::string_view frame : absl::StrSplit(stack, '\n', absl::SkipEmpty())) {
      status.add_stack(std::string(frame));
    }
    if (!worker.from_log) *tail->mutable_spot() = SpotOf(event);
  }
  for (auto& [group, status] : groups) *tail->add_nccl() = std::move(status);
}

}  // namespace tracectl
