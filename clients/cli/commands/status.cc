#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/terminal.h"
#include "present/display_text.h"
#include "present/tables/json_members.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

using Nodes = std::vector<v1::NodeStatus>;

std::vector<OutputColumn> NodeColumns() {
  return {{"", "Node"},
          {"host"},
          {"peer"},
          {"error"},
          {"version", "Version"},
          {"started_ns"},
          {"", "Up", ColumnType::kDuration},
          {"sources", "Files", ColumnType::kCount},
          {"events", "Events", ColumnType::kCount},
          {"lag_bytes", "Lag", ColumnType::kBytes},
          {"stored_bytes", "Stored", ColumnType::kBytes},
          {"dropped_events", "Dropped", ColumnType::kCount},
          {"clock_offset_ns", "Clock offset", ColumnType::kDuration, kIfAny},
          {"round_trip_ns", "Round trip", ColumnType::kDuration, kIfAny},
          {"state_dir"},
          {"retention_bytes"},
          {"retention_ns"},
          {"watches", "", ColumnType::kJson},
          {"problems", "", ColumnType::kJson}};
}

const std::string& NodeName(const v1::NodeStatus& node) {
  return node.peer().empty() ? node.host() : node.peer();
}

absl::Status WriteNode(const v1::NodeStatus& node, RowWriter& writer) {
  if (!node.error().empty()) {
    std::vector<Cell> row = {node.peer(), std::nullopt, node.peer(), node.error()};
    row.resize(NodeColumns().size());
    return writer.Write(row);
  }
  const JsonMembers members({{"path"}, {"run"}, {"problem"}});
  std::vector<std::string> watches;
  for (const v1::WatchInfo& watch : node.watches()) {
    watches.push_back(members.Object({watch.path(), watch.run(), watch.problem()}));
  }
  const bool is_peer = !node.peer().empty();
  return writer.Write({NodeName(node), node.host(), Cell::If(is_peer, node.peer()), std::nullopt,
                       node.version(), node.started_ns(), node.now_ns() - node.started_ns(),
                       node.sources(), node.events(), node.lag_bytes(), node.stored_bytes(),
                       node.dropped_events(), Cell::If(is_peer, node.clock_offset_ns()),
                       Cell::If(is_peer, node.round_trip_ns()), node.state_dir(),
                       node.retention_bytes(), node.retention_ns(), JsonArray(watches),
                       JsonArrayOfStrings(node.problems())});
}

std::string DescribeSettings(const v1::NodeStatus& node) {
  std::string text = absl::StrCat(
      "\nState in ", EscapeControls(node.state_dir()), ", with ",
      node.retention_bytes() > 0 ? "at most " + FormatBytes(node.retention_bytes())
                                 : "no size limit",
      ", kept ",
      node.retention_ns() > 0 ? "for " + FormatDuration(node.retention_ns()) : "for ever", "\n");
  if (node.watches().empty()) text += "Watching nothing; add a run with 'tracectl watch DIR'\n";
  for (const v1::WatchInfo& watch : node.watches()) {
    absl::StrAppend(&text, "Watching ", EscapeControls(watch.path()),
                    watch.run().empty() ? "" : " as " + EscapeControls(watch.run()), "\n");
  }
  return text;
}

void WarnOfProblems(const v1::NodeStatus& node) {
  for (const std::string& problem : node.problems()) {
    PrintWarning(absl::StrCat(NodeName(node), ": ", problem));
  }
  for (const v1::WatchInfo& watch : node.watches()) {
    if (watch.problem().empty()) continue;
    PrintWarning(absl::StrCat(NodeName(node), ": watching ", watch.path(), ": ", watch.problem()));
  }
}

// What misleads is a node that disagrees with the other nodes, whatever our own clock says.
void WarnOfClocks(Nodes nodes) {
  // About the shortest phase of a training step that a log shows.
  constexpr int64_t kMisleadingOffsetNs = 10'000'000;
  std::erase_if(nodes, [](const v1::NodeStatus& node) { return !node.error().empty(); });
  if (nodes.empty()) return;
  std::ranges::sort(nodes, {}, &v1::NodeStatus::clock_offset_ns);
  const v1::NodeStatus& median = nodes[(nodes.size() - 1) / 2];
  for (const v1::NodeStatus& node : nodes) {
    const int64_t offset_ns = node.clock_offset_ns() - median.clock_offset_ns();
    const int64_t error_ns = (node.round_trip_ns() + median.round_trip_ns()) / 2;
    if (std::abs(offset_ns) - error_ns < kMisleadingOffsetNs) continue;
    PrintWarning(absl::StrCat("the clock of ", NodeName(node), " is ",
                              FormatDuration(std::abs(offset_ns)),
                              offset_ns > 0 ? " ahead of " : " behind ", NodeName(median),
                              "'s, which shifts its events by as much; synchronize them with NTP"));
  }
}

class StatusCommand : public Command {
 public:
  std::string Examples() const override {
    return "LAG is what a node's files hold and its daemon has not read yet. DROPPED counts\n"
           "the events that retention has dropped.\n";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToDaemon());
    ASSIGN_OR_RETURN(const auto status,
                     context.Call(&TraceStub::GetStatus, v1::GetStatusRequest()));
    Nodes nodes(status.nodes().begin(), status.nodes().end());
    // A private daemon only passes the question on.
    if (context.connection().is_private()) {
      std::erase_if(nodes, [](const v1::NodeStatus& node) { return node.peer().empty(); });
    }

    const auto writer = context.NewRowWriter(NodeColumns());
    for (const v1::NodeStatus& node : nodes) RETURN_IF_ERROR(WriteNode(node, *writer));
    RETURN_IF_ERROR(writer->Flush());
    if (context.format() == OutputFormat::kTable && !nodes.empty() && nodes[0].peer().empty()) {
      RETURN_IF_ERROR(Print(DescribeSettings(nodes[0])));
    }

    for (const v1::NodeStatus& node : nodes) {
      WarnOfProblems(node);
      if (node.error().empty()) continue;
      v1::Gap gap;
      gap.set_peer(node.peer());
      gap.set_message(node.error());
      context.ReportGap(gap);
    }
    WarnOfClocks(std::move(nodes));
    return PrintLiveFailures(context);
  }
};

}  // namespace

std::unique_ptr<Command> NewStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace tracectl
