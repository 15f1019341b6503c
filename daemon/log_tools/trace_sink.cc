#include "daemon/log_tools/trace_sink.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "daemon/ingest/files/file_names.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// Tracks with a name for a tid are numbered from here, above any real thread's.
constexpr int64_t kFirstNamedTid = 1 << 23;

std::optional<int64_t> AsInteger(absl::string_view text) {
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? std::optional(number) : std::nullopt;
}

}  // namespace

TraceSink::TraceSink(const CompiledRules& rules) : counts_from_epoch_(!rules.reads_stamps) {
  for (const Rule& rule : rules.rules) {
    if (const auto pid = AsInteger(rule.pid.plain_text())) configured_pids_.insert(*pid);
  }
}

void TraceSink::BeginLog(const Layout* layout) {
  layout_ = layout;
  pids_.clear();
  threads_.clear();
  heads_.clear();
}

void TraceSink::EndLog(absl::string_view path) {
  const std::string file = std::filesystem::path(std::string(path)).filename();
  for (size_t index = 0; index < pids_.size(); ++index) {
    if (!pids_[index]) continue;
    Process process = layout_->processes[index];
    if (process.rank) process.name = absl::StrCat("rank ", *process.rank);
    if (process.name.empty() && !AsInteger(process.pid)) process.name = process.pid;
    process.name = process.name.empty() ? file : absl::StrCat(file, ": ", process.name);
    process.logged = true;
    process.origin = ToValidUtf8(path);
    process.sort_index = process.rank.value_or(*pids_[index]);
    if (!process.rank && !process.local_rank) process.rank = HintsFromPath(path).rank;
    writer_->NameProcess(*pids_[index], process);
  }
  for (size_t index = 0; index < threads_.size(); ++index) {
    const Track& track = layout_->tracks[index];
    if (threads_[index] && track.kind != EventKind::kCounter && !track.name.empty()) {
      writer_->NameThread(*threads_[index], track);
    }
  }
}

void TraceSink::Add(const Event& event) {
  ++events_;
  ChromeTraceWriter& writer = Writer(event.start_ns);
  const ChromeTraceWriter::Thread thread = ThreadOf(event.track);
  if (event.kind != EventKind::kSlice) return writer.Add(thread, event);
  writer.AddSlice(HeadOf(event, thread), event.start_ns, event.dur_ns, event.args);
}

const std::string& TraceSink::HeadOf(const Event& slice, ChromeTraceWriter::Thread thread) {
  Head& head = heads_[slice.track];
  const Label label = {slice.name, slice.category, slice.role};
  if (head.text.empty() || label != Label{head.name, head.category, head.role}) {
    head = {std::string(slice.name), std::string(slice.category), slice.role,
            ChromeTraceWriter::SliceHead(thread, label)};
  }
  return head.text;
}

void TraceSink::TakeText(std::string* json) {
  json->clear();
  if (writer_) json->swap(writer_->text());
}

// The base lies a day early, so that events out of order keep a positive time.
ChromeTraceWriter& TraceSink::Writer(int64_t first_time_ns) {
  if (writer_) return *writer_;
  const int64_t base_ns = std::max<int64_t>(0, first_time_ns / kDayNs - 1) * kDayNs;
  return writer_.emplace(counts_from_epoch_ ? 0 : base_ns);
}

ChromeTraceWriter::Thread TraceSink::ThreadOf(uint32_t index) {
  if (index < threads_.size() && threads_[index]) return *threads_[index];
  threads_.resize(layout_->tracks.size());
  heads_.resize(layout_->tracks.size());
  pids_.resize(layout_->processes.size());
  const Track& track = layout_->tracks[index];
  std::optional<int64_t>& pid = pids_[track.process];
  if (!pid) pid = ChoosePid(layout_->processes[track.process]);
  threads_[index] = {*pid, AsInteger(track.tid).value_or(kFirstNamedTid + index)};
  return *threads_[index];
}

int64_t TraceSink::ChoosePid(const Process& process) {
  const std::optional<int64_t> wanted = AsInteger(process.pid);
  if (wanted && used_pids_.insert(*wanted).second) return *wanted;
  while (configured_pids_.contains(next_free_pid_) || !used_pids_.insert(next_free_pid_).second) {
    ++next_free_pid_;
  }
  return next_free_pid_;
}

}  // namespace tracectl
