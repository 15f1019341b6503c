#include "daemon/analysis/collect/failures.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "daemon/formats/causes/causes.h"

namespace tracectl {
namespace {

// Of one worker and role, so that no cascade pushes out its cause where ranks have no prefix.
constexpr size_t kFailuresKept = 64;

const std::string& PathOf(SourceTrack track) {
  const Process& process = track.source->layout->processes[track.track().process];
  return process.origin.empty() ? track.source->info.path : process.origin;
}

// The last in the order of their lines. NaNs may be countless, so they get a count of their own.
std::vector<FoundEvent> LastFailures(const WorkerTracks& worker, int64_t end_ns) {
  const std::vector<SourceTrack> instants = worker.Of(EventKind::kInstant);
  std::vector<FoundEvent> failures = FindLastEvents(
      instants, end_ns, 1, [](Label label) { return label.role == Role::kDivergence; });
  for (const SourceTrack& track : instants) {
    std::vector<FoundEvent> own = FindEvents({&track, 1}, {.end_ns = end_ns}, [](Label label) {
      return IsFailure(label.role) && label.role != Role::kDivergence;
    });
    std::ranges::sort(own, std::greater(), [](const auto& event) { return event.row.ordinal; });
    absl::flat_hash_map<Role, size_t> counts;
    std::erase_if(own,
                  [&](const auto& event) { return ++counts[LabelOf(event).role] > kFailuresKept; });
    failures.insert(failures.end(), own.rbegin(), own.rend());
  }
  return failures;
}

void ReadCircumstances(const FoundEvent& event, ArgsReader* args, v1::Failure* failure) {
  failure->set_chained(args->Text(event, "chained").has_value());
  failure->set_caught(args->Text(event, "caught").has_value());
  failure->set_witness(args->Text(event, "witness").has_value());
  if (const auto code = args->Integer(event, "exit_code")) failure->set_exit_code(*code);
  failure->set_pid(args->Integer(event, "pid").value_or(0));
  if (const auto rank = args->Integer(event, "failed_rank"); rank >= 0) {
    failure->set_failed_rank(*rank);
  }
  failure->set_workers(args->Integer(event, "workers").value_or(0));
  failure->set_local_rank(args->Integer(event, "local_rank").value_or(0));
  if (const auto rank = args->Integer(event, "peer_rank"); rank >= 0) failure->set_peer_rank(*rank);
  failure->set_host(args->Text(event, "host").value_or(""));
  if (failure->host() == "localhost") failure->clear_host();
  failure->set_peer(args->Text(event, "peer").value_or(""));
  const std::string stack = args->Text(event, "stack").value_or("");
  for (const absl::string_view frame : absl::StrSplit(stack, '\n', absl::SkipEmpty())) {
    failure->add_stack(std::string(frame));
  }
}

// A launcher's banner on buffered standard output comes out as it exits, and starts nothing.
bool IsLastOfOldLog(const FoundEvent& event) {
  const Source& log = *event.strip.source;
  return log.info.arrived_ns == 0 &&
         std::ranges::all_of(log.VisibleSegments(), [&](const Segment* segment) {
           return segment->next_ordinal() <= event.row.ordinal + 1;
         });
}

}  // namespace

bool IsDated(const FoundEvent& event, ArgsReader* args) {
  const SourceInfo& log = event.strip.source->info;
  if (log.clock == Clock::kRelative) return false;
  return log.arrived_ns != 0 || log.clock == Clock::kWall ||
         (event.strip.entry->kind != EventKind::kCounter && !args->Text(event, "time"));
}

v1::Failure QuoteEvent(const WorkerTracks& worker, const FoundEvent& event, ArgsReader* args) {
  v1::Failure failure;
  *failure.mutable_worker() = worker.worker;
  failure.set_name(std::string(LabelOf(event).name));
  failure.set_role(std::string(RoleName(LabelOf(event).role)));
  *failure.mutable_spot() = SpotOf(event);
  const std::vector<std::string> lines = args->Lines(event);
  if (!lines.empty()) failure.set_line(lines.front());
  failure.set_source(PathOf({event.strip.source, event.strip.entry->track}));
  failure.set_line_number(args->Integer(event, "line").value_or(0));
  failure.set_order(event.row.ordinal);
  return failure;
}

void FailureReader::Marks::Include(const Marks& other) {
  launch = std::max(launch, other.launch);
  finish = std::max(finish, other.finish);
  work = std::max(work, other.work);
  figures = std::max(figures, other.figures);
  work_ns = std::max(work_ns, other.work_ns);
  has_steps |= other.has_steps;
}

FailureReader::FailureReader(std::span<const WorkerTracks> workers, int64_t end_ns)
    : end_ns_(end_ns) {
  absl::flat_hash_set<absl::string_view> failed;
  for (const WorkerTracks& worker : workers) {
    const auto note = [&](Label label) {
      if (label.role == Role::kNetwork) network_failed_.insert(worker.worker.run());
      if (IsFailure(label.role)) failed.insert(worker.worker.run());
      return false;  // The labels tell enough.
    };
    if (worker.from_log) FindEvents(worker.Of(EventKind::kInstant), {}, note);
  }
  for (const WorkerTracks& worker : workers) {
    if (!worker.from_log || !failed.contains(worker.worker.run())) continue;
    for (const auto& [path, marks] : MarksOf(worker)) logs_[path].Include(marks);
  }
}

FailureReader::MarksByPath FailureReader::MarksOf(const WorkerTracks& worker) const {
  MarksByPath by_path;
  for (const SourceTrack& track : worker.tracks) {
    Marks& marks = by_path[PathOf(track)];
    const auto last = [&](size_t count, absl::FunctionRef<bool(Label)> wanted) {
      return FindLastEvents({&track, 1}, end_ns_, count, wanted);
    };
    if (track.track().kind == EventKind::kInstant) {
      for (const FoundEvent& event : FindEvents({&track, 1}, {.end_ns = end_ns_}, [](Label label) {
             return label.role == Role::kStart || label.role == Role::kFinished;
           })) {
        if (LabelOf(event).role == Role::kStart && IsLastOfOldLog(event)) continue;
        uint64_t& mark = LabelOf(event).role == Role::kStart ? marks.launch : marks.finish;
        mark = std::max(mark, event.row.ordinal + 1);
      }
    }
    const bool is_counter = track.track().kind == EventKind::kCounter;
    const std::vector<FoundEvent> events = last(2, [&](Label label) {
      return is_counter || (track.track().kind == EventKind::kSlice && IsPhase(label.role));
    });
    if (events.empty()) continue;
    const Role role = LabelOf(events.back()).role;
    marks.has_steps |= role == Role::kLoss || (!is_counter && role != Role::kPause);
    if (events.size() < 2) continue;
    const uint64_t place = std::min(events[0].row.ordinal, events[1].row.ordinal) + 1;
    if (is_counter && role != Role::kLoss) {
      marks.Include({.figures = place});
    } else {
      marks.Include({.work = place, .work_ns = EndOf(events.back())});
    }
  }
  return by_path;
}

v1::Failure::Sequel FailureReader::SequelOf(const v1::Failure& failure, const Marks& log,
                                            const Marks& own) {
  // A job that is told to end may go on until it is killed, but is not requeued this soon.
  constexpr int64_t kGraceNs = 60'000'000'000;
  const uint64_t place = failure.order() + 1;
  if (place < log.launch) return v1::Failure::SEQUEL_NEW_ATTEMPT;
  const Cause& cause = CauseOf(ParseRole(failure.role()).value_or(Role::kNone));
  const bool is_exit = cause.role == Role::kWorkerExit;
  // Others may go on for a while without a rank that has died.
  const Marks& marks = own.has_steps && failure.worker().has_rank() && !is_exit ? own : log;
  if (cause.outside && failure.dated() && place > log.finish &&
      marks.work_ns > failure.spot().start_ns() &&
      marks.work_ns - kGraceNs < failure.spot().start_ns()) {
    return v1::Failure::SEQUEL_NOTHING;
  }
  // Where there are steps, other figures may come from a monitor. A server's outlive its workers.
  const uint64_t figures = log.has_steps || is_exit ? 0 : log.figures;
  if (place >= std::max({marks.work, log.finish, figures})) return v1::Failure::SEQUEL_NOTHING;
  return is_exit || cause.outside ? v1::Failure::SEQUEL_NEW_ATTEMPT : v1::Failure::SEQUEL_PROGRESS;
}

void FailureReader::Read(const WorkerTracks& worker, v1::WorkerTail* tail) const {
  ArgsReader args;
  const std::vector<FoundEvent> events = LastFailures(worker, end_ns_);
  MarksByPath own = events.empty() ? MarksByPath() : MarksOf(worker);
  for (const FoundEvent& event : events) {
    v1::Failure& failure = *tail->add_failures() = QuoteEvent(worker, event, &args);
    ReadCircumstances(event, &args, &failure);
    const int64_t modified_ns = event.strip.source->info.modified_ns;
    // The kernel's stamps are read by a rule of their own, a moment before its failures.
    failure.set_dated(IsDated(event, &args) ||
                      (failure.witness() && event.row.start_ns != modified_ns));
    const Marks& log = logs_.at(failure.source());
    failure.set_sequel(SequelOf(failure, log, own[failure.source()]));
    failure.set_relaunched(log.work > 0 && log.launch > log.work);
    if (failure.sequel() == v1::Failure::SEQUEL_NEW_ATTEMPT) failure.clear_stack();
    if (log.has_steps || (log.figures > 0 && LabelOf(event).role == Role::kWorkerExit)) continue;
    failure.set_latest_ns(std::max(event.row.start_ns, failure.dated() ? kMinTime : modified_ns));
  }
  if (!network_failed_.contains(worker.worker.run())) return;
  for (const FoundEvent& event : FindEvents(worker.Of(EventKind::kInstant), {}, [](Label label) {
         return label.role == Role::kAddress;
       })) {
    (*tail->mutable_hosts_by_address())[args.Text(event, "address").value_or("")] =
        args.Text(event, "host").value_or("");
  }
}

bool FailureReader::Relaunched(const v1::Failure& line) const {
  const auto log = logs_.find(line.source());
  return log != logs_.end() && line.order() + 1 < log->second.launch;
}

}  // namespace tracectl
