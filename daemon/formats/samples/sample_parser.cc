#include "daemon/formats/samples/sample_parser.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/model/stored_diagnostics.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::string_view kSampleHeader = "tracectl-samples";
constexpr int64_t kNsPerMs = 1'000'000;
constexpr int64_t kMaxSampleTimeMs = SampleTimeline::kMaxSampleTimeNs / kNsPerMs;
constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();
constexpr char kCutMark[] = "\x18";  // The writer ends a line with it that it could not finish.

}  // namespace

// Takes a line's fields from the left. One that is missing or malformed clears ok().
class SampleParser::Fields {
 public:
  explicit Fields(absl::string_view line) : rest_(line) {}

  bool ok() const { return ok_; }
  bool empty() const { return !rest_.has_value(); }
  void Fail() { ok_ = false; }

  absl::string_view Text() {
    ok_ = ok_ && !empty();
    const absl::string_view rest = rest_.value_or("");
    const size_t tab = rest.find('\t');
    rest_ = tab == rest.npos ? std::nullopt : std::optional(rest.substr(tab + 1));
    return rest.substr(0, tab);
  }

  // Unset if the field is empty.
  std::optional<int64_t> OptionalNumber(int64_t max = std::numeric_limits<int64_t>::max(),
                                        int64_t min = 0) {
    const absl::string_view text = Text();
    if (text.empty()) return std::nullopt;
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end() && number >= min && number <= max) return number;
    Fail();
    return std::nullopt;
  }

  int64_t Number(int64_t max = std::numeric_limits<int64_t>::max(), int64_t min = 0) {
    const std::optional<int64_t> number = OptionalNumber(max, min);
    if (!number) Fail();
    return number.value_or(0);
  }

  BlockedOn Blocked() { return {.kernel_function = Text(), .action = Text(), .file = Text()}; }

 private:
  std::optional<absl::string_view> rest_;
  bool ok_ = true;
};

bool IsSampleFile(absl::string_view head) {
  return absl::StartsWith(head, absl::StrCat(kSampleHeader, "\t"));
}

const Layout& SampleParser::layout() const {
  if (std::exchange(version_of_layout_, layout_version()) != layout_version()) {
    layout_ = SampleTimeline::LayoutOf(state_.timeline());
  }
  return layout_;
}

std::string SampleParser::Save() const {
  sample_state::Parser more;
  SaveDiagnostics(diagnostics_, more.mutable_diagnostics());
  return state_.SerializeAsString() + more.SerializeAsString();  // Parsing merges the two.
}

absl::Status SampleParser::Restore(absl::string_view saved) {
  sample_state::Parser state;
  const auto is_known = [&](uint32_t id) { return std::cmp_less(id, state.frames_size()); };
  if (!state.ParseFromString(std::string(saved)) || !std::ranges::all_of(state.stack(), is_known)) {
    return absl::DataLossError("the saved state of a file of samples is damaged");
  }
  diagnostics_ = RestoreDiagnostics(state.diagnostics());
  state.clear_diagnostics();
  state_ = std::move(state);
  version_of_layout_.reset();
  return absl::OkStatus();
}

size_t SampleParser::Feed(absl::string_view bytes, LogSink& sink) {
  SampleTimeline timeline(state_.mutable_timeline(), &sink);
  for (absl::string_view rest = bytes;;) {
    absl::string_view line = rest.substr(0, rest.find('\n'));
    const bool has_end = line.size() < rest.size();
    const bool is_long = line.size() > kMaxLineBytes;
    if (!has_end && !is_long) return bytes.size() - rest.size();
    const size_t size = line.size() + (has_end ? 1 : 0);

    if (!state_.in_long_line()) {
      state_.set_lines(state_.lines() + 1);
      absl::ConsumeSuffix(&line, "\r");
      const bool is_damaged = is_long || absl::EndsWith(line, kCutMark);
      if (const auto* fault =
              is_damaged ? &kDamagedSample : ReadLine(ToValidUtf8(line), timeline)) {
        diagnostics_.Add(*fault, {.byte = state_.bytes(), .line = state_.lines()});
      }
    }
    state_.set_in_long_line(!has_end);
    state_.set_bytes(state_.bytes() + size);
    rest.remove_prefix(size);
  }
}

const DiagnosticKind* SampleParser::ReadLine(absl::string_view line, SampleTimeline& timeline) {
  Fields fields(line);
  const absl::string_view kind = fields.Text();
  if (kind == kSampleHeader) return ReadHeader(fields);
  if (!state_.has_origin_ms()) return &kUnknownSample;
  if (kind == "process") return ReadProcess(fields, timeline);
  if (kind == "frame") return ReadFrame(fields);
  return ReadTimed(kind, fields, timeline);
}

const DiagnosticKind* SampleParser::ReadHeader(Fields& fields) {
  state_.clear_origin_ms();
  state_.clear_frames();
  state_.clear_stack();
  if (fields.Text() != "1") return &kUnknownSample;
  const int64_t origin_ms = fields.Number(kMaxSampleTimeMs);
  if (!fields.ok()) return &kDamagedSample;
  state_.set_origin_ms(origin_ms);
  return nullptr;
}

const DiagnosticKind* SampleParser::ReadProcess(Fields& fields, SampleTimeline& timeline) {
  sample_state::Identity identity;
  identity.set_host(std::string(fields.Text()));
  identity.set_pid(absl::StrCat(fields.Number()));
  if (const auto rank = fields.OptionalNumber(kMaxInt32))
    identity.set_rank(static_cast<int32_t>(*rank));
  if (const auto size = fields.OptionalNumber(kMaxInt32))
    identity.set_world_size(static_cast<int32_t>(*size));
  if (const auto rank = fields.OptionalNumber(kMaxInt32))
    identity.set_local_rank(static_cast<int32_t>(*rank));
  identity.set_name(std::string(fields.Text()));
  if (!fields.ok()) return &kDamagedSample;

  const sample_state::Timeline& known = state_.timeline();
  if (known.has_identity() &&
      (known.identity().host() != identity.host() || known.identity().pid() != identity.pid())) {
    state_.clear_origin_ms();
    return &kSampleOfOtherProcess;
  }
  timeline.Identify(std::max(state_.origin_ms() * kNsPerMs, known.usage().time_ns()), identity);
  return nullptr;
}

const DiagnosticKind* SampleParser::ReadFrame(Fields& fields) {
  // A few may have been lost to damage. Their places are kept, for the stacks that name them.
  constexpr int kMaxLostFrames = 16;
  const int known = state_.frames_size();
  const int64_t id = fields.Number(std::min(known + kMaxLostFrames, kMaxFrames - 1), known);
  const absl::string_view file = fields.Text();
  const int64_t line = fields.Number(kMaxInt32);
  const absl::string_view function = fields.Text();
  const absl::string_view calls = fields.Text();
  if (!fields.ok()) return &kDamagedSample;
  while (state_.frames_size() < id) state_.add_frames()->set_label("(unknown)");
  *state_.add_frames() =
      DescribeFrame(file, static_cast<uint32_t>(line), function, calls, role_names_);
  return nullptr;
}

const DiagnosticKind* SampleParser::ReadTimed(absl::string_view kind, Fields& fields,
                                              SampleTimeline& timeline) {
  const int64_t origin_ms = state_.origin_ms();
  const int64_t time_ns =
      (origin_ms + fields.Number(kMaxSampleTimeMs - origin_ms, -origin_ms)) * kNsPerMs;
  if (kind == "stack") {
    const auto kept = state_.stack().begin() + fields.Number(state_.stack_size());
    std::vector<uint32_t> ids;
    ids.reserve(kMaxDepth);
    ids.assign(state_.stack().begin(), kept);
    ReadFrameIds(fields, ids);
    if (!fields.ok()) return &kDamagedSample;
    state_.mutable_stack()->Assign(ids.begin(), ids.end());
    timeline.SetStack(time_ns, FramesOf(ids));
  } else if (kind == "step") {
    const int64_t step = fields.Number();
    if (fields.ok()) timeline.BeginStep(time_ns, step);
  } else if (kind == "usage") {
    sample_state::Usage usage;
    usage.set_time_ns(time_ns);
    usage.set_state(std::string(fields.Text()));
    usage.set_cpu_ms(fields.Number());
    usage.set_resident_bytes(fields.Number());
    if (const auto bytes = fields.OptionalNumber()) usage.set_read_bytes(*bytes);
    if (const auto bytes = fields.OptionalNumber()) usage.set_written_bytes(*bytes);
    if (fields.ok()) timeline.AddUsage(usage);
  } else if (kind == "available") {
    const int64_t bytes = fields.Number();
    if (fields.ok()) timeline.AddAvailableMemory(time_ns, bytes);
  } else if (kind == "silent" || kind == "heard") {
    if (fields.ok()) timeline.SetSilent(time_ns, kind == "silent");
  } else if (kind == "blocked") {
    const BlockedOn blocked = fields.Blocked();
    if (fields.ok()) timeline.SetBlocked(time_ns, blocked);
  } else if (kind == "thread") {
    const absl::string_view name = fields.Text();
    std::vector<uint32_t> ids;
    ReadFrameIds(fields, ids);
    if (fields.ok()) timeline.AddThread(time_ns, name, FramesOf(ids));
  } else if (kind == "child") {
    const int64_t pid = fields.Number();
    const absl::string_view name = fields.Text();
    const absl::string_view state = fields.Text();
    const BlockedOn blocked = fields.Blocked();
    if (fields.ok()) timeline.AddChild(time_ns, pid, name, state, blocked);
  } else if (kind == "end") {
    const absl::string_view how = fields.Text();
    const absl::string_view exception = fields.Text();
    if (fields.ok()) timeline.End(time_ns, how, exception);
  } else if (fields.ok()) {
    return &kUnknownSample;
  }
  return fields.ok() ? nullptr : &kDamagedSample;
}

void SampleParser::ReadFrameIds(Fields& fields, std::vector<uint32_t>& ids) const {
  while (fields.ok() && !fields.empty()) {
    ids.push_back(static_cast<uint32_t>(fields.Number(state_.frames_size() - 1)));
    if (ids.size() > kMaxDepth) fields.Fail();
  }
}

std::vector<const sample_state::Frame*> SampleParser::FramesOf(
    const std::vector<uint32_t>& ids) const {
  std::vector<const sample_state::Frame*> frames(ids.size());
  std::ranges::transform(ids, frames.begin(),
                         [this](uint32_t id) { return &state_.frames(static_cast<int>(id)); });
  return frames;
}

}  // namespace tracectl
