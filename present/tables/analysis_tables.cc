#include "present/tables/analysis_tables.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "present/tables/json_members.h"
#include "present/tables/worker_cells.h"
#include "present/wording/samples.h"
#include "present/wording/workers.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Nearly every trace numbers its GPUs, and scripts then get a number.
Cell GpuCell(const std::string& gpu) {
  int64_t index = 0;
  return absl::SimpleAtoi(gpu, &index) ? Cell(index) : Cell(gpu);
}

std::string ArgsObject(const v1::StatsResponse& stats, const v1::StatsRow& row) {
  std::vector<OutputColumn> keys;
  for (const std::string& key : stats.arg_keys()) keys.push_back({key, "", ColumnType::kJson});
  std::vector<Cell> values(row.arg_values().begin(), row.arg_values().end());
  values.resize(keys.size());
  return JsonMembers(keys).Object(values);
}

void AddStatsRow(const v1::StatsResponse& stats, const v1::StatsRow& row, RowSink add) {
  const bool named = row.has_label();
  // Otherwise the slices of a row nest, and their launches would count many times.
  const bool has_gpu = named || stats.whole_steps();
  const bool has_flops = named && row.flops_gpu_ns() > 0;
  const double flops_per_ns = has_flops ? row.flops() / row.flops_gpu_ns() : 0;
  const std::string args = stats.arg_keys().empty() ? "" : ArgsObject(stats, row);
  std::vector<Cell> cells = {Cell::If(row.has_step(), row.step()),
                             Cell::If(row.has_rank(), row.rank()), CellUnlessEmpty(row.track()),
                             Cell::If(named, row.label().name()),
                             Cell::If(named, row.label().category())};
  const size_t key_cells = cells.size() + stats.arg_keys_size();
  for (const std::string& value : row.arg_values())
    cells.push_back(Cell::If(value != "null", value));
  cells.resize(key_cells);
  cells.insert(cells.end(),
               {row.count(), row.total_ns(), row.self_ns(), row.min_ns(), row.p50_ns(),
                row.p99_ns(), row.max_ns(), Cell::If(has_gpu && row.gpu_ns() > 0, row.gpu_ns()),
                Cell::If(has_gpu, row.gpu_ns()), row.longest().start_ns(),
                Cell::If(row.has_attempt(), row.attempt()),
                Cell::If(named && row.backward_gpu_ns() > 0, row.backward_gpu_ns()),
                Cell::If(has_flops, std::round(flops_per_ns / 10) / 100),
                Cell::If(has_flops, flops_per_ns * 1e9), CellUnlessEmpty(args)});
  add({cells, &row.longest()});
}

void AddStalled(const v1::StalledWorker& row, bool several_runs, RowSink add) {
  std::vector<std::string> failures;
  for (const v1::Failure& failure : row.failures()) {
    failures.push_back(JsonMembers({{"name"}, {"start_ns"}, {"line"}})
                           .Object({failure.name(), failure.spot().start_ns(), failure.line()}));
  }
  std::vector<std::string> nccl;
  for (const v1::NcclStatus& status : row.nccl()) {
    nccl.push_back(JsonMembers({{"group"}, {"last_enqueued"}, {"last_completed"}})
                       .Object({status.group(), status.last_enqueued(), status.last_completed()}));
  }
  add({WorkerCellsAnd(row.worker(), several_runs,
                      {row.suspect(), Cell::If(row.has_step(), row.step()), row.phase(),
                       row.spot().start_ns(), Cell::If(row.silent_ns() > 0, row.silent_ns()),
                       Cell::If(row.step_ns() > 0, row.step_ns()), row.reason(),
                       JsonArray(failures), JsonArray(nccl), JsonArrayOfStrings(row.last_lines())}),
       &row.spot(), &row.worker(), row.suspect()});
}

void AddDiagnosis(const std::string& run, const v1::Diagnosis& diagnosis, RowSink add) {
  const v1::Failure& first =
      diagnosis.evidence().empty() ? v1::Failure::default_instance() : diagnosis.evidence(0);
  std::vector<std::string> evidence;
  for (const v1::Failure& own : diagnosis.evidence()) {
    evidence.push_back(JsonMembers({{"line"}, {"source"}, {"line_number"}})
                           .Object({own.line(), own.source(),
                                    Cell::If(own.line_number() > 0, own.line_number())}));
  }
  add({{diagnosis.cause(), JsonArray(diagnosis.ranks()), JsonArrayOfStrings(diagnosis.hosts()),
        Cell::If(diagnosis.has_step(), diagnosis.step()), CellUnlessEmpty(first.line()),
        CellUnlessEmpty(first.source()), Cell::If(first.line_number() > 0, first.line_number()),
        JsonArrayOfStrings(diagnosis.stack()), run, diagnosis.failure(), diagnosis.finding(),
        CellUnlessEmpty(diagnosis.advice()), JsonArray(evidence)},
       &diagnosis.spot()});
}

void AddStackGroup(const v1::StackGroup& group, RowSink add) {
  std::vector<int32_t> ranks;
  std::set<std::string> hosts;
  for (const v1::Worker& worker : group.workers()) {
    if (worker.has_rank()) ranks.push_back(worker.rank());
    if (!worker.host().empty()) hosts.insert(worker.host());
  }
  const v1::Position& position = group.position();
  add({{JsonArray(ranks), JsonArrayOfStrings({hosts.begin(), hosts.end()}),
        WordFor(position.activity()), JsonArrayOfStrings(position.stack()), group.workers(0).run(),
        group.workers_size(), position.still_ns(), Cell::If(position.has_step(), position.step()),
        CellUnlessEmpty(position.action()), CellUnlessEmpty(position.file()),
        CellUnlessEmpty(position.ending())},
       &position.spot()});
}

void AddSummary(const v1::RunSummary& summary, RowSink add) {
  std::vector<std::string> top;
  for (const v1::StatsRow& row : summary.top().rows()) {
    top.push_back(
        JsonMembers({{"name"}, {"cat"}, {"count"}, {"total_ns"}})
            .Object({row.label().name(), row.label().category(), row.count(), row.total_ns()}));
  }
  google::protobuf::RepeatedPtrField<std::string> damaged;
  for (const v1::Source& source : summary.damaged()) *damaged.Add() = source.path();
  const bool steps = summary.has_last_step();
  const bool gpus = !summary.breakdown().rows().empty();
  const v1::GpuTime& time = summary.breakdown().all();
  const v1::StragglerReport& slow = summary.stragglers();
  add({{summary.run().name(),
        summary.run().live(),
        summary.run().ranks_size(),
        Cell::If(steps, summary.first_step()),
        Cell::If(steps, summary.last_step()),
        Cell::If(summary.has_step_ns(), static_cast<int64_t>(summary.step_ns().median())),
        Cell::If(slow.has_slowdown(), slow.slowdown().since_step()),
        Cell::If(summary.has_loss(), summary.loss().first()),
        Cell::If(summary.has_loss(), summary.loss().last()),
        Cell::If(gpus, time.span_ns()),
        Cell::If(gpus, time.idle_ns()),
        Cell::If(gpus, time.compute_ns()),
        Cell::If(gpus, time.comm_ns()),
        Cell::If(gpus, time.overlap_ns()),
        Cell::If(gpus, time.memory_ns()),
        JsonArray(top),
        slow.stragglers().empty() ? Cell() : RankCell(slow.stragglers(0).worker()),
        CellUnlessEmpty(slow.finding()),
        !summary.stalls().stalled().empty(),
        CellUnlessEmpty(summary.stalls().finding()),
        summary.stalls().failures_size(),
        summary.why().diagnoses().empty() ? Cell() : summary.why().diagnoses(0).cause(),
        JsonArrayOfStrings(damaged)}});
}

}  // namespace

OutputTable StatsTable(const v1::StatsResponse& stats) {
  std::vector<OutputColumn> columns = {{"step", "Step", ColumnType::kInteger, kIfAny},
                                       {"rank", "Rank", ColumnType::kInteger, kIfAny},
                                       {"track", "Track", ColumnType::kText, kIfAny},
                                       {"name", "Name", ColumnType::kName, kIfAny},
                                       {"cat", "Cat", ColumnType::kText, kIfAny}};
  for (const std::string& key : stats.arg_keys()) columns.push_back({"", EscapeControls(key)});
  columns.insert(columns.end(), {{"count", "Count", ColumnType::kCount},
                                 {"total_ns", "Total", ColumnType::kDuration, kAlways, Bar::kPlain},
                                 {"self_ns", "Self", ColumnType::kDuration},
                                 {"min_ns", "Min", ColumnType::kDuration},
                                 {"p50_ns", "P50", ColumnType::kDuration},
                                 {"p99_ns", "P99", ColumnType::kDuration},
                                 {"max_ns", "Max", ColumnType::kDuration},
                                 {"", "GPU", ColumnType::kDuration, kIfAny},
                                 {"gpu_ns"},
                                 {"longest_start_ns"},
                                 {"attempt", "Attempt", ColumnType::kInteger, kIfAny},
                                 {"backward_gpu_ns", "Backward", ColumnType::kDuration, kIfAny},
                                 {"", "TFLOP/s", ColumnType::kNumber, kIfAny},
                                 {"flops_per_s"},
                                 {"args", "", ColumnType::kJson}});
  return {columns, [&stats](RowSink add) {
            for (const v1::StatsRow& row : stats.rows()) AddStatsRow(stats, row, add);
          }};
}

std::vector<std::string> StatsOrderNames() {
  return {"total", "self", "count", "min", "p50", "p99", "max", "gpu", "name"};
}

std::vector<std::string> StatsKeyNames() { return {"name", "rank", "track", "step", "module"}; }

OutputTable HistogramTable(const v1::StatsResponse& stats) {
  const auto rows = [&stats](RowSink add) {
    constexpr uint64_t kBarWidth = 40;
    uint64_t tallest = 1;
    for (const auto& bin : stats.histogram()) tallest = std::max(tallest, bin.count());
    for (const auto& bin : stats.histogram()) {
      const std::string bar((bin.count() * kBarWidth + tallest - 1) / tallest, '#');
      add({{bin.from_ns(), bin.to_ns(), bin.count(), 1.0 * bin.count() / stats.all().count(),
            bar}});
    }
  };
  return {{{"from_ns", "From", ColumnType::kDuration},
           {"to_ns", "To", ColumnType::kDuration},
           {"count", "Count", ColumnType::kCount},
           {"", "Share", ColumnType::kShare},
           {"", " "}},
          rows};
}

OutputTable BreakdownTable(const v1::BreakdownResponse& breakdown) {
  const auto rows = [&breakdown](RowSink add) {
    for (const v1::BreakdownRow& row : breakdown.rows()) {
      const v1::Worker& worker = row.worker();
      const v1::GpuTime& time = row.time();
      add({{worker.run(), CellUnlessEmpty(worker.host()), RankCell(worker),
            Cell::If(!worker.has_rank(), worker.name()), GpuCell(row.gpu()),
            Cell::If(row.has_step(), row.step()), row.spot().start_ns(), time.span_ns(),
            time.idle_ns(), Cell::If(time.span_ns() > 0, 1.0 * time.idle_ns() / time.span_ns()),
            time.compute_ns(), time.comm_ns(), time.overlap_ns(), time.memory_ns(), row.source()},
           &row.spot(),
           &worker});
    }
  };
  return {{{"run"},
           {"host", "Host", ColumnType::kText, kIfAny},
           {"rank", "Rank", ColumnType::kInteger, kIfAny},
           {"", "File", ColumnType::kPath, kIfAny},
           {"gpu", "GPU", ColumnType::kInteger},
           {"step", "Step", ColumnType::kInteger, kIfAny},
           {"start_ns"},
           {"span_ns", "Span", ColumnType::kDuration, kAlways, Bar::kPlain},
           {"idle_ns", "Idle", ColumnType::kDuration, kAlways, Bar::kBad},
           {"", "Idle%", ColumnType::kShare},
           {"compute_ns", "Compute", ColumnType::kDuration, kAlways, Bar::kGood},
           {"comm_ns", "Comm", ColumnType::kDuration, kAlways, Bar::kPlain},
           {"overlap_ns", "Overlap", ColumnType::kDuration, kAlways, Bar::kGood},
           {"memory_ns", "Memory", ColumnType::kDuration, kAlways, Bar::kPlain},
           {"source"}},
          rows};
}

OutputTable IdleGapTable(const v1::BreakdownResponse& breakdown) {
  const auto rows = [&breakdown](RowSink add) {
    for (const v1::IdleGap& gap : breakdown.idle_gaps()) {
      const v1::Worker& worker = gap.worker();
      add({{worker.run(), CellUnlessEmpty(worker.host()), RankCell(worker),
            Cell::If(!worker.has_rank(), worker.name()), GpuCell(gap.gpu()), gap.spot().start_ns(),
            gap.spot().dur_ns(), DescribeCpuDuring(gap), JsonArrayOfStrings(gap.cpu_stack()),
            gap.next(), gap.already_launched()},
           &gap.spot(),
           &worker});
    }
  };
  return {{{"run"},
           {"host"},
           {"rank", "Rank", ColumnType::kInteger, kIfAny},
           {"", "File", ColumnType::kPath, kIfAny},
           {"gpu", "GPU", ColumnType::kInteger},
           {"start_ns", "Idle from", ColumnType::kEventTime},
           {"dur_ns", "For", ColumnType::kDuration, kAlways, Bar::kBad},
           {"", "The CPU was in"},
           {"cpu_stack", "", ColumnType::kJson},
           {"next", "Then ran", ColumnType::kName},
           {"already_launched"}},
          rows};
}

OutputTable StragglerTable(const v1::StragglersResponse& response) {
  const auto rows = [&response](RowSink add) {
    std::vector<const v1::Straggler*> stragglers;
    for (const v1::StragglerReport& report : response.reports()) {
      for (const v1::Straggler& row : report.stragglers()) stragglers.push_back(&row);
    }
    std::ranges::stable_sort(stragglers, std::greater(), [](const v1::Straggler* row) {
      return std::pair(!row->before_restart(), row->lost_ns());
    });
    for (const v1::Straggler* row : stragglers) {
      add({WorkerCellsAnd(row->worker(), response.reports_size() > 1,
                          {row->phase(), row->lost_ns(), row->delay_ns(), row->slow_steps(),
                           Cell::If(row->has_since_step(), row->since_step()),
                           Cell::If(row->has_last_step(), row->last_step()), row->spot().start_ns(),
                           row->has_peer()           ? "samples"
                           : row->from_collectives() ? "collectives"
                                                     : "phases",
                           row->before_restart(), Cell::If(row->before_restart(), "earlier"),
                           JsonArrayOfStrings(row->stack())}),
           &row->spot(), &row->worker()});
    }
  };
  return {WorkerColumnsAnd({{"name", "Phase", ColumnType::kName},
                            {"lost_ns", "Lost", ColumnType::kDuration, kAlways, Bar::kBad},
                            {"delay_ns", "Late by", ColumnType::kDuration},
                            {"slow_steps", "Steps", ColumnType::kCount},
                            {"since_step", "Since", ColumnType::kInteger, kIfAny},
                            {"last_step", "Last", ColumnType::kInteger, kIfAny},
                            {"start_ns", "First at", ColumnType::kEventTime},
                            {"evidence", "Seen in", ColumnType::kWord},
                            {"before_restart", "", ColumnType::kBool},
                            {"", "Attempt", ColumnType::kWord, kIfAny},
                            {"stack", "", ColumnType::kJson}}),
          rows};
}

OutputTable StallTable(const v1::StallsResponse& response) {
  const auto rows = [&response](RowSink add) {
    for (const v1::StallReport& report : response.reports()) {
      for (const v1::StalledWorker& row : report.stalled())
        AddStalled(row, response.reports_size() > 1, add);
    }
  };
  return {WorkerColumnsAnd({{"suspect", "Suspect", ColumnType::kBool},
                            {"step", "Step", ColumnType::kInteger, kIfAny},
                            {"name", "In", ColumnType::kName},
                            {"start_ns", "Since", ColumnType::kEventTime},
                            {"silent_ns", "Silent", ColumnType::kDuration},
                            {"step_ns", "Usual step", ColumnType::kDuration, kIfAny},
                            {"reason", "Why"},
                            {"failures", "", ColumnType::kJson},
                            {"nccl", "", ColumnType::kJson},
                            {"last_lines", "", ColumnType::kJson}}),
          rows};
}

OutputTable WhyTable(const v1::WhyResponse& response) {
  const auto rows = [&response](RowSink add) {
    for (const v1::WhyReport& report : response.reports()) {
      for (const v1::Diagnosis& row : report.diagnoses()) AddDiagnosis(report.run(), row, add);
    }
  };
  return {{{"cause"},
           {"ranks", "", ColumnType::kJson},
           {"hosts", "", ColumnType::kJson},
           {"step"},
           {"line"},
           {"source"},
           {"line_number"},
           {"stack", "", ColumnType::kJson},
           {"run"},
           {"failure"},
           {"finding"},
           {"advice"},
           {"evidence", "", ColumnType::kJson}},
          rows};
}

OutputTable StackTable(const v1::StacksResponse& response) {
  const auto rows = [&response](RowSink add) {
    for (const v1::StacksReport& report : response.reports()) {
      for (const v1::StackGroup& group : report.groups()) AddStackGroup(group, add);
    }
  };
  return {{{"ranks", "", ColumnType::kJson},
           {"hosts", "", ColumnType::kJson},
           {"state"},
           {"stack", "", ColumnType::kJson},
           {"run"},
           {"processes"},
           {"still_ns"},
           {"step"},
           {"action"},
           {"file"},
           {"ending"}},
          rows};
}

OutputTable DiffTable(const v1::DiffResponse& diff) {
  const auto rows = [&diff](RowSink add) {
    for (const v1::DiffRow& row : diff.rows()) {
      const int64_t before_ns =
          row.total_ns_before() / static_cast<int64_t>(diff.per_step() ? diff.steps_before() : 1);
      const int64_t after_ns =
          row.total_ns_after() / static_cast<int64_t>(diff.per_step() ? diff.steps_after() : 1);
      const std::string change = row.count_before() == 0  ? "new"
                                 : row.count_after() == 0 ? "gone"
                                                          : FormatChange(before_ns, after_ns);
      add({{row.label().name(), row.label().category(), row.change_ns(), change, before_ns,
            after_ns, row.count_before(), row.count_after(), row.total_ns_before(),
            row.total_ns_after(), diff.steps_before(), diff.steps_after()},
           row.count_after() > 0 ? &row.spot_after() : &row.spot_before()});
    }
  };
  const std::string unit = diff.per_step() ? "/step" : "";
  return {{{"name", "Name", ColumnType::kName},
           {"cat", "Cat", ColumnType::kText, kIfAny},
           {"change_ns", "Change" + unit, ColumnType::kDuration, kAlways, Bar::kBadIfPositive},
           {"", "By", ColumnType::kInteger},
           {"", "Before" + unit, ColumnType::kDuration},
           {"", "After" + unit, ColumnType::kDuration},
           {"count_before", "Count", ColumnType::kCount},
           {"count_after", "Now", ColumnType::kCount},
           {"total_ns_before"},
           {"total_ns_after"},
           {"steps_before"},
           {"steps_after"}},
          rows};
}

OutputTable SummaryTable(const v1::SummaryResponse& response) {
  const auto rows = [&response](RowSink add) {
    for (const v1::RunSummary& summary : response.runs()) AddSummary(summary, add);
  };
  return {{{"run"},
           {"live"},
           {"ranks"},
           {"first_step"},
           {"last_step"},
           {"step_ns"},
           {"slowed_at_step"},
           {"first_loss"},
           {"last_loss"},
           {"span_ns"},
           {"idle_ns"},
           {"compute_ns"},
           {"comm_ns"},
           {"overlap_ns"},
           {"memory_ns"},
           {"top", "", ColumnType::kJson},
           {"straggler_rank"},
           {"stragglers"},
           {"stalled"},
           {"stalls"},
           {"failures"},
           {"cause"},
           {"damaged", "", ColumnType::kJson}},
          rows};
}

}  // namespace tracectl
