#include "daemon/ingest/sources/trace_source.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/formats/importers.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/rotation/fingerprint.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "util/stable_hash.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr uint64_t kMaxSmallTraceBytes = 32 << 20;
// So a trace that is still being written takes at most a tenth of the time.
constexpr int kRestPerLoadTime = 10;
constexpr absl::Duration kRetryAfter = absl::Seconds(5);

// The length of the text, modulo 2^32 as gzip records it in its last bytes.
absl::StatusOr<uint32_t> ShortLength(const InputFile& file) {
  if (!file.gzipped() || file.stamp().size < 4) return file.stamp().size;
  ASSIGN_OR_RETURN(const OpenFile opened, file.Open());
  std::array<char, 4> bytes = {};
  RETURN_IF_ERROR(ReadAt(opened.fd.get(), file.stamp().size - 4, bytes).status());
  return std::bit_cast<uint32_t>(bytes);
}

// Records what knows the file again once it has been moved, copied, gzipped or unpacked.
absl::StatusOr<stored::ResumeState> Identify(const InputFile& file) {
  ASSIGN_OR_RETURN(const uint32_t length, ShortLength(file));
  // The start of the text holds times to the nanosecond.
  ASSIGN_OR_RETURN(const std::string start, file.Read(0, 64 << 10));
  stored::ResumeState state;
  state.add_parts()->set_path(file.path());
  state.mutable_trace()->set_short_length(length);
  state.mutable_trace()->set_checksum(StableHash(start));
  return state;
}

// OK if the two have the same text, and FailedPrecondition if not.
absl::Status CompareWhole(const InputFile& a, const InputFile& b,
                          const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const OpenFile a_file, a.Open());
  ASSIGN_OR_RETURN(const OpenFile b_file, b.Open());
  ASSIGN_OR_RETURN(FileReader a_reader, FileReader::Open(a_file.fd.get()));
  ASSIGN_OR_RETURN(FileReader b_reader, FileReader::Open(b_file.fd.get()));
  std::string a_text(256 << 10, '\0');
  std::string b_text = a_text;
  for (size_t size = a_text.size(); size == a_text.size();) {
    RETURN_IF_ERROR(cancellation.Check());
    ASSIGN_OR_RETURN(size, a_reader.Read(a_text));
    ASSIGN_OR_RETURN(const size_t b_size, b_reader.Read(b_text));
    if (a_text.compare(0, size, b_text, 0, b_size) != 0) {
      return absl::FailedPreconditionError("they differ");
    }
  }
  return absl::OkStatus();
}

std::string CopyOf(absl::string_view shown_path) {
  return absl::StrCat("it is a copy of ", shown_path, ", whose events count once");
}

std::string AbridgementOf(absl::string_view name) {
  return absl::StrCat("it repeats events of ", ToValidUtf8(name),
                      " beside it, which has them all; they count once");
}

// The files that are there now.
std::vector<SourceRegistry::FirstReader> FindAbridgements(const FamilyKey& family) {
  std::vector<SourceRegistry::FirstReader> found;
  for (const FamilyKey& key : SourceRegistry::Abridgements(family)) {
    for (const std::string& path : {key.path, key.path + ".gz"}) {
      if (StampOf(path).ok()) found.push_back({.family = key, .real_path = path});
    }
  }
  return found;
}

// File times move in ticks. Once the tick of the last write is over, any further write will show.
void AwaitTick(const FileStamp& stamp) {
  const bool whole_seconds = stamp.modified_ns % 1'000'000'000 == 0;  // Lustre.
  const absl::Duration tick = absl::Milliseconds(whole_seconds ? 1010 : 11);
  absl::SleepFor(std::min(tick, absl::FromUnixNanos(stamp.modified_ns) + tick - absl::Now()));
}

}  // namespace

TraceSource::TraceSource(SourceRegistry* registry, std::string path)
    : registry_(registry), path_(std::move(path)), info_{.id = registry->NewId(path_)} {}

TraceSource::TraceSource(SourceRegistry* registry, ResumedSource resumed)
    : registry_(registry),
      path_(resumed.state.parts(0).path()),
      info_(std::move(resumed.info)),
      shown_(info_),
      state_(std::move(resumed.state)) {}

std::optional<uint64_t> TraceSource::inode() const {
  return state_.parts().empty() ? std::nullopt : std::optional(state_.parts(0).inode());
}

bool TraceSource::HasContentOf(const InputFile& file) const {
  if (state_.parts().empty()) return false;
  if (Unchanged(file, state_.parts(0))) return true;
  const stored::TraceState& trace = state_.trace();
  if (file.gzipped() == trace.gzipped() || info_.state != SourceState::kComplete) return false;
  const absl::StatusOr<stored::ResumeState> found = Identify(file);
  return found.ok() && found->trace().short_length() == trace.short_length() &&
         found->trace().checksum() == trace.checksum();
}

// What was dropped does not come back for new roles.
bool TraceSource::HasRolesOf(const ReadRequest& request) const {
  return state_.trace().roles() == request.reader.role_names().TraceFingerprint() ||
         registry_->store().History(id()).trimmed;
}

bool TraceSource::HasMovedTo(const InputFile& file) const {
  return HasContentOf(file) && (path_ == file.path() || !IsInPlace(state_.parts(0)));
}

void TraceSource::MoveTo(const ReadRequest& request, const InputFile& file) {
  path_ = file.path();
  Remember(request, file, {});
}

absl::Status TraceSource::Update(const ReadRequest& request, TaskRun& run, const InputFile& file,
                                 Displacer displace) {
  if (const std::optional<std::string> unabridged = registry_->FindUnabridged(request.family)) {
    if (!state_.parts().empty()) Skip(AbridgementOf(*unabridged));
    Show(request, file, SourceState::kSkipped, 0, AbridgementOf(*unabridged));
    return absl::OkStatus();
  }
  if (passed_over_ == file.stamp()) {
    if (original_ == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(stored::ResumeState state, Identify(file));
    request.Describe(state);
    const auto first = registry_->FindLookalike(shown_, state);
    if (first && first->id == original_) return absl::OkStatus();
  }
  if (HasContentOf(file) && HasRolesOf(request) && !registry_->store().History(id()).damaged) {
    Remember(request, file, {});
    return absl::OkStatus();
  }
  if (!run.awaited() && SteadyNow() < rests_until_) {
    run.PollWithin(rests_until_ - SteadyNow());
    return absl::OkStatus();
  }
  passed_over_.reset();
  Show(request, file, SourceState::kLoading, 0);
  RETURN_IF_ERROR(registry_->CheckWritable(run.cancellation));
  const bool small = file.EstimatedLength() <= kMaxSmallTraceBytes;
  if (!run.MayDo(small ? Workload::kSmallTrace : Workload::kLargeTrace)) return absl::OkStatus();

  if (!request.once()) AwaitTick(file.stamp());
  const SteadyTime began = SteadyNow();
  absl::Status status = Load(request, run, file, displace);
  rests_until_ = SteadyNow() + kRestPerLoadTime * (SteadyNow() - began);
  if (status.ok() || absl::IsCancelled(status) || absl::IsAborted(status)) return status;

  // The events of an earlier version stay until a later one can be read.
  if (absl::IsInvalidArgument(status)) {
    passed_over_ = file.stamp();
  } else if (!request.once()) {
    rests_until_ = std::max(rests_until_, SteadyNow() + kRetryAfter);
    run.PollWithin(rests_until_ - SteadyNow());
  }
  Show(request, file, SourceState::kRefused, file.stamp().size, ToValidUtf8(status.message()));
  return absl::OkStatus();
}

absl::StatusOr<std::optional<SourceRegistry::FirstReader>> TraceSource::FindOriginal(
    const ReadRequest& request, const TaskRun& run, const InputFile& file,
    const stored::ResumeState& state, Displacer displace) {
  for (uint64_t displaced = 0;;) {
    auto first = registry_->FindLookalike(shown_, state, displaced);
    if (!first) return std::nullopt;
    const std::string head = file.Read(0, kRecognitionBytes).value_or("");
    if (ImporterOf(head, file.name()).ranks_may_agree) return std::nullopt;
    // If its file is gone, its events are still there, and the hashes must do.
    const absl::StatusOr<InputFile> other = InputFile::At(first->real_path);
    absl::Status same = other.ok() ? CompareWhole(file, *other, run.cancellation) : other.status();
    if (absl::IsCancelled(same) || absl::IsAborted(same)) return same;
    if (!same.ok() && !absl::IsNotFound(same)) return std::nullopt;
    // Two commands on the same files must agree on ids, whichever each happened to find first.
    const auto order = [](const std::string& path) { return std::pair(path.size(), path); };
    if (!request.once() || order(first->real_path) <= order(path_)) return first;
    RETURN_IF_ERROR(displace(*first, CopyOf(shown_.path)));
    displaced = first->id;
  }
}

void TraceSource::Skip(std::string reason) {
  registry_->Erase(id());
  state_.Clear();
  info_ = {.id = registry_->NewId(path_)};
  registry_->store().Update({.info = {.id = id(),
                                      .run = shown_.run,
                                      .path = shown_.path,
                                      .state = SourceState::kSkipped,
                                      .message = std::move(reason),
                                      .modified_ns = shown_.modified_ns,
                                      .bytes_total = shown_.bytes_total}});
  shown_.id = id();
}

absl::Status TraceSource::Load(const ReadRequest& request, TaskRun& run, const InputFile& file,
                               Displacer displace) {
  const bool same_events = HasContentOf(file) && HasRolesOf(request);
  ASSIGN_OR_RETURN(const OpenFile opened, file.Open());
  ASSIGN_OR_RETURN(stored::ResumeState state, Identify(file));
  request.Describe(state);
  ASSIGN_OR_RETURN(const auto original, FindOriginal(request, run, file, state, displace));
  original_ = original ? original->id : 0;
  if (original) {
    Skip(CopyOf(original->shown_path));
    passed_over_ = file.stamp();
    return absl::OkStatus();
  }

  Store& store = registry_->store();
  SteadyTime shown_at = SteadyNow();
  const auto show_progress = [&](uint64_t bytes) {
    if (SteadyNow() - shown_at < absl::Milliseconds(50)) return;
    shown_at = SteadyNow();
    Show(request, file, SourceState::kLoading, bytes);
  };
  const TraceLoadOptions options{.file_name = std::string(file.name()),
                                 .role_names = request.reader.role_names(),
                                 .scratch_dir = store.scratch_dir(),
                                 .progress = show_progress,
                                 .cancellation = run.cancellation};
  const std::unique_ptr<SegmentOutput> output = store.NewSegment();
  SegmentWriter writer(output->sink());
  ASSIGN_OR_RETURN(LoadedTrace trace, LoadTrace(opened.fd.get(), options, writer));
  const std::vector<SourceRegistry::FirstReader> abridgements = FindAbridgements(request.family);
  if (trace.state == SourceState::kPartial && !abridgements.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(trace.message, "; until it is whole, ",
                                                   SplitPath(abridgements[0].real_path).second,
                                                   " beside it is the one to read"));
  }
  ASSIGN_OR_RETURN(StoredSegment segment, output->Finish());

  state_ = std::move(state);
  state_.mutable_trace()->set_roles(options.role_names.TraceFingerprint());
  info_ = {.id = info_.id,
           .generation = info_.generation + (same_events ? 0 : 1),
           .format = SourceFormat::kTrace,
           .reader = std::move(trace.reader),
           .state = trace.state,
           .message = std::move(trace.message),
           .clock = trace.clock,
           .extent = trace.extent,
           .diagnostics = std::move(trace.diagnostics)};
  Remember(request, file,
           {.layout = WithPathHints(std::move(trace.layout), shown_.path),
            .replace = true,
            .written = std::move(segment)});
  // An abridgement that is found from now on skips itself.
  for (const SourceRegistry::FirstReader& earlier : FindAbridgements(request.family)) {
    RETURN_IF_ERROR(displace(earlier, AbridgementOf(SplitPath(request.family.path).second)));
  }
  return absl::OkStatus();
}

// Shows a state that is not worth a checkpoint.
void TraceSource::Show(const ReadRequest& request, const InputFile& file, SourceState state,
                       uint64_t bytes_read, std::string message) {
  shown_ = info_;
  request.Describe(file.path(), shown_);
  shown_.format = SourceFormat::kTrace;
  shown_.state = state;
  shown_.message = std::move(message);
  shown_.modified_ns = file.stamp().modified_ns;
  shown_.bytes_total = std::max(file.stamp().size, bytes_read);
  shown_.bytes_read = bytes_read;
  registry_->store().Update({.info = shown_});
}

// Notes that the events are those of `file`.
void TraceSource::Remember(const ReadRequest& request, const InputFile& file, SourceUpdate update) {
  const auto before = std::pair(info_, state_.SerializeAsString());
  stored::Part& part = *state_.mutable_parts(0);
  part.set_path(file.path());
  part.set_inode(file.stamp().inode);
  NoteReadToEnd(file.stamp(), part);
  state_.mutable_trace()->set_gzipped(file.gzipped());
  request.Describe(state_);
  request.Describe(file.path(), info_);
  info_.shared_key = request.SharedKey(part.inode(), state_.trace().checksum());
  info_.modified_ns = file.stamp().modified_ns;
  info_.bytes_read = info_.bytes_total = file.stamp().size;

  update.info = info_;
  if (update.replace || before != std::pair(info_, state_.SerializeAsString())) {
    registry_->FindLookalike(info_, state_);
    registry_->Checkpoint(std::move(update), state_);
  } else {
    registry_->store().Update(std::move(update));
  }
}

void TraceSource::Leave() const {
  state_.parts().empty() ? registry_->Erase(id()) : registry_->store().Update({.info = info_});
}

}  // namespace tracectl
