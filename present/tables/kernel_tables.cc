#include "present/tables/kernel_tables.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "present/tables/json_members.h"
#include "present/tables/worker_cells.h"
#include "present/wording/idling.h"
#include "present/wording/workers.h"

namespace tracectl {
namespace {

std::string SitesJson(const google::protobuf::RepeatedPtrField<v1::CallSite>& sites,
                      const char* amount_key) {
  const JsonMembers members({{"call"}, {"line"}, {amount_key}});
  std::vector<std::string> objects;
  for (const v1::CallSite& site : sites) {
    objects.push_back(members.Object(
        {CellUnlessEmpty(site.call()), CellUnlessEmpty(site.line()), site.amount()}));
  }
  return JsonArray(objects);
}

Cell ShareCell(double part, double whole) { return Cell::If(whole > 0, part / whole); }

Cell RateCell(bool known, double bytes_per_s) {
  return Cell::If(known, std::llround(std::min(bytes_per_s, 1e18)));
}

void AddIdleCause(const v1::IdleCause& cause, int64_t span_ns, int most_parts, RowSink add) {
  constexpr double kLeastShareOfSpan = 0.005;
  const int64_t lost_ns = cause.idle_ns() + cause.in_collectives_ns();
  add({{WordFor(cause.kind()), lost_ns, ShareCell(lost_ns, span_ns), cause.idle_ns(),
        cause.in_collectives_ns(), CellUnlessEmpty(cause.worker().name()), RankCell(cause.worker()),
        RankCell(cause.awaited()), NameOfIdling(cause.kind()), SitesJson(cause.sites(), "idle_ns"),
        cause.advice()},
       &cause.spot(),
       cause.has_worker() ? &cause.worker() : nullptr});
  const auto add_part = [&](int64_t part_ns, const std::string& text, const v1::Spot& spot) {
    if (most_parts-- <= 0 || part_ns < kLeastShareOfSpan * span_ns) return;
    add({{{}, part_ns, ShareCell(part_ns, span_ns), {}, {}, {}, {}, {}, "- " + text, {}, {}},
         &spot});
  };
  if (cause.in_collectives_ns() > 0) {
    add_part(cause.in_collectives_ns(), DescribeWaitInCollectives(cause), cause.spot());
  }
  for (const v1::CallSite& site : cause.sites()) {
    add_part(site.amount(), DescribeSite(site), site.spot());
  }
}

bool HasSeveralRuns(const auto& rows) {
  return std::ranges::any_of(
      rows, [&](const auto& row) { return row.worker().run() != rows[0].worker().run(); });
}

void AddCollective(const v1::CollectiveRow& row, bool several_runs, RowSink add) {
  const std::string group = row.group_description().empty()
                                ? row.group()
                                : absl::StrCat(row.group(), " ", row.group_description());
  const int64_t transfer_ns = row.total_ns() - row.wait_ns();
  add({WorkerCellsAnd(
           row.worker(), several_runs,
           {CellUnlessEmpty(row.op()), CellUnlessEmpty(row.group()),
            CellUnlessEmpty(row.group_description()), CellUnlessEmpty(group),
            Cell::If(row.has_group_size(), row.group_size()),
            Cell::If(row.has_bytes(), row.bytes()), row.count(), row.total_ns(), row.exposed_ns(),
            Cell::If(row.has_wait_ns(), row.wait_ns()), Cell::If(row.has_wait_ns(), transfer_ns),
            CellUnlessEmpty(row.awaited().name()), RankCell(row.awaited()),
            RateCell(row.has_algorithm_bytes_per_s(), row.algorithm_bytes_per_s()),
            RateCell(row.has_bus_bytes_per_s(), row.bus_bytes_per_s())}),
       &row.longest()});
}

}  // namespace

OutputTable IdleCauseTable(const v1::BreakdownResponse& breakdown, int most_parts) {
  return {{{"cause"},
           {"", "Time", ColumnType::kDuration, kAlways, Bar::kBad},
           {"", "Of span", ColumnType::kShare},
           {"idle_ns"},
           {"in_collectives_ns"},
           {"", "Mostly on", ColumnType::kText, kIfAny},
           {"rank"},
           {"awaited_rank"},
           {"", "Why GPUs waited"},
           {"sites", "", ColumnType::kJson},
           {"advice"}},
          [&breakdown, most_parts](RowSink add) {
            for (const v1::IdleCause& cause : breakdown.idle_causes()) {
              AddIdleCause(cause, breakdown.all().span_ns(), most_parts, add);
            }
          }};
}

OutputTable CollectiveTable(const v1::CollectivesResponse& collectives) {
  return {WorkerColumnsAnd({{"op", "Operation", ColumnType::kName, kIfAny},
                            {"group"},
                            {"group_description"},
                            {"", "Group", ColumnType::kText, kIfAny},
                            {"group_size", "Ranks", ColumnType::kInteger, kIfAny},
                            {"bytes", "Size", ColumnType::kBytes, kIfAny},
                            {"count", "Calls", ColumnType::kCount},
                            {"total_ns", "Total", ColumnType::kDuration, kAlways, Bar::kPlain},
                            {"exposed_ns", "Exposed", ColumnType::kDuration, kAlways, Bar::kBad},
                            {"wait_ns", "Waiting", ColumnType::kDuration, kIfAny, Bar::kBad},
                            {"transfer_ns", "Transfer", ColumnType::kDuration, kIfAny, Bar::kPlain},
                            {"", "Came last", ColumnType::kText, kIfAny},
                            {"awaited_rank"},
                            {"algorithm_bytes_per_s", "Alg BW", ColumnType::kByteRate, kIfAny},
                            {"bus_bytes_per_s", "Bus BW", ColumnType::kByteRate, kIfAny}}),
          [&collectives](RowSink add) {
            const bool several_runs = HasSeveralRuns(collectives.rows());
            for (const v1::CollectiveRow& row : collectives.rows()) {
              AddCollective(row, several_runs, add);
            }
          }};
}

OutputTable MemoryTable(const v1::MemoryResponse& memory) {
  const auto rows = [&memory](RowSink add) {
    const bool several_runs = HasSeveralRuns(memory.devices());
    for (const v1::DeviceMemory& row : memory.devices()) {
      add({WorkerCellsAnd(row.worker(), several_runs,
                          {row.device(), row.peak_bytes(), row.peak().start_ns(),
                           Cell::If(row.has_peak_step(), row.peak_step()),
                           Cell::If(row.has_reserved_bytes(), row.reserved_bytes()),
                           Cell::If(row.has_growth_bytes_per_step(), row.growth_bytes_per_step()),
                           Cell::If(row.has_earlier_bytes(), row.earlier_bytes()),
                           SitesJson(row.holders(), "bytes"), row.source()}),
           &row.peak(), &row.worker()});
    }
  };
  return {WorkerColumnsAnd({{"device", "Device", ColumnType::kWord},
                            {"peak_bytes", "Peak", ColumnType::kBytes, kAlways, Bar::kPlain},
                            {"peak_ns", "At", ColumnType::kEventTime},
                            {"peak_step", "Step", ColumnType::kInteger, kIfAny},
                            {"reserved_bytes", "Reserved", ColumnType::kBytes, kIfAny, Bar::kPlain},
                            {"growth_bytes_per_step", "Growth/step", ColumnType::kBytes, kIfAny,
                             Bar::kBadIfPositive},
                            {"earlier_bytes"},
                            {"holders", "", ColumnType::kJson},
                            {"source"}}),
          rows};
}

OutputTable MemoryHolderTable(const v1::DeviceMemory& device) {
  const auto rows = [&device](RowSink add) {
    int64_t rest_bytes = device.peak_bytes() - device.earlier_bytes();
    const auto add_bytes = [&](int64_t bytes, Cell call, Cell line, const v1::Spot* spot) {
      if (bytes > 0) add({{bytes, ShareCell(bytes, device.peak_bytes()), call, line}, spot});
    };
    add_bytes(device.earlier_bytes(), "(before the trace began)", {}, nullptr);
    for (const v1::CallSite& site : device.holders()) {
      rest_bytes -= site.amount();
      add_bytes(site.amount(), CellUnlessEmpty(site.call()), CellUnlessEmpty(site.line()),
                &site.spot());
    }
    if (device.has_earlier_bytes()) add_bytes(rest_bytes, "(others)", {}, nullptr);
  };
  return {{{"", "At the peak", ColumnType::kBytes, kAlways, Bar::kPlain},
           {"", "Share", ColumnType::kShare},
           {"", "Allocated by", ColumnType::kText},
           {"", "In", ColumnType::kPath, kIfAny}},
          rows};
}

}  // namespace tracectl
