// query and search.

#include <unistd.h>

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/event_rows.h"
#include "clients/cli/findings.h"
#include "clients/cli/terminal.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// On a narrower terminal, ids would leave names too little room.
constexpr int kWidthForIds = 160;

class QueryCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_flag("--count", count_, "Print only how many there are");
    app.add_flag("-f,--follow", follow_,
                 "Go on to print each new event, and an open slice again when it closes");
    app.add_option("--limit", limit_, "Stop after this many")
        ->type_name("N")
        ->transform(WholeNumber(0, std::numeric_limits<int64_t>::max()));
    app.add_flag("--ids", ids_, "Show each event's id, for 'show', on a narrow terminal too");
    app.add_flag("--args", args_, "Show each event's args in a table too");
    app.add_flag("--no-args", no_args_, "Leave the args out of jsonl and csv, which is faster");
    app.add_flag("--wall-time,--clock", clock_,
                 "Show dates in a table, not times since the first event");
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(Examples:
  tracectl query trace.json.gz --range 1s..2s --device gpu
  tracectl query --run gpt --rank 0-7 --name 'nccl*' --min-dur 50ms
  tracectl query --follow --range -1m.. --name loss --format jsonl
)";
  }

  absl::Status Run(CommandContext& context) override {
    if (count_ && follow_) return UsageError("--count cannot be used with --follow; drop one");
    if (args_ && no_args_) return UsageError("--args cannot be used with --no-args; drop one");
    RETURN_IF_ERROR(context.Connect(scope_.files, {.follow = follow_, .allow_nothing = follow_}));
    *request_.mutable_filter() = scope_.filter;
    if (count_) return PrintCount(context);

    const bool table = context.format() == OutputFormat::kTable;
    request_.set_follow(follow_);
    request_.set_omit_args(table ? !args_ : no_args_);
    if (limit_) request_.set_limit(*limit_);
    return context.format() == OutputFormat::kJsonl ? PrintJsonl(context) : PrintRows(context);
  }

 protected:
  v1::Search& search() { return *request_.mutable_search(); }

 private:
  absl::Status PrintCount(CommandContext& context) const {
    v1::CountRequest request;
    *request.mutable_filter() = request_.filter();
    if (request_.has_search()) *request.mutable_search() = request_.search();
    ASSIGN_OR_RETURN(const v1::CountResponse counted, context.Call(&TraceStub::Count, request));
    const uint64_t count = limit_ ? std::min<uint64_t>(counted.count(), *limit_) : counted.count();
    return Print(absl::StrCat(count, "\n"));
  }

  absl::Status PrintJsonl(CommandContext& context) const {
    EventJsonlWriter writer(STDOUT_FILENO);
    return context.Stream(&TraceStub::Query, request_, [&](const v1::EventBatch& batch) {
      RETURN_IF_ERROR(CheckBatch(batch));
      return writer.Write(batch);
    });
  }

  std::unique_ptr<RowWriter> NewTable(CommandContext& context) const {
    // A run that does not exist yet may be followed; any other failure recurs in the query.
    const auto runs = context.RunsOf(scope_.filter).value_or(v1::ListRunsResponse());
    const bool roomy = TerminalWidth(STDOUT_FILENO).value_or(kWidthForIds) >= kWidthForIds;
    std::vector<OutputColumn> columns = EventColumns();
    for (OutputColumn& column : columns) {
      if (column.key == "run" && runs.runs_size() > 1) column.title = "Run";
      if (column.key == "id" && !ids_ && !roomy) column.title = "";
    }
    if (clock_ || !runs.has_extent()) return context.NewRowWriter(std::move(columns));
    return context.NewRowWriter(std::move(columns), runs.extent().first_ns());
  }

  absl::Status PrintRows(CommandContext& context) const {
    const bool table = context.format() == OutputFormat::kTable;
    const auto writer = table ? NewTable(context) : context.NewRowWriter(EventColumns());

    std::vector<Cell> row;
    RETURN_IF_ERROR(context.Stream(&TraceStub::Query, request_, [&](const v1::EventBatch& batch) {
      RETURN_IF_ERROR(CheckBatch(batch));
      for (int i = 0; i < batch.ids_size(); ++i) {
        row.clear();
        AppendEventCells(EventAt(batch, i), &row);
        RETURN_IF_ERROR(writer->Write(row));
      }
      return follow_ ? writer->Flush() : absl::OkStatus();
    }));
    if (row.empty()) RETURN_IF_ERROR(NoteNoMatch(context, "events", scope_.filter));
    return writer->Flush();
  }

  Scope scope_;
  bool count_ = false;
  bool follow_ = false;
  std::optional<int64_t> limit_;
  bool ids_ = false;
  bool args_ = false;
  bool no_args_ = false;
  bool clock_ = false;
  v1::QueryRequest request_;
};

class SearchCommand : public QueryCommand {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("TEXT", text_, "What to look for in names and categories, ignoring case")
        ->required();
    app.add_flag("--regex", regex_, "TEXT is a regular expression in Python's syntax");
    app.add_flag("--in-args", in_args_, "Look in the args too");
    QueryCommand::DefineFlags(app);
  }

  std::string Examples() const override {
    return R"(Examples:
  tracectl search allreduce trace.json.gz --count
  tracectl search --regex 'gemm|attn' --device gpu --min-dur 1ms
)";
  }

  absl::Status Run(CommandContext& context) override {
    search().set_text(ToValidUtf8(text_));
    search().set_regex(regex_);
    search().set_in_args(in_args_);
    return QueryCommand::Run(context);
  }

 private:
  std::string text_;
  bool regex_ = false;
  bool in_args_ = false;
};

}  // namespace

std::unique_ptr<Command> NewQueryCommand() { return std::make_unique<QueryCommand>(); }
std::unique_ptr<Command> NewSearchCommand() { return std::make_unique<SearchCommand>(); }

}  // namespace tracectl
