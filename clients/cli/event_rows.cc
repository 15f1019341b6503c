#include "clients/cli/event_rows.h"

#include <algorithm>
#include <array>

#include "present/words.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// A row is an event's times, its label, its track, and then the rest.

std::vector<OutputColumn> TimeColumns() {
  return {{"start_ns", "Start", ColumnType::kEventTime},
          {"dur_ns", "", ColumnType::kDuration},
          {"", "Duration", ColumnType::kDuration, kIfAny},
          {"value", "Value", ColumnType::kNumber, kIfAny}};
}

std::array<Cell, 4> TimeCells(const EventView& event) {
  const bool open = event.dur_ns < 0;
  return {event.start_ns, Cell::If(!open, event.dur_ns),
          Cell::If(event.track.kind() == v1::EVENT_KIND_SLICE, open ? Cell("open") : event.dur_ns),
          Cell::If(event.track.kind() == v1::EVENT_KIND_COUNTER, event.value)};
}

std::vector<OutputColumn> LabelColumns() {
  return {{"name", "Name", ColumnType::kName}, {"cat", ""}};
}

std::array<Cell, 2> LabelCells(const v1::Label& label) { return {label.name(), label.category()}; }

std::vector<OutputColumn> TrackColumns() {
  return {{"kind", ""},    {"run", ""},
          {"host", ""},    {"rank", "Rank", ColumnType::kInteger, kIfAny},
          {"process", ""}, {"track", "Track"},
          {"device", ""},  {"source", ""}};
}

std::array<Cell, 8> TrackCells(const v1::Track& track) {
  return {WordFor(track.kind()),
          track.run(),
          track.host(),
          Cell::If(track.has_rank(), track.rank()),
          track.process(),
          track.name(),
          WordFor(track.device()),
          track.source()};
}

std::vector<OutputColumn> LastColumns() {
  return {{"id", "ID", ColumnType::kWord}, {"args", "Args", ColumnType::kJson, kIfAny}, {"role"}};
}

std::array<Cell, 3> LastCells(const EventView& event) {
  return {event.id, event.args, CellUnlessEmpty(event.label.role())};
}

// Each of `parts` as JSON members, with a comma after them.
template <typename Parts, typename CellsOf>
std::vector<std::string> EncodeEach(const Parts& parts, const JsonMembers& members,
                                    CellsOf cells_of) {
  std::vector<std::string> encoded;
  encoded.reserve(parts.size());
  for (const auto& part : parts) {
    members.Append(cells_of(part), &encoded.emplace_back());
    encoded.back().push_back(',');
  }
  return encoded;
}

}  // namespace

absl::Status CheckBatch(const v1::EventBatch& batch) {
  const int events = batch.ids_size();
  const auto index_into = [&](const auto& indexes, uint32_t size) {
    return indexes.size() == events &&
           std::ranges::all_of(indexes, [&](uint32_t index) { return index < size; });
  };
  if (index_into(batch.track_indexes(), batch.tracks_size()) &&
      index_into(batch.label_indexes(), batch.labels_size()) && batch.starts_ns_size() == events &&
      batch.durs_ns_size() == events && batch.values_size() == events &&
      (batch.args().empty() || batch.args_size() == events)) {
    return absl::OkStatus();
  }
  return absl::DataLossError("the daemon sent malformed events; compare its version with ours");
}

EventView EventAt(const v1::EventBatch& batch, int index) {
  return {.id = batch.ids(index),
          .label = batch.labels(batch.label_indexes(index)),
          .track = batch.tracks(batch.track_indexes(index)),
          .start_ns = batch.starts_ns(index),
          .dur_ns = batch.durs_ns(index),
          .value = batch.values(index),
          .args = batch.args().empty() ? Cell() : batch.args(index)};
}

std::vector<OutputColumn> EventColumns() {
  std::vector<OutputColumn> columns;
  for (const auto& part : {TimeColumns(), LabelColumns(), TrackColumns(), LastColumns()}) {
    columns.insert(columns.end(), part.begin(), part.end());
  }
  return columns;
}

void AppendEventCells(const EventView& event, std::vector<Cell>* row) {
  const auto append = [row](const auto& cells) {
    row->insert(row->end(), cells.begin(), cells.end());
  };
  append(TimeCells(event));
  append(LabelCells(event.label));
  append(TrackCells(event.track));
  append(LastCells(event));
}

EventJsonlWriter::EventJsonlWriter(int fd)
    : time_members_(TimeColumns()),
      label_members_(LabelColumns()),
      track_members_(TrackColumns()),
      last_members_(LastColumns()),
      out_(fd) {}

absl::Status EventJsonlWriter::Write(const v1::EventBatch& batch) {
  const std::vector<std::string> labels = EncodeEach(batch.labels(), label_members_, LabelCells);
  const std::vector<std::string> tracks = EncodeEach(batch.tracks(), track_members_, TrackCells);
  std::string& out = out_.text();
  for (int i = 0; i < batch.ids_size(); ++i) {
    const EventView event = EventAt(batch, i);
    out.push_back('{');
    time_members_.Append(TimeCells(event), &out);
    out.push_back(',');
    out.append(labels[batch.label_indexes(i)]).append(tracks[batch.track_indexes(i)]);
    last_members_.Append(LastCells(event), &out);
    out.append("}\n");
    RETURN_IF_ERROR(out_.FlushIfFull());
  }
  return out_.Flush();
}

}  // namespace tracectl
