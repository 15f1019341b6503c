#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log_sink.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/formats/samples/sample_state.pb.h"
#include "daemon/formats/samples/sample_timeline.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

inline constexpr DiagnosticKind kDamagedSample = {
    "damaged_sample", Severity::kSkipped,
    "a line of samples is cut or damaged, as after a full disk"};
inline constexpr DiagnosticKind kUnknownSample = {
    "unknown_sample", Severity::kSkipped,
    "a line of samples is of a later version, or lacks its header; upgrade tracectld"};
inline constexpr DiagnosticKind kSampleOfOtherProcess = {
    "other_process", Severity::kSkipped,
    "the samples of another process follow; give each its own file, as the probe does"};

// Whether a file that starts with `head` holds samples.
bool IsSampleFile(absl::string_view head);

// Reads the probe's files, which docs/sample-format.md describes. The result does not depend on how
// the bytes are cut into pieces. Not thread-safe.
class SampleParser {
 public:
  static constexpr size_t kMaxLineBytes = 16 << 10;
  static constexpr size_t kMaxDepth = 256;
  static constexpr int kMaxFrames = 1 << 18;  // After one header.

  // `role_names` must outlive it.
  explicit SampleParser(const RoleNames* role_names) : role_names_(*role_names) {}

  // Reads the whole lines of `bytes`, and returns how many bytes it is done with. The rest must
  // begin the next call.
  size_t Feed(absl::string_view bytes, LogSink& sink);

  // It holds an event's track by the time that the sink gets the event.
  const Layout& layout() const;
  // Rises whenever layout() changes.
  uint64_t layout_version() const { return SampleTimeline::LayoutVersionOf(state_.timeline()); }
  const Diagnostics& diagnostics() const { return diagnostics_; }

  std::string Save() const;
  absl::Status Restore(absl::string_view saved);

 private:
  class Fields;

  // These return what is wrong with the line, or null.
  const DiagnosticKind* ReadLine(absl::string_view line, SampleTimeline& timeline);
  const DiagnosticKind* ReadHeader(Fields& fields);
  const DiagnosticKind* ReadProcess(Fields& fields, SampleTimeline& timeline);
  const DiagnosticKind* ReadFrame(Fields& fields);
  const DiagnosticKind* ReadTimed(absl::string_view kind, Fields& fields, SampleTimeline& timeline);
  // Appends the frames whose ids are the rest of the line.
  void ReadFrameIds(Fields& fields, std::vector<uint32_t>& ids) const;
  std::vector<const sample_state::Frame*> FramesOf(const std::vector<uint32_t>& ids) const;

  const RoleNames& role_names_;
  sample_state::Parser state_;  // But for its diagnostics.
  Diagnostics diagnostics_;
  mutable Layout layout_;
  mutable std::optional<uint64_t> version_of_layout_;
};

}  // namespace tracectl
