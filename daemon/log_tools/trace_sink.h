#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_trace_writer.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log_sink.h"
#include "daemon/model/track.h"

namespace tracectl {

// Writes the events of several logs as one Chrome trace. It takes no open slices. A
// process keeps the pid that its rule or line gives it, unless an earlier one has taken that.
class TraceSink : public LogSink {
 public:
  explicit TraceSink(const CompiledRules& rules);

  // `layout` is the log's, which grows as it is read. It must last until EndLog.
  void BeginLog(const Layout* layout);
  // Names the log's processes, whose ranks are known only now.
  void EndLog(absl::string_view path);
  void Finish() { Writer(0).Finish(); }

  void Add(const Event& event) override;
  void Close(const Event& slice) override { Add(slice); }
  void Abandon(const EventKey& /*slice*/) override {}

  // Swaps the text since the last call into `json`.
  void TakeText(std::string* json);
  uint64_t events() const { return events_; }

 private:
  // The start of the JSON of a track's last slice. Most tracks have only one name.
  struct Head {
    std::string name;
    std::string category;
    Role role = Role::kNone;
    std::string text;
  };

  const std::string& HeadOf(const Event& slice, ChromeTraceWriter::Thread thread);
  ChromeTraceWriter& Writer(int64_t first_time_ns);
  ChromeTraceWriter::Thread ThreadOf(uint32_t index);
  int64_t ChoosePid(const Process& process);

  // perf.py's users expect `ts` to count from the epoch.
  const bool counts_from_epoch_;
  std::optional<ChromeTraceWriter> writer_;
  uint64_t events_ = 0;
  absl::flat_hash_set<int64_t> configured_pids_;
  absl::flat_hash_set<int64_t> used_pids_;
  int64_t next_free_pid_ = 0;

  // Of the current log, by process and by track.
  const Layout* layout_ = nullptr;
  std::vector<std::optional<int64_t>> pids_;
  std::vector<std::optional<ChromeTraceWriter::Thread>> threads_;
  std::vector<Head> heads_;
};

}  // namespace tracectl
