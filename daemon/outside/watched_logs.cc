#include "daemon/outside/watched_logs.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/outside/process_source.h"
#include "util/text/utf8.h"

namespace tracectl {

bool IsJobOutput(const SourceInfo& info) {
  return info.format == SourceFormat::kLog && info.state != SourceState::kSkipped &&
         info.reader != kProcessReader;
}

bool IsNamedAfterSlurmJob(absl::string_view file_name, absl::string_view job) {
  constexpr size_t kUnmistakableDigits = 5;  // A shorter number may be a rank or a year.
  if (job.empty()) return false;
  if (job.size() < kUnmistakableDigits && !absl::StrContains(file_name, "slurm")) return false;
  const auto is_digit = [&](size_t at) {
    return at < file_name.size() && absl::ascii_isdigit(file_name[at]);
  };
  for (size_t at = 0; (at = file_name.find(job, at)) != file_name.npos; ++at) {
    if ((at == 0 || !is_digit(at - 1)) && !is_digit(at + job.size())) return true;
  }
  return false;
}

std::optional<WatchedLogs::Log> WatchedLogs::LookUp(const SourceInfo& info) const {
  const std::shared_ptr<const Checkpoint> source = store_.Find(info.id);
  stored::ResumeState state;
  if (!source || !state.ParseFromString(source->resume_state) || state.parts().empty()) return {};
  const stored::Part& newest = *state.parts().rbegin();
  return Log{source->info.shared_key, source->info.run, ToValidUtf8(state.watch()), newest.path(),
             newest.inode()};
}

void WatchedLogs::Refresh() {
  // A file that a standing daemon read only once is history, however its job goes on.
  const bool is_private = store_.options().state_dir.empty();
  absl::flat_hash_set<std::string> watches;
  for (const WatchStatus& watch : ingester_.watches()) {
    if (is_private || !watch.once) watches.insert(watch.path);
  }

  absl::flat_hash_map<uint64_t, Log> known = std::exchange(logs_, {});
  const std::shared_ptr<const Snapshot> snapshot = store_.snapshot();
  for (const auto& source : snapshot->sources) {
    const SourceInfo& info = source->info;
    if (!IsJobOutput(info)) continue;
    Log& log = known[info.id];
    if (log.shared_key != info.shared_key || log.run != info.run || !watches.contains(log.watch)) {
      log = LookUp(info).value_or(Log());
    }
    if (watches.contains(log.watch)) logs_.emplace(info.id, std::move(log));
  }
  by_inode_.clear();
  for (const auto& [id, log] : logs_) by_inode_[log.inode].push_back(&log);
}

absl::flat_hash_set<std::string> WatchedLogs::runs() const {
  absl::flat_hash_set<std::string> runs;
  for (const auto& [id, log] : logs_) runs.insert(log.run);
  return runs;
}

std::optional<std::string> WatchedLogs::RunOfFile(const FileId& file) {
  const auto logs = by_inode_.find(file.inode);
  if (logs == by_inode_.end()) return std::nullopt;
  for (const Log* log : logs->second) {
    const auto read = [path = log->real_path] { return IdOfFile(path); };
    if (guard_.Read(log->real_path, read).value_or(std::nullopt) == file) return log->run;
  }
  return std::nullopt;
}

std::optional<std::string> WatchedLogs::RunOfSlurmJob(absl::string_view job) const {
  std::optional<std::string> first;
  for (const auto& [id, log] : logs_) {
    const absl::string_view path = log.real_path;
    if (!IsNamedAfterSlurmJob(path.substr(path.rfind('/') + 1), job)) continue;
    if (!first || log.run < *first) first = log.run;
  }
  return first;
}

}  // namespace tracectl
