#include "daemon/store/catalog/records.h"

#include <optional>

#include "daemon/model/stored_diagnostics.h"

namespace tracectl {

stored::Info ToRecord(const SourceInfo& info) {
  stored::Info record;
  record.set_generation(info.generation);
  record.set_run(info.run);
  record.set_path(info.path);
  record.set_format(static_cast<uint32_t>(info.format));
  record.set_reader(info.reader);
  record.set_state(static_cast<uint32_t>(info.state));
  record.set_message(info.message);
  record.set_named(info.named);
  record.set_shared_key(info.shared_key);
  record.set_clock(static_cast<uint32_t>(info.clock));
  record.set_first_ns(info.extent.first_ns);
  record.set_last_ns(info.extent.last_ns);
  record.set_modified_ns(info.modified_ns);
  record.set_arrived_ns(info.arrived_ns);
  record.set_bytes_read(info.bytes_read);
  record.set_bytes_total(info.bytes_total);
  SaveDiagnostics(info.diagnostics, record.mutable_diagnostics());
  return record;
}

SourceInfo FromRecord(uint64_t id, const stored::Info& record) {
  return {.id = id,
          .generation = record.generation(),
          .run = record.run(),
          .path = record.path(),
          .format = static_cast<SourceFormat>(record.format()),
          .reader = record.reader(),
          .state = static_cast<SourceState>(record.state()),
          .message = record.message(),
          .named = record.named(),
          .shared_key = record.shared_key(),
          .clock = static_cast<Clock>(record.clock()),
          .extent = {record.first_ns(), record.last_ns()},
          .modified_ns = record.modified_ns(),
          .arrived_ns = record.arrived_ns(),
          .bytes_read = record.bytes_read(),
          .bytes_total = record.bytes_total(),
          .diagnostics = RestoreDiagnostics(record.diagnostics())};
}

stored::Layout ToRecord(const Layout& layout) {
  stored::Layout record;
  for (const Process& process : layout.processes) {
    stored::Process& out = *record.add_processes();
    out.set_pid(process.pid);
    out.set_name(process.name);
    out.set_host(process.host);
    if (process.rank) out.set_rank(*process.rank);
    if (process.local_rank) out.set_local_rank(*process.local_rank);
    out.set_sort_index(process.sort_index);
    out.set_logged(process.logged);
    out.set_origin(process.origin);
  }
  for (const Track& track : layout.tracks) {
    stored::Track& out = *record.add_tracks();
    out.set_process(track.process);
    out.set_kind(static_cast<uint32_t>(track.kind));
    out.set_device(static_cast<uint32_t>(track.device));
    out.set_async(track.async);
    out.set_tid(track.tid);
    out.set_name(track.name);
    out.set_sort_index(track.sort_index);
  }
  return record;
}

Layout FromRecord(const stored::Layout& record) {
  Layout layout;
  for (const stored::Process& process : record.processes()) {
    layout.processes.push_back(
        {.pid = process.pid(),
         .name = process.name(),
         .host = process.host(),
         .rank = process.has_rank() ? std::optional(process.rank()) : std::nullopt,
         .local_rank =
             process.has_local_rank() ? std::optional(process.local_rank()) : std::nullopt,
         .sort_index = process.sort_index(),
         .logged = process.logged(),
         .origin = process.origin()});
  }
  for (const stored::Track& track : record.tracks()) {
    layout.tracks.push_back({.process = track.process(),
                             .kind = static_cast<EventKind>(track.kind()),
                             .device = static_cast<Device>(track.device()),
                             .async = track.async(),
                             .tid = track.tid(),
                             .name = track.name(),
                             .sort_index = track.sort_index()});
  }
  return layout;
}

}  // namespace tracectl
