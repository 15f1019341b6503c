#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/log_input.h"
#include "clients/cli/terminal.h"
#include "util/status_macros.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// Scripts get rules and shapes as rows of one form, told apart by `kind`.
std::vector<OutputColumn> RuleTestColumns(bool for_rules) {
  const auto only_rules = [&](const char* title) { return for_rules ? title : ""; };
  return {{"kind"},
          {"rule", only_rules("Rule"), ColumnType::kWord},
          {"what", for_rules ? "Does" : ""},
          {"lines", "Lines", ColumnType::kCount},
          {"events", only_rules("Events"), ColumnType::kCount},
          {"first_path"},
          {"first_line", "First", ColumnType::kInteger},
          {"first_text"},
          {"first_event", only_rules("First event")},
          {"", for_rules ? "" : "Unmatched"}};
}

absl::Status WriteRuleReport(const v1::RuleReport& rule, RowWriter& writer) {
  const v1::LogLine& first = rule.first_line();
  const bool matched = rule.has_first_line();
  return writer.Write({"rule", absl::StrCat(rule.file(), ":", rule.line()), rule.label(),
                       rule.lines_matched(), rule.events(), Cell::If(matched, first.path()),
                       Cell::If(matched, first.number()), Cell::If(matched, first.text()),
                       rule.first_event(), std::nullopt});
}

absl::Status WriteLineShape(const v1::LineShape& shape, RowWriter& writer) {
  const v1::LogLine& first = shape.first_line();
  return writer.Write({"unmatched", std::nullopt, shape.shape(), shape.lines(), std::nullopt,
                       first.path(), first.number(), first.text(), std::nullopt, shape.shape()});
}

class RulesTestCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("--limit", limit_, "How many shapes of unmatched line to show (default: 10)")
        ->type_name("N")
        ->transform(WholeNumber(0, 10'000));
    input_.AddTimezoneFlag(app);
    AddList(app, "LOG", input_.logs, "Logs to try the rules of --rules on, or else the presets")
        ->required();
  }

  std::string Examples() const override {
    return R"(Examples:
  tracectl rules test --rules perf.yaml train.log
  tracectl rules test slurm-1234.out
)";
  }

  absl::Status Run(CommandContext& context) override {
    v1::TestRulesRequest request;
    ASSIGN_OR_RETURN(*request.mutable_input(), input_.Prepare(context));
    request.set_max_shapes(limit_.value_or(10));
    ASSIGN_OR_RETURN(const auto report, context.Call(&LogStub::TestRules, request));

    auto writer = context.NewRowWriter(RuleTestColumns(/*for_rules=*/true));
    for (const auto& rule : report.rules()) RETURN_IF_ERROR(WriteRuleReport(rule, *writer));
    if (context.format() == OutputFormat::kTable) {
      RETURN_IF_ERROR(writer->Flush());
      if (!report.rules().empty() && !report.unmatched().empty()) RETURN_IF_ERROR(Print("\n"));
      writer = context.NewRowWriter(RuleTestColumns(/*for_rules=*/false));
    }
    for (const auto& shape : report.unmatched()) RETURN_IF_ERROR(WriteLineShape(shape, *writer));
    RETURN_IF_ERROR(writer->Flush());

    for (const std::string& warning : report.warnings()) PrintWarning(warning);
    PrintNote(absl::StrCat("The rules match ", FormatCount(report.lines_matched()), " of ",
                           CountOf(report.lines(), "line"), "."));
    return absl::OkStatus();
  }

 private:
  LogInputFlags input_;
  std::optional<int64_t> limit_;
};

absl::StatusOr<v1::ListPresetsResponse> AskForPresets(CommandContext& context,
                                                      const std::string& name) {
  RETURN_IF_ERROR(context.StartPrivateDaemon());
  v1::ListPresetsRequest request;
  request.set_name(ToValidUtf8(name));
  return context.Call(&LogStub::ListPresets, request);
}

class RulesListCommand : public Command {
 public:
  absl::Status Run(CommandContext& context) override {
    ASSIGN_OR_RETURN(const auto listed, AskForPresets(context, ""));
    const auto writer =
        context.NewRowWriter({{"name", "Preset", ColumnType::kWord}, {"summary", "Reads"}});
    for (const auto& preset : listed.presets()) {
      RETURN_IF_ERROR(writer->Write({preset.name(), preset.summary()}));
    }
    return writer->Flush();
  }
};

class RulesShowCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("PRESET", name_, "A name from 'tracectl rules list'")->required();
  }

  std::string Examples() const override {
    return R"(Examples:
  tracectl rules show megatron > my-rules.yaml
)";
  }

  absl::Status Run(CommandContext& context) override {
    ASSIGN_OR_RETURN(const auto listed, AskForPresets(context, name_));
    return Print(listed.presets(0).yaml());
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> NewRulesTestCommand() { return std::make_unique<RulesTestCommand>(); }
std::unique_ptr<Command> NewRulesListCommand() { return std::make_unique<RulesListCommand>(); }
std::unique_ptr<Command> NewRulesShowCommand() { return std::make_unique<RulesShowCommand>(); }

}  // namespace tracectl
