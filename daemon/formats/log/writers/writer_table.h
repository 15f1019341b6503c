#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/log_state.pb.h"
#include "daemon/formats/log/writers/launcher_prefix.h"
#include "daemon/model/track.h"

namespace tracectl {

// Tells apart the processes that write to one log, pieces together their ranks and hosts from
// whichever lines say them, and keeps the Layout. What gives nothing has met kMaxLogTracks.
class WriterTable {
 public:
  // Stands for lines that do not say who wrote them, and for the log as a whole.
  static constexpr uint32_t kAnyone = 0;

  WriterTable();
  // Gives nothing if `state` contradicts itself.
  static std::optional<WriterTable> Restore(log_state::Writers state);
  const log_state::Writers& state() const { return state_; }

  // Finds or adds the writer. One whose rank is known joins the layout even if it has no events,
  // since a silent rank is the first suspect in a hang.
  std::optional<uint32_t> Identify(Author author);
  // Whether what looks like its node's label has been seen on no line that proves it to be one.
  bool Disbelieves(const Author& author) const;
  // A task's number is its rank, unless a line has shown that each task is a node.
  std::optional<int32_t> RankOf(uint32_t index) const;
  // `worker` was started by a launcher with at least this many workers, which are consecutive ranks
  // on its host. Tells those of them that have written so far.
  void LearnOfLaunch(const Author& worker, int32_t workers);
  // A rule matched a line with srun's label, so such labels are no mere numbered lists.
  void TrustLabels();

  // Stays valid as writers are added.
  log_state::Memory* MemoryOf(uint32_t writer, uint32_t file);

  // Finds or adds a track. `pid` is empty for the writer's own process.
  std::optional<uint32_t> FindTrack(uint32_t writer, absl::string_view pid, EventKind kind,
                                    absl::string_view key, absl::string_view title);

  const Layout& layout() const { return layout_; }
  uint64_t layout_version() const { return state_.layout_version(); }

 private:
  using Keys = absl::InlinedVector<uint64_t, 3>;

  void ReconsiderLoneRank(const Author& author);
  Keys KeysOf(const Author& author) const;
  void Learn(uint32_t index, const Author& author);
  bool SetHost(uint32_t index, absl::string_view host);  // Whether that was news.
  void PublishAll();
  void Publish(uint32_t index);
  uint32_t FindProcess(uint32_t writer, absl::string_view pid);
  Process DescribeProcess(const log_state::Process& process) const;
  void IndexTrack(const log_state::Track& saved);
  const std::string& TrackKey(uint32_t writer, absl::string_view pid, EventKind kind,
                              absl::string_view key);

  log_state::Writers state_;
  Layout layout_;
  absl::flat_hash_map<uint64_t, uint32_t> writer_by_key_;
  absl::flat_hash_map<uint64_t, std::vector<uint32_t>> writers_by_label_;
  absl::flat_hash_map<std::pair<uint32_t, std::string>, uint32_t> process_by_pid_;
  absl::flat_hash_map<std::string, uint32_t> track_by_key_;
  std::string key_buffer_;
};

}  // namespace tracectl
