#include "daemon/formats/log/writers/writer_table.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/log/log_limits.h"
#include "util/stable_hash.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// A writer goes by several names, as its lines carry different prefixes.
enum class WriterKey : uint8_t { kPid = 1, kLocalRank, kRank, kTask, kNode };

uint64_t PackKey(WriterKey kind, uint64_t scope, int32_t number) {
  return uint64_t{static_cast<uint8_t>(kind)} << 60 | (scope & 0xFFF'FFFF) << 32 |
         static_cast<uint32_t>(number);
}

uint64_t NodeKey(absl::string_view node) {
  return PackKey(WriterKey::kNode, 0, 0) | StableHash(node) >> 4;
}

bool HasOtherRank(const log_state::Writer& writer, const Author& author) {
  return author.rank >= 0 && writer.has_rank() && writer.rank() != author.rank;
}

std::string NameOfWriter(const Author& author) {
  if (!author.name.empty()) return ToValidUtf8(author.name);
  std::string node = ToValidUtf8(author.node);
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
  if (Disbelieves(author)) author.ForgetNode();
  // A node is a writer too, and its number scopes the local ranks.
  const Author bare_node = {.host = author.host == author.node ? author.host : "",
                            .node = author.node};
  if (!author.node.empty() && author != bare_node &&
      !writer_by_key_.contains(NodeKey(author.node)) && !Identify(bare_node)) {
    return std::nullopt;
  }
  if (author.rank_may_be_local && writer_by_key_.contains(LocalRankKey(author, author.rank))) {
    author.local_rank = std::exchange(author.rank, -1);
  }
  if (author.local_rank >= 0 && !author.by_rule) ReconsiderLoneRank(author);
  const bool task_is_no_rank =
      author.local_rank >= 0 || (author.rank >= 0 && author.rank != author.task);
  if (author.task >= 0 && task_is_no_rank && !state_.tasks_are_nodes()) LearnThatTasksAreNodes();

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
  return author.node_in_doubt && !writer_by_key_.contains(NodeKey(author.node));
}

uint64_t WriterTable::LocalRankKey(const Author& author, int32_t local_rank) const {
  constexpr uint64_t kAboveAnyTask = 1 << 20;
  const bool by_node = author.task < 0 && !author.node.empty();
  return PackKey(
      WriterKey::kLocalRank,
      by_node ? kAboveAnyTask + writer_by_key_.at(NodeKey(author.node)) : author.task + 1,
      local_rank);
}

// The first line that shows torchrun's prefix for what it is corrects the earlier reading of it.
void WriterTable::ReconsiderLoneRank(const Author& author) {
  const uint64_t rank_key = PackKey(WriterKey::kRank, 0, author.local_rank);
  const auto known = writer_by_key_.find(rank_key);
  if (known == writer_by_key_.end()) return;
  const uint32_t index = known->second;
  log_state::Writer& writer = *state_.mutable_writers(index);
  const uint64_t local_key = LocalRankKey(author, author.local_rank);
  if (!writer.rank_may_be_local() || !writer_by_key_.try_emplace(local_key, index).second) return;
  writer_by_key_.erase(rank_key);
  std::replace(writer.mutable_keys()->begin(), writer.mutable_keys()->end(), rank_key, local_key);
  writer.set_name(NameOfWriter(author));
  writer.clear_rank();
  writer.clear_rank_may_be_local();
}

WriterTable::Keys WriterTable::KeysOf(const Author& author) const {
  // Ray's groups of workers each count their ranks from 0, so only the pid tells them apart.
  if (author.pid >= 0) {
    const absl::string_view place = author.host.empty() ? author.node : author.host;
    return {PackKey(WriterKey::kPid, StableHash(place) + author.task, author.pid)};
  }
  Keys keys;
  if (author.local_rank >= 0) keys.push_back(LocalRankKey(author, author.local_rank));
  if (author.rank >= 0) keys.push_back(PackKey(WriterKey::kRank, 0, author.rank));
  if (author.task >= 0 && (keys.empty() || !state_.tasks_are_nodes())) {
    keys.push_back(PackKey(WriterKey::kTask, 0, author.task));
  }
  if (keys.empty() && !author.node.empty()) keys.push_back(NodeKey(author.node));
  return keys;
}

void WriterTable::Learn(uint32_t index, const Author& author) {
  log_state::Writer& writer = *state_.mutable_writers(index);
  bool changed = false;
  const bool rank_is_task = author.rank < 0;
  const bool tasks_are_ranks = !state_.tasks_are_nodes() && author.pid < 0;
  const int32_t rank = rank_is_task && tasks_are_ranks ? author.task : author.rank;
  if (rank >= 0 && (!writer.has_rank() || (writer.rank_is_task() && !rank_is_task))) {
    writer.set_rank(rank);
    writer.set_rank_is_task(rank_is_task);
    writer.set_rank_may_be_local(author.rank_may_be_local);
    changed = true;
  }
  if (author.local_rank >= 0 && !writer.has_local_rank()) {
    writer.set_local_rank(author.local_rank);
    changed = true;
  }
  if (!author.host.empty() && !writer.several_hosts() && writer.host() != author.host) {
    writer.set_several_hosts(!writer.host().empty());
    writer.set_host(writer.several_hosts() ? "" : std::string(author.host));
    changed = true;
  }
  if (changed) Publish(index);
}

void WriterTable::LearnThatTasksAreNodes() {
  state_.set_tasks_are_nodes(true);
  for (int index = 0; index < state_.writers_size(); ++index) {
    log_state::Writer& writer = *state_.mutable_writers(index);
    if (!writer.rank_is_task()) continue;
    writer.set_name(absl::StrCat("task ", writer.rank()));
    writer.clear_rank();
    writer.clear_rank_is_task();
    Publish(index);
  }
}

void WriterTable::TrustLabels() {
  if (state_.labels_are_real()) return;
  state_.set_labels_are_real(true);
  for (int index = 0; index < state_.writers_size(); ++index) Publish(index);
}

void WriterTable::Publish(uint32_t index) {
  const log_state::Writer& writer = state_.writers(index);
  const bool has_sure_rank =
      writer.has_rank() && (!writer.rank_is_task() || state_.labels_are_real());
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
                       .host = ToValidUtf8(writer.host()),
                       .sort_index = writer.has_rank() ? writer.rank() : writer.local_rank(),
                       .logged = true};
  if (writer.has_rank()) described.rank = writer.rank();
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
