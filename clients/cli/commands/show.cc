#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "clients/cli/commands.h"
#include "clients/cli/event_rows.h"
#include "clients/cli/terminal.h"
#include "clients/common/event_args.h"
#include "present/display_text.h"
#include "present/short_name.h"
#include "present/tables/json_members.h"
#include "present/words.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

using FlowList = google::protobuf::RepeatedPtrField<v1::Flow>;
using FlowEnd = const v1::Event& (v1::Flow::*)() const;

std::string IdsAt(const FlowList& flows, FlowEnd end) {
  google::protobuf::RepeatedPtrField<std::string> ids;
  for (const v1::Flow& flow : flows) *ids.Add() = (flow.*end)().id();
  return JsonArrayOfStrings(ids);
}

std::string KernelsAsJson(const v1::GetEventResponse& details) {
  const JsonMembers members({{"id"}, {"name"}, {"start_ns"}, {"dur_ns"}});
  std::vector<std::string> kernels;
  for (const v1::Event& kernel : details.kernels()) {
    kernels.push_back(members.Object({kernel.id(), kernel.label().name(), kernel.start_ns(),
                                      Cell::If(kernel.has_dur_ns(), kernel.dur_ns())}));
  }
  return JsonArray(kernels);
}

absl::Status PrintEventRow(const v1::GetEventResponse& details, const CommandContext& context) {
  std::vector<OutputColumn> columns = EventColumns();
  columns.insert(columns.end(), {{"self_ns"},
                                 {"parent"},
                                 {"flows_from", "", ColumnType::kJson},
                                 {"flows_to", "", ColumnType::kJson},
                                 {"lines", "", ColumnType::kJson},
                                 {"stack", "", ColumnType::kJson},
                                 {"forward_stack", "", ColumnType::kJson},
                                 {"kernels", "", ColumnType::kJson},
                                 {"more_kernels"}});
  const v1::Event& event = details.event();
  std::vector<Cell> row;
  AppendEventCells({event.id(), event.label(), event.track(), event.start_ns(),
                    event.has_dur_ns() ? event.dur_ns() : -1, event.value(), details.args()},
                   &row);
  const std::string from = IdsAt(details.incoming(), &v1::Flow::from);
  const std::string to = IdsAt(details.outgoing(), &v1::Flow::to);
  const std::string lines = JsonArrayOfStrings(details.lines());
  const std::string stack = JsonArrayOfStrings(details.stack());
  const std::string forward_stack = JsonArrayOfStrings(details.forward_stack());
  const std::string kernels = KernelsAsJson(details);
  row.insert(row.end(), {Cell::If(details.has_self_ns(), details.self_ns()),
                         Cell::If(details.has_parent(), details.parent().id()), from, to, lines,
                         stack, forward_stack, kernels, details.more_kernels()});
  const auto writer = context.NewRowWriter(std::move(columns));
  RETURN_IF_ERROR(writer->Write(row));
  return writer->Flush();
}

std::string Mention(const v1::Event& event) {
  return absl::StrCat(ShortenName(event.label().name()), "  (", event.track().name(), ", id ",
                      event.id(), ")");
}

std::vector<std::string> KernelLines(const v1::GetEventResponse& details) {
  constexpr size_t kMostLines = 20;
  std::vector<std::string> lines;
  for (const v1::Event& kernel : details.kernels()) {
    if (lines.size() == kMostLines) {
      lines.push_back(absl::StrCat("and ", details.more_kernels() ? "over " : "",
                                   details.kernels_size() - kMostLines,
                                   " more; --format jsonl lists up to 1,000"));
      break;
    }
    lines.push_back(absl::StrFormat("%7s  %s", FormatDuration(kernel.dur_ns()), Mention(kernel)));
  }
  return lines;
}

std::string DescribeEvent(const v1::GetEventResponse& details) {
  const v1::Event& event = details.event();
  const v1::Track& track = event.track();
  std::string text;
  absl::string_view last_title;
  const auto add = [&](absl::string_view title, absl::string_view value) {
    if (value.empty()) return;
    const bool repeated = std::exchange(last_title, title) == title;
    absl::StrAppendFormat(&text, "%-10s %s\n", repeated ? "" : title, EscapeControls(value));
  };
  add("Name", event.label().name());
  add("Category", event.label().category());
  add("Role", event.label().role());
  add("Kind", WordFor(track.kind()));
  add("Start", absl::StrCat(FormatDateTime(event.start_ns(), 9, LocalZone()), "  (@",
                            event.start_ns(), ")"));
  if (track.kind() == v1::EVENT_KIND_SLICE) {
    add("Duration", event.has_dur_ns() ? FormatDuration(event.dur_ns()) : "open");
  }
  if (details.has_self_ns()) add("Self time", FormatDuration(details.self_ns()));
  if (event.has_value()) add("Value", FormatValue(event.value()));
  add("Run", track.run());
  add("Host", track.host());
  if (track.has_rank()) add("Rank", absl::StrCat(track.rank()));
  add("Process", track.process());
  add("Track", track.name());
  add("Device", WordFor(track.device()));
  add("Source", track.source());
  if (details.has_parent()) add("Parent", Mention(details.parent()));
  for (const v1::Flow& flow : details.incoming()) add("Flow from", Mention(flow.from()));
  for (const v1::Flow& flow : details.outgoing()) add("Flow to", Mention(flow.to()));
  if (details.unlisted_flows() > 0) {
    add("Flows", absl::StrCat(details.unlisted_flows(), " more, which 'tracectl export' includes"));
  }
  for (const std::string& name : details.stack()) add("Stack", name);
  for (const std::string& name : details.forward_stack()) add("Forward", name);
  for (const std::string& line : KernelLines(details)) add("Kernels", line);
  for (const EventArg& arg : SplitArgs(details.args())) {
    add("Args", absl::StrCat(arg.key, ": ", arg.value));
  }
  for (const std::string& line : details.lines()) add("Lines", line);
  return text;
}

class ShowCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("ID", id_, "An event's id, as 'query --ids' prints it")->required();
    AddList(app, "FILE", files_, "The files that the id came from, if it came from no daemon");
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(files_));
    v1::GetEventRequest request;
    request.set_id(ToValidUtf8(id_));
    ASSIGN_OR_RETURN(const v1::GetEventResponse details,
                     context.Call(&TraceStub::GetEvent, request));
    return context.format() == OutputFormat::kTable ? Print(DescribeEvent(details))
                                                    : PrintEventRow(details, context);
  }

 private:
  std::string id_;
  std::vector<std::string> files_;
};

}  // namespace

std::unique_ptr<Command> NewShowCommand() { return std::make_unique<ShowCommand>(); }

}  // namespace tracectl
