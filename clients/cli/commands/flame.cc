#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/output_buffer.h"
#include "present/display_text.h"
#include "present/short_name.h"
#include "present/tables/flame_table.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

absl::Status PrintFoldedStacks(const v1::CallTree& tree) {
  // The format has no way to quote its separator.
  std::vector<std::string> names;
  for (const std::string& name : tree.names()) {
    names.push_back(absl::StrReplaceAll(EscapeControls(ShortenName(name)), {{";", ","}}));
  }
  OutputBuffer out(STDOUT_FILENO);
  std::vector<absl::string_view> stack;
  for (const v1::CallTree::Node& node : tree.nodes()) {
    stack.resize(node.depth());
    stack.push_back(names[node.name()]);
    if (node.self_ns() == 0) continue;
    absl::StrAppend(&out.text(), absl::StrJoin(stack, ";"), " ", node.self_ns(), "\n");
    RETURN_IF_ERROR(out.FlushIfFull());
  }
  return out.Flush();
}

class FlameCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_flag("--bottom-up", bottom_up_,
                 "Start from where the time is spent, and list its callers");
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(It shows CPU time or, with --device gpu, GPU time under the calls that launched it.

Examples:
  tracectl flame trace.json.gz --cat cpu_op
  tracectl flame trace.json.gz --device gpu --bottom-up
  tracectl flame trace.json.gz --device gpu --format folded | flamegraph.pl > gpu.svg
)";
  }

  bool PrintsFolded() const override { return true; }

  absl::Status Run(CommandContext& context) override {
    constexpr double kLeastShareForPeople = 0.01;
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    v1::FlameRequest request;
    *request.mutable_filter() = scope_.filter;
    request.set_bottom_up(bottom_up_);
    ASSIGN_OR_RETURN(const auto flame, context.Call(&AnalysisStub::Flame, request));
    const v1::CallTree& tree = flame.tree();
    if (context.format() == OutputFormat::kFolded) return PrintFoldedStacks(tree);
    if (context.format() != OutputFormat::kTable)
      return PrintTable(context, FlameTable(tree, 0, bottom_up_));
    const char* const device = scope_.filter.device() == v1::DEVICE_GPU ? "GPU" : "CPU";
    const std::string finding =
        tree.nodes().empty() ? absl::StrCat("No ", device, " time in this selection.")
                             : absl::StrCat(FormatDuration(tree.total_ns()), " of ", device,
                                            " time. Calls with under 1% of it are left out.");
    RETURN_IF_ERROR(PrintFindings(context, {{finding}}));
    return PrintTable(context, FlameTable(tree, kLeastShareForPeople, bottom_up_));
  }

 private:
  Scope scope_;
  bool bottom_up_ = false;
};

}  // namespace

std::unique_ptr<Command> NewFlameCommand() { return std::make_unique<FlameCommand>(); }

}  // namespace tracectl
