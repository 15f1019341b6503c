#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/nsight/nvtx_domains.h"
#include "daemon/formats/nsight/session.h"
#include "daemon/formats/nsight/sqlite_reader.h"
#include "daemon/formats/nsight/string_table.h"
#include "daemon/formats/syntax/args_writer.h"
#include "daemon/formats/trace/trace_builder.h"

namespace tracectl {

// Turns rows of an export's tables into events, named and categorised as Kineto would.
// Not thread-safe.
class RowTranslator {
 public:
  struct Table {
    SqliteColumns columns;
    void (RowTranslator::*add)(SqliteRow row);
    absl::string_view category;
  };

  // All tables that hold events.
  static std::span<const Table> Tables();

  RowTranslator(SqliteReader& reader, const NsightSession& session, NvtxDomains& domains,
                TraceEvents& events)
      : reader_(reader),
        session_(session),
        domains_(domains),
        events_(events),
        strings_(reader, session.moved_strings()) {}

  // The events get offsets that count up from `first_offset`.
  void Translate(const Table& table, RowIds ids, uint64_t first_offset);

  Participants& participants() { return participants_; }

 private:
  using MpiCall = std::pair<int64_t, int64_t>;  // Its start and its thread.

  void AddKernel(SqliteRow row);
  void AddCopy(SqliteRow row);
  void AddMemset(SqliteRow row);
  void AddGraph(SqliteRow row);
  void AddCudaCall(SqliteRow row);
  void AddCall(SqliteRow row);
  void AddMpiCall(SqliteRow row);
  void AddNvtxEvent(SqliteRow row);
  void AddMetric(SqliteRow row);

  void AddGpuWork(SqliteRow row, absl::string_view name);
  void AddSlice(SqliteRow row);
  void AddLaunchPoint(int64_t pid, int64_t correlation, FlowPart part);
  void PlaceOnThread(int64_t global_tid);
  absl::string_view NvtxText(SqliteRow row, int text_column);
  absl::string_view NvtxCategory(int64_t pid, int64_t domain);

  // Nothing if the column is null.
  void AddArg(absl::string_view key, SqliteRow row, int column);
  void AddDimensions(absl::string_view key, SqliteRow row, int first_column);

  SqliteReader& reader_;
  const NsightSession& session_;
  NvtxDomains& domains_;
  TraceEvents& events_;
  StringTable strings_;
  Participants participants_;
  std::optional<MpiCall> mpi_call_;  // Of the row before.

  // The event of the current row, and the text that it borrows.
  ImportedEvent event_;
  ArgsWriter args_;
  std::string name_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, std::string> categories_;  // By pid and domain.
  // The ids last written as text, as most rows share them with the row before.
  std::optional<int64_t> thread_;
  std::string thread_pid_;
  std::string thread_tid_;
  std::optional<GpuStream> stream_;
  std::string stream_pid_;
  std::string stream_tid_;
};

}  // namespace tracectl
