#include "daemon/formats/log/writers/writer_table.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/stable_hash.h"

namespace tracectl {
namespace {

// A writer goes by several names, as its lines carry different prefixes.
enum class WriterKey : uint8_t { kPid = 1, kLocalRank, kRank, kLabel };

// A launcher's report is believed for no more workers than this.
constexpr int32_t kMaxWorkersOnHost = 1024;

uint64_t PackKey(WriterKey kind, uint64_t scope, int32_t number) {
  return scope + (uint64_t{static_cast<uint8_t>(kind)} << 32 | static_cast<uint32_t>(number));
}

// Stands for the task or node within which local ranks and pids count, or is 0.
uint64_t LabelOf(const Author& author) {
  if (author.task >= 0) return (static_cast<uint64_t>(author.task) + 1) << 40;
  return author.node.empty() ? 0 : StableHash(author.node);
}

// NCCL prints "gpu07" where torchrun prints "gpu07.cluster".
bool IsSameHost(absl::string_view a, absl::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return absl::ConsumePrefix(&b, a) && (b.empty() || b.front() == '.');
}

bool HasOtherRank(const log_state::Writer& writer, const Author& author) {
  return author.rank >= 0 && writer.has_rank() && writer.rank() != author.rank;
}

std::string NameOfWriter(const Author& author) {
  if (!author.name.empty()) return std::string(author.name);
  std::string node(author.node);
  if (author.local_rank < 0) return node;
  const std::string place = author.task < 0 ? node : absl::StrCat("task ", author.task);
  return absl::StrCat(place, place.empty() ? "" : ", ", "local rank ", author.local_rank);
}

}  // namespace

WriterTable::WriterTable() { state_.add_writers(); }

std::optional<WriterTable> WriterTable::Restore(log_state::Writers state) {
  WriterTable table;
  table.state_ = std::move(state);
  const auto& writers = table.state_.writers();
  if (writers.empty()) return std::nullopt;
  for (int index = 0; index < writers.size(); ++index) {
    for (const uint64_t key : writers[index].keys()) table.writer_by_key_[key] = index;
    if (const uint64_t label = writers[index].label())
      table.writers_by_label_[label].push_back(index);
    for (const uint32_t process : writers[index].processes()) {
      if (std::cmp_greater_equal(process, table.state_.processes_size())) return std::nullopt;
    }
  }
  for (const log_state::Process& process : table.state_.processes()) {
    if (std::cmp_greater_equal(process.writer(), writers.size())) return std::nullopt;
    table.process_by_pid_[{process.writer(), process.pid()}] = table.layout_.processes.size();
    table.layout_.processes.push_back(table.DescribeProcess(process));
  }
  for (const log_state::Track& track : table.state_.tracks()) {
    if (track.process() >= table.layout_.processes.size()) return std::nullopt;
    table.IndexTrack(track);
  }
  return table;
}

std::optional<uint32_t> WriterTable::Identify(Author author) {
  if (Disbelieves(author)) author.node = {};
  if (author.rank_may_be_local &&
      writer_by_key_.contains(PackKey(WriterKey::kLocalRank, LabelOf(author), author.rank))) {
    author.local_rank = std::exchange(author.rank, -1);
  }
  if (author.local_rank >= 0 && !author.by_rule) ReconsiderLoneRank(author);
  const bool task_is_no_rank =
      author.local_rank >= 0 || (author.rank >= 0 && author.rank != author.task);
  if (author.task >= 0 && task_is_no_rank && !state_.tasks_are_nodes()) {
    state_.set_tasks_are_nodes(true);
    PublishAll();
  }

  const Keys keys = KeysOf(author);
  std::optional<uint32_t> index = keys.empty() ? std::optional(kAnyone) : std::nullopt;
  for (const uint64_t key : keys) {
    const auto known = writer_by_key_.find(key);
    // Two nodes that share a file both have a local rank 0.
    if (known == writer_by_key_.end() || HasOtherRank(state_.writers(known->second), author)) {
      continue;
    }
    index = known->second;
    break;
  }
  if (!index) {
    if (std::cmp_greater_equal(state_.writers_size(), kMaxLogTracks)) return std::nullopt;
    index = state_.writers_size();
    log_state::Writer& writer = *state_.add_writers();
    writer.set_name(NameOfWriter(author));
    if (author.pid >= 0) writer.set_pid(absl::StrCat(author.pid));
  }
  for (const uint64_t key : keys) {
    if (writer_by_key_.try_emplace(key, *index).second)
      state_.mutable_writers(*index)->add_keys(key);
  }
  Learn(*index, author);
  return index;
}

bool WriterTable::Disbelieves(const Author& author) const {
  return author.node_in_doubt && !writers_by_label_.contains(StableHash(author.node));
}

// The first line that shows torchrun's prefix for what it is corrects the earlier reading of it.
void WriterTable::ReconsiderLoneRank(const Author& author) {
  const uint64_t rank_key = PackKey(WriterKey::kRank, 0, author.local_rank);
  const auto known = writer_by_key_.find(rank_key);
  if (known == writer_by_key_.end()) return;
  const uint32_t index = known->second;
  log_state::Writer& writer = *state_.mutable_writers(index);
  const uint64_t local_key = PackKey(WriterKey::kLocalRank, LabelOf(author), author.local_rank);
  if (!writer.rank_may_be_local() || !writer_by_key_.try_emplace(local_key, index).second) return;
  writer_by_key_.erase(rank_key);
  std::replace(writer.mutable_keys()->begin(), writer.mutable_keys()->end(), rank_key, local_key);
  writer.set_name(NameOfWriter(author));
  writer.clear_rank();
  writer.clear_rank_may_be_local();
}

WriterTable::Keys WriterTable::KeysOf(const Author& author) const {
  const uint64_t label = LabelOf(author);
  // Ray's groups of workers each count their ranks from 0, so only the pid tells them apart.
  if (author.pid >= 0)
    return {PackKey(WriterKey::kPid, label + StableHash(author.host), author.pid)};
  Keys keys;
  if (author.local_rank >= 0)
    keys.push_back(PackKey(WriterKey::kLocalRank, label, author.local_rank));
  if (author.rank >= 0) keys.push_back(PackKey(WriterKey::kRank, 0, author.rank));
  const bool task_is_rank = author.task >= 0 && !state_.tasks_are_nodes();
  if (label != 0 && (keys.empty() || task_is_rank)) {
    keys.push_back(PackKey(WriterKey::kLabel, label, 0));
  }
  // A prefix of the user's own may give nothing but a host.
  if (keys.empty() && !author.by_rule && !author.host.empty()) {
    keys.push_back(PackKey(WriterKey::kLabel, StableHash(author.host), 0));
  }
  return keys;
}

void WriterTable::Learn(uint32_t index, const Author& author) {
  log_state::Writer& writer = *state_.mutable_writers(index);
  bool changed = false;
  if (author.rank >= 0 && !writer.has_rank()) {
    writer.set_rank(author.rank);
    writer.set_rank_may_be_local(author.rank_may_be_local);
    changed = true;
  }
  if (author.local_rank >= 0 && !writer.has_local_rank()) {
    writer.set_local_rank(author.local_rank);
    changed = true;
  }
  if (writer.label() == 0 && LabelOf(author) != 0) {
    writer.set_label(LabelOf(author));
    if (author.task >= 0 && author.pid < 0) writer.set_task(author.task);
    writers_by_label_[writer.label()].push_back(index);
    changed = true;
  }
  if (changed) Publish(index);
  // Writers under one label have one host, but for Ray's actors, whose lines a driver passes on.
  if (!SetHost(index, author.host) || writer.label() == 0 || author.pid >= 0) return;
  for (const uint32_t neighbour : writers_by_label_[writer.label()]) {
    if (state_.writers(neighbour).pid().empty()) SetHost(neighbour, author.host);
  }
}

bool WriterTable::SetHost(uint32_t index, absl::string_view host) {
  log_state::Writer& writer = *state_.mutable_writers(index);
  if (host.empty() || writer.several_hosts() || IsSameHost(writer.host(), host)) return false;
  writer.set_several_hosts(!writer.host().empty());
  writer.set_host(writer.several_hosts() ? "" : std::string(host));
  Publish(index);
  return true;
}

void WriterTable::LearnOfLaunch(const Author& worker, int32_t workers) {
  if (worker.local_rank < 0 || worker.rank < worker.local_rank) return;
  const int32_t first_rank = worker.rank - worker.local_rank;
  workers = std::min(std::max(workers, worker.local_rank + 1), kMaxWorkersOnHost);
  for (int32_t local_rank = 0; local_rank < workers; ++local_rank) {
    const auto known = writer_by_key_.find(PackKey(WriterKey::kRank, 0, first_rank + local_rank));
    if (known == writer_by_key_.end()) continue;
    Learn(known->second, {.local_rank = local_rank, .host = worker.host});
  }
  // With no label, a local rank may be another node's.
  const auto neighbours = writers_by_label_.find(LabelOf(worker));
  if (neighbours == writers_by_label_.end() || neighbours->second.size() > kMaxWorkersOnHost)
    return;
  for (const uint32_t index : neighbours->second) {
    const log_state::Writer& writer = state_.writers(index);
    if (writer.has_local_rank()) Learn(index, {.rank = first_rank + writer.local_rank()});
  }
}

void WriterTable::TrustLabels() {
  if (state_.labels_are_real()) return;
  state_.set_labels_are_real(true);
  PublishAll();
}

std::optional<int32_t> WriterTable::RankOf(uint32_t index) const {
  const log_state::Writer& writer = state_.writers(index);
  if (writer.has_rank()) return writer.rank();
  if (writer.has_task() && !state_.tasks_are_nodes()) return writer.task();
  return std::nullopt;
}

void WriterTable::PublishAll() {
  for (int index = 0; index < state_.writers_size(); ++index) Publish(index);
}

void WriterTable::Publish(uint32_t index) {
  const log_state::Writer& writer = state_.writers(index);
  const bool has_sure_rank = writer.has_rank() || (RankOf(index) && state_.labels_are_real());
  if (has_sure_rank && writer.processes().empty()) FindProcess(index, "");
  for (const uint32_t process : writer.processes()) {
    layout_.processes[process] = DescribeProcess(state_.processes(process));
    state_.set_layout_version(layout_version() + 1);
  }
}

log_state::Memory* WriterTable::MemoryOf(uint32_t writer, uint32_t file) {
  auto& memories = *state_.mutable_writers(writer)->mutable_memories();
  while (std::cmp_less_equal(memories.size(), file)) memories.Add();
  return memories.Mutable(file);
}

std::optional<uint32_t> WriterTable::FindTrack(uint32_t writer, absl::string_view pid,
                                               EventKind kind, absl::string_view key,
                                               absl::string_view title) {
  const auto known = track_by_key_.find(TrackKey(writer, pid, kind, key));
  if (known != track_by_key_.end()) return known->second;
  if (layout_.tracks.size() >= kMaxLogTracks) return std::nullopt;

  log_state::Track& track = *state_.add_tracks();
  track.set_process(FindProcess(writer, pid));
  track.set_kind(static_cast<uint32_t>(kind));
  track.set_key(std::string(key));
  track.set_title(std::string(title));
  IndexTrack(track);
  state_.set_layout_version(layout_version() + 1);
  return layout_.tracks.size() - 1;
}

uint32_t WriterTable::FindProcess(uint32_t writer, absl::string_view pid) {
  const auto [entry, is_new] =
      process_by_pid_.try_emplace({writer, std::string(pid)}, layout_.processes.size());
  if (is_new) {
    log_state::Process& process = *state_.add_processes();
    process.set_writer(writer);
    process.set_pid(std::string(pid));
    state_.mutable_writers(writer)->add_processes(entry->second);
    layout_.processes.push_back(DescribeProcess(process));
  }
  return entry->second;
}

Process WriterTable::DescribeProcess(const log_state::Process& process) const {
  const log_state::Writer& writer = state_.writers(process.writer());
  Process described = {.pid = process.pid().empty() ? writer.pid() : process.pid(),
                       .name = writer.name(),
                       .host = writer.host(),
                       .rank = RankOf(process.writer()),
                       .logged = true};
  described.sort_index = described.rank.value_or(writer.local_rank());
  if (writer.has_task() && !described.rank && !writer.has_local_rank()) {
    described.name = absl::StrCat("task ", writer.task());
  }
  if (writer.has_local_rank()) described.local_rank = writer.local_rank();
  return described;
}

void WriterTable::IndexTrack(const log_state::Track& saved) {
  const log_state::Process& process = state_.processes(saved.process());
  Track track = {.process = saved.process(), .kind = static_cast<EventKind>(saved.kind())};
  const bool is_number =
      track.kind != EventKind::kCounter && absl::SimpleAtoi(saved.key(), &track.sort_index);
  if (track.kind != EventKind::kCounter) track.tid = saved.key();
  track.name = is_number ? saved.title() : saved.key();
  if (!is_number) track.sort_index = static_cast<int64_t>(layout_.tracks.size());
  track_by_key_[TrackKey(process.writer(), process.pid(), track.kind, saved.key())] =
      layout_.tracks.size();
  layout_.tracks.push_back(std::move(track));
}

const std::string& WriterTable::TrackKey(uint32_t writer, absl::string_view pid, EventKind kind,
                                         absl::string_view key) {
  const uint32_t head[] = {writer, static_cast<uint32_t>(pid.size() << 8 | static_cast<int>(kind))};
  key_buffer_.assign(reinterpret_cast<const char*>(head), sizeof head);
  return key_buffer_.append(pid.data(), pid.size()).append(key.data(), key.size());
}

}  // namespace tracectl
