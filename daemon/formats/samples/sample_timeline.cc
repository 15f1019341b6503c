#include "daemon/formats/samples/sample_timeline.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/syntax/args_writer.h"
#include "util/text/utf8.h"

namespace tracectl {

// Checkpoints store these numbers.
enum class SampleTimeline::Topic : uint8_t {
  kSteps,
  kActivity,
  kStack,
  kBlocked,
  kState,
  kNotes,
  kCpu,
  kResident,
  kAvailable,
  kRead,
  kWritten,
};

namespace {

using Topic = SampleTimeline::Topic;

constexpr std::pair<absl::string_view, EventKind> kTopics[] = {
    {"steps", EventKind::kSlice},
    {"activity", EventKind::kSlice},
    {"main thread", EventKind::kSlice},
    {"blocked on", EventKind::kSlice},
    {"process state", EventKind::kSlice},
    {"process", EventKind::kInstant},
    {"cpu_cores", EventKind::kCounter},
    {"resident_bytes", EventKind::kCounter},
    {"available_bytes", EventKind::kCounter},
    {"read_bytes_per_s", EventKind::kCounter},
    {"written_bytes_per_s", EventKind::kCounter},
};

constexpr char kSampleCategory[] = "sample";
constexpr size_t kMaxLabelPartBytes = 200;

absl::string_view StateName(absl::string_view state) {
  if (state == "R") return "running";
  if (state == "S") return "sleeping";
  if (state == "D") return "in uninterruptible sleep";
  if (state == "T") return "stopped";
  if (state == "t") return "stopped by a debugger";
  return state;
}

void AddUnlessEmpty(absl::string_view key, absl::string_view text, ArgsWriter& args) {
  if (!text.empty()) args.Key(key).String(text);
}

void AddBlockedOn(const BlockedOn& blocked, ArgsWriter& args) {
  AddUnlessEmpty("kernel_function", blocked.kernel_function, args);
  AddUnlessEmpty("action", blocked.action, args);
  AddUnlessEmpty("file", blocked.file, args);
}

// Only the innermost frame can wait: the others have called something that does not. And a pause
// is one even while it reads data.
Role ActivityOf(SampleTimeline::Stack stack) {
  const auto has = [](SampleTimeline::Stack frames, Role role) {
    return std::ranges::count(frames, static_cast<uint32_t>(role), &sample_state::Frame::role) > 0;
  };
  if (!stack.empty() && has(stack.last(1), Role::kWait)) return Role::kWaiting;
  if (has(stack, Role::kPause)) return Role::kPausing;
  return has(stack, Role::kInput) ? Role::kLoading : Role::kRunning;
}

// As in a traceback. Each nested import adds six frames, which would make a chart 150 lanes deep.
std::vector<const sample_state::Frame*> WithoutImportMachinery(SampleTimeline::Stack stack) {
  std::vector<const sample_state::Frame*> shown;
  shown.reserve(stack.size());
  for (const sample_state::Frame* const& frame : stack) {
    if (!frame->file().starts_with("<frozen importlib.") || &frame == &stack.back()) {
      shown.push_back(frame);
    }
  }
  return shown;
}

}  // namespace

sample_state::Frame DescribeFrame(absl::string_view file, uint32_t line, absl::string_view function,
                                  absl::string_view calls, const RoleNames& role_names) {
  const absl::string_view base = Utf8Prefix(file.substr(file.rfind('/') + 1), kMaxLabelPartBytes);
  sample_state::Frame frame;
  frame.set_label(absl::StrCat(file.empty() ? "" : absl::StrCat(base, ":", line, " "),
                               Utf8Prefix(function, kMaxLabelPartBytes)));
  frame.set_file(std::string(file));
  frame.set_role(static_cast<uint32_t>(
      role_names.Of({.sampled = true, .category = file, .name = function, .calls = calls})));
  return frame;
}

Layout SampleTimeline::LayoutOf(const sample_state::Timeline& state) {
  const sample_state::Identity& identity = state.identity();
  Process process = {.pid = identity.pid(), .name = identity.name(), .host = identity.host()};
  if (identity.has_rank()) process.rank = identity.rank();
  if (identity.has_local_rank()) process.local_rank = identity.local_rank();
  Layout layout = {.processes = {process}};
  for (const sample_state::Track& track : state.tracks()) {
    const auto [name, kind] = kTopics[track.topic() % std::size(kTopics)];
    layout.tracks.push_back({.kind = kind,
                             .tid = kind == EventKind::kCounter ? "" : std::string(name),
                             .name = std::string(name),
                             .sort_index = track.topic()});
  }
  return layout;
}

void SampleTimeline::Identify(int64_t time_ns, const sample_state::Identity& identity) {
  const bool joins = identity.world_size() != state_.identity().world_size();
  *state_.mutable_identity() = identity;
  state_.set_identities(state_.identities() + 1);
  if (!joins) return;
  ArgsWriter args;
  args.Key("world_size").Whole(identity.world_size());
  Add(Topic::kNotes, time_ns, {.name = "joined", .args = args.Finish(), .role = Role::kJoined});
}

void SampleTimeline::SetStack(int64_t time_ns, Stack whole) {
  const std::vector<const sample_state::Frame*> shown = WithoutImportMachinery(whole);
  const Stack stack = shown;
  const int track = TrackOf(Topic::kStack);
  const auto& open = state_.tracks(track).open();
  const auto is_same = [](const sample_state::Slice& slice, const sample_state::Frame* frame) {
    return slice.name() == frame->label() && slice.category() == frame->file();
  };
  const auto [left, entered] =
      std::mismatch(open.begin(), open.end(), stack.begin(), stack.end(), is_same);
  if (left == open.end() && entered == stack.end()) return;

  time_ns = NextChange(track, time_ns);
  CloseDownTo(track, time_ns, static_cast<int>(left - open.begin()));
  for (const sample_state::Frame* frame : Stack(entered, stack.end())) {
    Open(track, time_ns, {.name = frame->label(), .category = frame->file(), .role = Role::kFrame});
  }
  CloseAll(Topic::kBlocked, time_ns);
  state_.set_activity(static_cast<uint32_t>(ActivityOf(stack)));
  ShowActivity(time_ns);
}

void SampleTimeline::ForgetStack(int64_t time_ns) {
  CloseAll(Topic::kStack, time_ns);
  CloseAll(Topic::kActivity, time_ns);
}

void SampleTimeline::ClearBlocked(int64_t time_ns) { CloseAll(Topic::kBlocked, time_ns); }

void SampleTimeline::SetBlocked(int64_t time_ns, const BlockedOn& blocked) {
  const std::string name = blocked.file.empty() ? std::string(blocked.kernel_function)
                                                : absl::StrCat(blocked.action, " ", blocked.file);
  ArgsWriter args;
  AddBlockedOn(blocked, args);
  Replace(Topic::kBlocked, time_ns, {.name = name, .args = args.Finish(), .role = Role::kBlocked});
}

void SampleTimeline::SetSilent(int64_t time_ns, bool silent) {
  state_.set_silent(silent);
  ShowActivity(time_ns);
}

void SampleTimeline::ShowActivity(int64_t time_ns) {
  Role role = state_.silent() ? Role::kSilent : static_cast<Role>(state_.activity());
  if (role == Role::kNone) role = Role::kRunning;
  Replace(Topic::kActivity, time_ns, {.name = RoleName(role), .role = role});
}

void SampleTimeline::BeginStep(int64_t time_ns, int64_t step) {
  auto& open = *state_.mutable_tracks(TrackOf(Topic::kSteps))->mutable_open();
  if (!open.empty() && step - 1 > state_.step()) {
    // Steps came faster than they could be recorded, so its length is not that of one step.
    open[0].set_name("steps");
    open[0].set_role(static_cast<uint32_t>(Role::kNone));
    ArgsWriter range;
    range.Key("first").Whole(state_.step());
    range.Key("last").Whole(step - 1);
    open[0].set_args(std::string(range.Finish()));
  }
  state_.set_step(step);
  ArgsWriter args;
  args.Key("step").Whole(step);
  Replace(Topic::kSteps, time_ns, {.name = "step", .args = args.Finish(), .role = Role::kStep});
  CloseAll(Topic::kBlocked, time_ns);
}

void SampleTimeline::AddUsage(const sample_state::Usage& usage) {
  const int64_t time_ns = usage.time_ns();
  ArgsWriter args;
  AddUnlessEmpty("state", usage.state(), args);
  Replace(Topic::kState, time_ns,
          {.name = StateName(usage.state()), .args = args.Finish(), .role = Role::kProcessState});
  AddCounter(Topic::kResident, time_ns, Role::kResidentMemory,
             static_cast<double>(usage.resident_bytes()));

  const sample_state::Usage& before = state_.usage();
  const double seconds = static_cast<double>(time_ns - before.time_ns()) / 1e9;
  const auto rate = [seconds](int64_t from, int64_t to) {
    return std::max(static_cast<double>(to) - static_cast<double>(from), 0.0) / seconds;
  };
  if (state_.has_usage() && seconds > 0) {
    AddCounter(Topic::kCpu, time_ns, Role::kCpuUse, rate(before.cpu_ms(), usage.cpu_ms()) / 1000);
    if (before.has_read_bytes() && usage.has_read_bytes()) {
      AddCounter(Topic::kRead, time_ns, Role::kReadRate,
                 rate(before.read_bytes(), usage.read_bytes()));
    }
    if (before.has_written_bytes() && usage.has_written_bytes()) {
      AddCounter(Topic::kWritten, time_ns, Role::kWriteRate,
                 rate(before.written_bytes(), usage.written_bytes()));
    }
  }
  *state_.mutable_usage() = usage;
}

void SampleTimeline::AddAvailableMemory(int64_t time_ns, int64_t bytes) {
  AddCounter(Topic::kAvailable, time_ns, Role::kAvailableMemory, static_cast<double>(bytes));
}

void SampleTimeline::AddThread(int64_t time_ns, absl::string_view name, Stack stack) {
  ArgsWriter args;
  args.Key("stack").Open('[');
  for (const sample_state::Frame* frame : stack) args.String(frame->label());
  args.Close(']');
  Add(Topic::kNotes, time_ns, {.name = name, .args = args.Finish(), .role = Role::kThreadStack});
}

void SampleTimeline::AddChild(int64_t time_ns, int64_t pid, absl::string_view name,
                              absl::string_view state, const BlockedOn& blocked) {
  ArgsWriter args;
  args.Key("pid").Whole(pid);
  AddUnlessEmpty("state", state, args);
  AddBlockedOn(blocked, args);
  Add(Topic::kNotes, time_ns, {.name = name, .args = args.Finish(), .role = Role::kChildProcess});
}

void SampleTimeline::End(int64_t time_ns, absl::string_view how, absl::string_view exception) {
  for (int track = 0; track < state_.tracks_size(); ++track) {
    if (!state_.tracks(track).open().empty()) CloseDownTo(track, NextChange(track, time_ns), 0);
  }
  ArgsWriter args;
  AddUnlessEmpty("how", how, args);
  AddUnlessEmpty("exception", exception, args);
  Add(Topic::kNotes, time_ns, {.name = "ended", .args = args.Finish(), .role = Role::kProcessEnd});
}

int SampleTimeline::TrackOf(Topic topic) {
  for (int track = 0; track < state_.tracks_size(); ++track) {
    if (state_.tracks(track).topic() == static_cast<uint32_t>(topic)) return track;
  }
  state_.add_tracks()->set_topic(static_cast<uint32_t>(topic));
  return state_.tracks_size() - 1;
}

// No slice is empty, so that a frame's lane is its depth.
int64_t SampleTimeline::NextChange(int track, int64_t time_ns) {
  time_ns = std::max(time_ns, state_.tracks(track).last_change_ns() + 1);
  state_.mutable_tracks(track)->set_last_change_ns(time_ns);
  return time_ns;
}

void SampleTimeline::Open(int track, int64_t time_ns, Event event) {
  event.track = track;
  event.ordinal = state_.next_ordinal();
  event.start_ns = time_ns;
  event.dur_ns = kOpenDuration;
  state_.set_next_ordinal(event.ordinal + 1);
  sample_state::Slice& slice = *state_.mutable_tracks(track)->add_open();
  slice.set_ordinal(event.ordinal);
  slice.set_start_ns(time_ns);
  slice.set_name(event.name.data(), event.name.size());
  slice.set_category(event.category.data(), event.category.size());
  slice.set_args(event.args.data(), event.args.size());
  slice.set_role(static_cast<uint32_t>(event.role));
  sink_.Add(event);
}

void SampleTimeline::CloseDownTo(int track, int64_t time_ns, int depth) {
  for (auto& open = *state_.mutable_tracks(track)->mutable_open(); open.size() > depth;
       open.RemoveLast()) {
    const sample_state::Slice& slice = open[open.size() - 1];
    sink_.Close({.track = static_cast<uint32_t>(track),
                 .ordinal = slice.ordinal(),
                 .start_ns = slice.start_ns(),
                 .dur_ns = time_ns - slice.start_ns(),
                 .name = slice.name(),
                 .category = slice.category(),
                 .args = slice.args(),
                 .role = static_cast<Role>(slice.role())});
  }
}

void SampleTimeline::CloseAll(Topic topic, int64_t time_ns) {
  for (int track = 0; track < state_.tracks_size(); ++track) {
    const sample_state::Track& known = state_.tracks(track);
    if (known.topic() == static_cast<uint32_t>(topic) && !known.open().empty()) {
      CloseDownTo(track, NextChange(track, time_ns), 0);
    }
  }
}

// For a track that has one slice at a time. The same one goes on.
void SampleTimeline::Replace(Topic topic, int64_t time_ns, const Event& event) {
  const int track = TrackOf(topic);
  const auto& open = state_.tracks(track).open();
  if (!open.empty() && open[0].name() == event.name && open[0].args() == event.args) return;
  time_ns = NextChange(track, time_ns);
  CloseDownTo(track, time_ns, 0);
  Open(track, time_ns,
       {.name = event.name, .category = kSampleCategory, .args = event.args, .role = event.role});
}

void SampleTimeline::Add(Topic topic, int64_t time_ns, Event event) {
  event.kind = kTopics[static_cast<int>(topic)].second;
  event.track = TrackOf(topic);
  event.ordinal = state_.next_ordinal();
  event.start_ns = time_ns;
  event.category = kSampleCategory;
  state_.set_next_ordinal(event.ordinal + 1);
  sink_.Add(event);
}

void SampleTimeline::AddCounter(Topic topic, int64_t time_ns, Role role, double value) {
  const absl::string_view name = kTopics[static_cast<int>(topic)].first;
  Add(topic, time_ns, {.value = value, .name = name, .role = role});
}

}  // namespace tracectl
