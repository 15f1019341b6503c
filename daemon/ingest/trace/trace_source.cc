#include "daemon/ingest/trace/trace_source.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/log/part_matching.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "util/stable_hash.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr uint64_t kMaxSmallTraceBytes = 32 << 20;
// So a trace that is still being written takes at most a tenth of the time.
constexpr int kRestPerLoadTime = 10;
constexpr absl::Duration kRetryAfter = absl::Seconds(5);

// The length of the text, modulo 2^32 as gzip records it in its last bytes.
absl::StatusOr<uint32_t> ShortLength(const TextFile& file) {
  if (!file.gzipped() || file.stamp().size < 4) return file.stamp().size;
  ASSIGN_OR_RETURN(const OpenFile opened, file.Open());
  std::array<char, 4> bytes = {};
  RETURN_IF_ERROR(ReadAt(opened.fd.get(), file.stamp().size - 4, bytes).status());
  return std::bit_cast<uint32_t>(bytes);
}

// Of the start of the text, which holds times to the nanosecond.
absl::StatusOr<uint64_t> TextChecksum(const TextFile& file) {
  ASSIGN_OR_RETURN(const std::string text, file.Read(0, 64 << 10));
  return StableHash(text);
}

// Records what knows the file again once it has been moved, gzipped or unpacked.
absl::Status Identify(const TextFile& file, stored::ResumeState& state) {
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  ASSIGN_OR_RETURN(const uint32_t length, ShortLength(file));
  ASSIGN_OR_RETURN(const uint64_t checksum, TextChecksum(file));
  state.add_parts()->set_head(head.text);
  state.mutable_trace()->set_short_length(length);
  state.mutable_trace()->set_checksum(checksum);
  return absl::OkStatus();
}

// File times move in ticks. Once the tick of the last write is over, any further write will show.
void AwaitTick(const FileStamp& stamp) {
  const bool whole_seconds = stamp.modified_ns % 1'000'000'000 == 0;  // Lustre.
  const absl::Duration tick = absl::Milliseconds(whole_seconds ? 1010 : 11);
  absl::SleepFor(std::min(tick, absl::FromUnixNanos(stamp.modified_ns) + tick - absl::Now()));
}

}  // namespace

const TextFile& OriginalOf(std::span<const TextFile> files) {
  return *std::ranges::min_element(files, {}, [](const TextFile& file) {
    // gzip and gunzip give the copy the original's time only once it is whole.
    return std::pair(file.stamp().modified_ns, file.gzipped());
  });
}

TraceSource::TraceSource(ResumedSource resumed)
    : info_(std::move(resumed.update.info)), state_(std::move(resumed.state)) {}

absl::Status TraceSource::Update(Visit& visit, const TextFile& file) {
  if (refused_ == file.stamp()) return absl::OkStatus();
  const SourceHistory history = visit.context.store().History(id());
  ASSIGN_OR_RETURN(const bool same_content, SameContent(file));
  if (same_content && !history.damaged) {
    Remember(visit, file, {});
    return absl::OkStatus();
  }
  if (id() == 0) info_.id = visit.context.registry().NewId(visit.family.path);
  if (!visit.turn.urgent() && SteadyNow() < rests_until_) {
    visit.PollWithin(rests_until_ - SteadyNow());
    return absl::OkStatus();
  }
  Show(visit, file, SourceState::kLoading, 0);
  RETURN_IF_ERROR(visit.Check());
  const bool small = file.EstimatedLength() <= kMaxSmallTraceBytes;
  if (!visit.MayDo(small ? Workload::kSmallTrace : Workload::kLargeTrace)) return absl::OkStatus();

  if (!visit.once()) AwaitTick(file.stamp());
  const SteadyTime began = SteadyNow();
  absl::Status status = Load(visit, file, same_content);
  rests_until_ = SteadyNow() + kRestPerLoadTime * (SteadyNow() - began);
  if (status.ok() || absl::IsCancelled(status) || absl::IsAborted(status)) return status;
  Refuse(visit, file, status);
  return absl::OkStatus();
}

absl::StatusOr<bool> TraceSource::SameContent(const TextFile& file) const {
  if (state_.parts().empty()) return false;
  const stored::Part& part = state_.parts(0);
  if (Unchanged(file, part)) return true;
  if (file.gzipped() == state_.trace().gzipped() || info_.state != SourceState::kComplete) {
    return false;
  }
  ASSIGN_OR_RETURN(const uint32_t length, ShortLength(file));
  if (length != state_.trace().short_length()) return false;
  ASSIGN_OR_RETURN(const uint64_t checksum, TextChecksum(file));
  return checksum == state_.trace().checksum();
}

absl::Status TraceSource::Load(Visit& visit, const TextFile& file, bool same_content) {
  Store& store = visit.context.store();
  ASSIGN_OR_RETURN(const OpenFile opened, file.Open());
  stored::ResumeState state;
  RETURN_IF_ERROR(Identify(file, state));
  SteadyTime shown_at = SteadyNow();
  const TraceLoadOptions options{.file_name = file.name(),
                                 .role_names = visit.settings.rules().role_names(),
                                 .scratch_dir = store.scratch_dir(),
                                 .progress =
                                     [&](uint64_t bytes) {
                                       if (SteadyNow() - shown_at < absl::Milliseconds(50)) return;
                                       shown_at = SteadyNow();
                                       Show(visit, file, SourceState::kLoading, bytes);
                                     },
                                 .cancellation = visit.turn.cancellation};
  const std::unique_ptr<SegmentOutput> output = store.NewSegment();
  SegmentWriter writer(output->sink());
  ASSIGN_OR_RETURN(LoadedTrace trace, LoadTrace(opened.fd.get(), options, writer));
  ASSIGN_OR_RETURN(StoredSegment segment, output->Finish());

  state_ = std::move(state);
  refused_.reset();
  info_ = {.id = info_.id,
           .generation = info_.generation + (same_content ? 0 : 1),
           .format = SourceFormat::kTrace,
           .reader = std::move(trace.reader),
           .state = trace.state,
           .message = std::move(trace.message),
           .clock = trace.clock,
           .extent = trace.extent,
           .diagnostics = std::move(trace.diagnostics)};
  visit.Describe(file.name(), info_);
  Remember(visit, file,
           {.layout = visit.Locate(std::move(trace.layout), info_.path),
            .replace = true,
            .written = std::move(segment)});
  return absl::OkStatus();
}

// The events of an earlier version stay until a later one can be read.
void TraceSource::Refuse(Visit& visit, const TextFile& file, const absl::Status& cause) {
  if (absl::IsInvalidArgument(cause)) {
    refused_ = file.stamp();
  } else if (!visit.once()) {
    rests_until_ = std::max(rests_until_, SteadyNow() + kRetryAfter);
    visit.PollWithin(rests_until_ - SteadyNow());
  }
  Show(visit, file, SourceState::kRefused, file.stamp().size, ToValidUtf8(cause.message()));
}

// Shows a state that is not worth a checkpoint.
void TraceSource::Show(Visit& visit, const TextFile& file, SourceState state, uint64_t bytes_read,
                       std::string message) const {
  SourceInfo info = info_;
  visit.Describe(file.name(), info);
  info.format = SourceFormat::kTrace;
  info.state = state;
  info.message = std::move(message);
  info.modified_ns = file.stamp().modified_ns;
  info.bytes_total = std::max(file.stamp().size, bytes_read);
  info.bytes_read = bytes_read;
  visit.context.store().Update({.info = std::move(info)});
}

// Notes that the events are those of `file`.
void TraceSource::Remember(Visit& visit, const TextFile& file, SourceUpdate update) {
  const auto before = std::pair(info_, state_.SerializeAsString());
  stored::Part& part = *state_.mutable_parts(0);
  part.set_path(visit.RealPath(file.name()));
  part.set_inode(file.stamp().inode);
  part.set_size(file.stamp().size);
  part.set_modified_ns(file.stamp().modified_ns);
  state_.mutable_trace()->set_gzipped(file.gzipped());
  visit.Describe(state_);
  visit.Describe(file.name(), info_);
  info_.shared_key = visit.SharedKey(part);
  info_.modified_ns = file.stamp().modified_ns;
  info_.bytes_read = info_.bytes_total = file.stamp().size;

  update.info = info_;
  if (update.replace || before != std::pair(info_, state_.SerializeAsString())) {
    visit.context.registry().Checkpoint(std::move(update), state_);
  } else {
    visit.context.store().Update(std::move(update));
  }
}

void TraceSource::Leave(IngestContext& context) const {
  if (!state_.parts().empty()) {
    context.store().Update({.info = info_});
  } else if (id() != 0) {
    context.registry().Erase(id());
  }
}

}  // namespace tracectl
