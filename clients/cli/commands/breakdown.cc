#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/json_members.h"
#include "present/analysis_text.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Nearly every trace numbers its GPUs, and scripts then get a number.
Cell GpuCell(const std::string& gpu) {
  int64_t index = 0;
  return absl::SimpleAtoi(gpu, &index) ? Cell(index) : Cell(gpu);
}

absl::Status WriteGpus(const CommandContext& context, const v1::BreakdownResponse& breakdown) {
  const auto writer = context.NewRowWriter({{"run"},
                                            {"host"},
                                            {"rank", "RANK", ColumnType::kInteger, true},
                                            {"", "FILE", ColumnType::kPath, true},
                                            {"gpu", "GPU", ColumnType::kInteger},
                                            {"step", "STEP", ColumnType::kInteger, true},
                                            {"start_ns"},
                                            {"span_ns", "SPAN", ColumnType::kDuration},
                                            {"idle_ns", "IDLE", ColumnType::kDuration},
                                            {"", "IDLE%", ColumnType::kShare},
                                            {"compute_ns", "COMPUTE", ColumnType::kDuration},
                                            {"comm_ns", "COMM", ColumnType::kDuration},
                                            {"overlap_ns", "OVERLAP", ColumnType::kDuration},
                                            {"memory_ns", "MEMORY", ColumnType::kDuration},
                                            {"source"}});
  for (const v1::BreakdownRow& row : breakdown.rows()) {
    const v1::Worker& worker = row.worker();
    const v1::GpuTime& time = row.time();
    RETURN_IF_ERROR(writer->Write(
        {worker.run(), TextCell(worker.host()), RankCell(worker),
         Cell::If(!worker.has_rank(), worker.name()), GpuCell(row.gpu()),
         Cell::If(row.has_step(), row.step()), row.spot().start_ns(), time.span_ns(),
         time.idle_ns(), Cell::If(time.span_ns() > 0, 1.0 * time.idle_ns() / time.span_ns()),
         time.compute_ns(), time.comm_ns(), time.overlap_ns(), time.memory_ns(), row.source()}));
  }
  return writer->Flush();
}

absl::Status WriteIdleGaps(CommandContext& context, const v1::Filter& filter,
                           const v1::BreakdownResponse& breakdown) {
  ASSIGN_OR_RETURN(const auto writer,
                   context.NewRowWriter({{"run"},
                                         {"host"},
                                         {"rank", "RANK", ColumnType::kInteger, true},
                                         {"gpu", "GPU", ColumnType::kInteger},
                                         {"start_ns", "IDLE FROM", ColumnType::kEventTime},
                                         {"dur_ns", "FOR", ColumnType::kDuration},
                                         {"", "THE CPU WAS IN"},
                                         {"cpu_stack", "", ColumnType::kJson},
                                         {"next", "THEN RAN", ColumnType::kName},
                                         {"already_launched"}},
                                        filter));
  for (const v1::IdleGap& gap : breakdown.idle_gaps()) {
    RETURN_IF_ERROR(writer->Write(
        {gap.worker().run(), TextCell(gap.worker().host()), RankCell(gap.worker()),
         GpuCell(gap.gpu()), gap.spot().start_ns(), gap.spot().dur_ns(), DescribeCpuDuring(gap),
         JsonArrayOfStrings(gap.cpu_stack()), gap.next(), gap.already_launched()}));
  }
  return writer->Flush();
}

class BreakdownCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddChoice(app, "--by", "One row per GPU (the default), or per GPU and profiler step",
              {"gpu", "step"}, [this](int index) { request_.set_by_step(index == 1); });
    app.add_option("--gaps", gaps_,
                   "List the N longest idle gaps: 5 below a table, and for scripts\n"
                   "instead of the GPUs")
        ->type_name("N")
        ->transform(WholeNumber(0, 1000));
    selection_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(SPAN runs from a GPU's first piece of work to its last. COMM is NCCL's and RCCL's kernels, COMPUTE
all others, OVERLAP both at once, and MEMORY copies and memsets.

Examples:
  tracectl breakdown traces/
  tracectl breakdown trace.json.gz --by step --gaps 20
)";
  }

  absl::Status Run(CommandContext& context) override {
    constexpr int64_t kGapsBelowTable = 5;
    const bool table = context.format() == OutputFormat::kTable;
    RETURN_IF_ERROR(context.Connect(selection_.files));
    *request_.mutable_filter() = selection_.filter;
    request_.set_idle_gaps(gaps_.value_or(table ? kGapsBelowTable : 0));
    ASSIGN_OR_RETURN(const auto breakdown, context.Call(&AnalysisStub::Breakdown, request_));
    if (table || breakdown.rows().empty())
      RETURN_IF_ERROR(PrintFinding(context, breakdown.finding()));
    if (table || request_.idle_gaps() == 0) {
      if (!breakdown.rows().empty()) RETURN_IF_ERROR(PrintBlankLine(context));
      RETURN_IF_ERROR(WriteGpus(context, breakdown));
    }
    if (breakdown.idle_gaps().empty()) return absl::OkStatus();
    RETURN_IF_ERROR(PrintBlankLine(context));
    return WriteIdleGaps(context, selection_.filter, breakdown);
  }

 private:
  Selection selection_;
  v1::BreakdownRequest request_;
  std::optional<int64_t> gaps_;
};

}  // namespace

std::unique_ptr<Command> NewBreakdownCommand() { return std::make_unique<BreakdownCommand>(); }

}  // namespace tracectl
