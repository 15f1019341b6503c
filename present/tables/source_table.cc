#include "present/tables/source_table.h"

#include "absl/strings/str_cat.h"
#include "present/tables/json_members.h"
#include "present/words.h"
#include "util/text/ranks.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> SourceColumns() {
  return {{"path", "Path", ColumnType::kPath},
          {"run", "Run"},
          {"format"},
          {"reader", "Reader", ColumnType::kText, kIfAny},
          {"state"},
          {"", "State", ColumnType::kWord},
          {"clock"},
          {"first_ns"},
          {"last_ns"},
          {"bytes_read"},
          {"bytes_total", "Size", ColumnType::kBytes},
          {"", "Events", ColumnType::kCount},
          {"slices"},
          {"instants"},
          {"counter_samples"},
          {"flows"},
          {"", "Ranks", ColumnType::kText, kIfAny},
          {"ranks", "", ColumnType::kJson},
          {"hosts", "", ColumnType::kJson},
          {"diagnostics", "", ColumnType::kJson},
          {"message"}};
}

std::string DiagnosticsAsJson(const v1::Source& source) {
  const JsonMembers members(
      {{"name"}, {"severity"}, {"meaning"}, {"count"}, {"first_byte"}, {"first_line"}});
  std::vector<std::string> objects;
  for (const v1::Diagnostic& found : source.diagnostics()) {
    objects.push_back(
        members.Object({found.name(), WordFor(found.severity()), found.meaning(), found.count(),
                        found.first_byte(), Cell::If(found.first_line() > 0, found.first_line())}));
  }
  return JsonArray(objects);
}

std::string StateWithProgress(const v1::Source& source) {
  std::string state(WordFor(source.state()));
  if (source.state() != v1::Source::STATE_LOADING || source.bytes_total() == 0) return state;
  return absl::StrCat(state, " ", source.bytes_read() * 100 / source.bytes_total(), "%");
}

std::vector<Remark> RemarksOn(const v1::Source& source) {
  std::vector<Remark> remarks;
  const auto add = [&](absl::string_view kind, absl::string_view text, bool alarming = false) {
    remarks.push_back({absl::StrCat(kind, ": ", text), alarming});
  };
  if (!source.message().empty()) {
    add(WordFor(source.state()), source.message(), source.state() != v1::Source::STATE_SKIPPED);
  }
  if (source.clock() == v1::Source::CLOCK_ESTIMATED) add("note", "some times are estimated");
  if (source.clock() == v1::Source::CLOCK_RELATIVE) add("note", kRelativeClockRemark);
  for (const v1::Diagnostic& diagnostic : source.diagnostics()) {
    add(WordFor(diagnostic.severity()), DescribeDiagnostic(diagnostic),
        diagnostic.severity() == v1::Diagnostic::SEVERITY_SKIPPED);
  }
  return remarks;
}

void AddSource(const v1::Source& source, RowSink add) {
  v1::Spot spot;
  spot.set_start_ns(source.extent().first_ns());
  spot.set_dur_ns(static_cast<uint64_t>(source.extent().last_ns()) - source.extent().first_ns());
  add({.cells = {source.path(),
                 source.run(),
                 WordFor(source.format()),
                 source.reader(),
                 WordFor(source.state()),
                 StateWithProgress(source),
                 WordFor(source.clock()),
                 Cell::If(source.has_extent(), source.extent().first_ns()),
                 Cell::If(source.has_extent(), source.extent().last_ns()),
                 source.bytes_read(),
                 source.bytes_total(),
                 source.slices() + source.instants() + source.counter_samples(),
                 source.slices(),
                 source.instants(),
                 source.counter_samples(),
                 source.flows(),
                 FormatRanks(source.ranks()),
                 JsonArray(source.ranks()),
                 JsonArrayOfStrings(source.hosts()),
                 DiagnosticsAsJson(source),
                 source.message()},
       .spot = source.has_extent() ? &spot : nullptr,
       .alarming = source.state() == v1::Source::STATE_REFUSED,
       .remarks = RemarksOn(source)});
}

}  // namespace

OutputTable SourceTable(const v1::ListSourcesResponse& listed) {
  const auto rows = [&listed](RowSink add) {
    for (const v1::Source& source : listed.sources()) AddSource(source, add);
  };
  return {SourceColumns(), rows};
}

std::string DescribeDiagnostic(const v1::Diagnostic& diagnostic) {
  const std::string position = diagnostic.first_line() > 0
                                   ? absl::StrCat("line ", diagnostic.first_line())
                                   : absl::StrCat("byte ", diagnostic.first_byte());
  const std::string times =
      diagnostic.count() > 1 ? absl::StrCat(CountOf(diagnostic.count(), "time"), ", first ") : "";
  return absl::StrCat(diagnostic.meaning(), " (", times, "at ", position, ")");
}

}  // namespace tracectl
