#include "present/wording/samples.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "present/wording/findings.h"
#include "present/wording/stack_text.h"
#include "present/wording/workers.h"
#include "util/text/units.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

using v1::Position;
using Workers = google::protobuf::RepeatedPtrField<v1::Worker>;

constexpr int64_t kStillnessWorthTellingNs = 2'000'000'000;

std::string SubjectOf(const Workers& workers) {
  return Capitalized(DescribeWorkers({workers.data(), workers.data() + workers.size()}));
}

// Samples are not exact to the second.
std::string RoughDuration(int64_t duration_ns) {
  const int64_t seconds = duration_ns / kSecondNs;
  return seconds < 60 ? absl::StrCat(seconds, " s") : FormatDuration(duration_ns);
}

std::string DescribeEnding(const Position& position) {
  if (!position.exception().empty()) return "ended by " + position.exception();
  return position.ending() == "exit" ? "exited" : "killed";
}

std::string DescribeWaiters(const v1::Standstill& standstill, bool live) {
  if (standstill.waiters() == 0) return "";
  const char* const wait = !live ? " waited" : standstill.waiters() == 1 ? " waits" : " wait";
  const char* const whom = standstill.mismatch()             ? ""
                           : standstill.culprits_size() == 1 ? " for it"
                                                             : " for them";
  return absl::StrCat(" ",
                      CountOf(standstill.waiters(), standstill.mismatch() ? "other rank" : "rank"),
                      wait, whom, " in ", InnermostCall(standstill.waiting().stack()), ".");
}

std::string DescribeStandstill(const v1::Diagnosis& diagnosis, bool live) {
  const v1::Standstill& standstill = diagnosis.standstill();
  const Position& position = standstill.position();
  const std::string how_long = RoughDuration(position.still_ns());
  const std::string at_step =
      diagnosis.has_step() ? absl::StrCat(" at step ", diagnosis.step()) : "";
  const bool nobody = standstill.culprits().empty();
  const std::string subject = nobody ? "The job" : SubjectOf(standstill.culprits());
  const bool plural = standstill.culprits_size() > 1;
  const char* const has_been =
      live ? (plural ? " have been" : " has been") : (plural ? " were" : " was");
  if (standstill.mismatch() && nobody) {
    return absl::StrCat(
        subject, has_been, " stuck for ", how_long, at_step,
        ": its ranks disagree about a collective, and neither side is the larger. Some wait in ",
        InnermostCall(position.stack()), ".", DescribeWaiters(standstill, live));
  }
  if (standstill.mismatch()) {
    return absl::StrCat(subject, has_been, " in a different collective for ", how_long, at_step,
                        ": ", InnermostCall(position.stack()), ".",
                        DescribeWaiters(standstill, live));
  }
  if (position.activity() == Position::ACTIVITY_ENDED) {
    return absl::StrCat(subject, has_been, " gone for ", how_long, at_step, " (",
                        DescribeEnding(position), ").", DescribeWaiters(standstill, live));
  }
  std::string text = absl::StrCat(subject, has_been, " stuck for ", how_long, at_step);
  const bool plain = position.activity() == Position::ACTIVITY_RUNNING && position.file().empty();
  absl::StrAppend(&text, plain ? "" : ", " + DescribeActivity(position), ".",
                  DescribeWaiters(standstill, live));
  if (!nobody) return text;
  absl::StrAppend(&text, " None of its ", CountOf(standstill.ranks(), "sampled rank"),
                  " stands out");
  if (standstill.missing_ranks() == 0) return text + ".";
  return absl::StrCat(text, ", but there are no samples of ", standstill.missing_ranks(), " more.");
}

const char* AdviceFor(const v1::Standstill& standstill) {
  const Position& position = standstill.position();
  if (standstill.mismatch()) {
    return "Look for a branch that only some ranks take. 'tracectl stacks' shows both calls.";
  }
  switch (position.activity()) {
    case Position::ACTIVITY_STOPPED:
      return "Find out who stopped it; 'kill -CONT' lets it go on.";
    case Position::ACTIVITY_UNHEARD:
      return "Check that its host is up, and can write to the run's directory.";
    case Position::ACTIVITY_ENDED:
      return "Its own output may say why it left. Every rank must take the same number of steps.";
    case Position::ACTIVITY_WAITING:
      return standstill.missing_ranks() > 0
                 ? "Check that the other ranks were started, and that their hosts are up."
                 : "Check the network and the GPUs (dmesg, nvidia-smi). 'tracectl stacks' shows "
                   "every rank.";
    default:
      return position.file().starts_with('/')
                 ? "Check that file, and the file system that it is on."
                 : kStacksAdvice;
  }
}

}  // namespace

absl::string_view WordFor(Position::Activity activity) {
  switch (activity) {
    case Position::ACTIVITY_RUNNING:
      return "running";
    case Position::ACTIVITY_WAITING:
      return "waiting";
    case Position::ACTIVITY_LOADING:
      return "loading";
    case Position::ACTIVITY_PAUSING:
      return "pausing";
    case Position::ACTIVITY_SILENT:
      return "silent";
    case Position::ACTIVITY_STOPPED:
      return "stopped";
    case Position::ACTIVITY_UNHEARD:
      return "unheard";
    case Position::ACTIVITY_ENDED:
      return "ended";
    default:
      return "unknown";
  }
}

std::string DescribeActivity(const Position& position) {
  switch (position.activity()) {
    case Position::ACTIVITY_STOPPED:
      return "stopped by a signal or a debugger";
    case Position::ACTIVITY_UNHEARD:
      return "with no more samples from its process";
    case Position::ACTIVITY_ENDED:
      return DescribeEnding(position);
    default:
      break;
  }
  std::string on_file = absl::StrCat(position.action(), " ", position.file());
  if (position.child_pid() != 0) {
    return absl::StrCat("waiting for its worker ", position.child_pid(), ", which is ", on_file);
  }
  if (!position.file().empty()) return on_file;
  switch (position.activity()) {
    case Position::ACTIVITY_WAITING:
      return absl::StrCat("waiting in ", InnermostCall(position.stack()));
    case Position::ACTIVITY_LOADING:
      return "loading data";
    case Position::ACTIVITY_PAUSING:
      return "evaluating, saving or compiling";
    case Position::ACTIVITY_SILENT:
      return "in a call that holds the GIL";
    case Position::ACTIVITY_RUNNING:
      return position.still_ns() >= kStillnessWorthTellingNs ? "on the same line" : "running";
    default:
      return "with no stack sampled";
  }
}

std::string DescribeGroup(const v1::StackGroup& group) {
  const Position& position = group.position();
  std::string text = absl::StrCat(SubjectOf(group.workers()), ": ", DescribeActivity(position));
  if (position.still_ns() >= kStillnessWorthTellingNs) {
    absl::StrAppend(&text, " for ", RoughDuration(position.still_ns()));
  }
  if (position.has_step()) absl::StrAppend(&text, ", after ", CountOf(position.step(), "step"));
  return text;
}

void WordStandstill(bool live, v1::Diagnosis* diagnosis) {
  diagnosis->set_finding(DescribeStandstill(*diagnosis, live));
  diagnosis->set_advice(AdviceFor(diagnosis->standstill()));
}

void WordLeak(v1::Diagnosis* diagnosis) {
  const v1::Leak& leak = diagnosis->leak();
  const bool several = leak.workers_size() > 1;
  diagnosis->set_finding(absl::StrCat(
      SubjectOf(leak.workers()), several ? " leak memory: one has" : " leaks memory: it has",
      " grown by ", FormatBytes(static_cast<int64_t>(60 * leak.bytes_per_s())),
      " a minute for the last ", RoughDuration(leak.spot().dur_ns()), ", to ",
      FormatBytes(leak.resident_bytes()), ". At that rate, the ",
      FormatBytes(leak.available_bytes()), " that its host has left run out in ",
      RoughDuration(leak.time_left_ns()), "."));
  diagnosis->set_advice(
      "Look for a list or a cache that grows with each step, such as losses kept without .item().");
}

void AddWording(v1::StacksReport* report) {
  if (report->groups().empty()) return;
  int workers = 0;
  for (const v1::StackGroup& group : report->groups()) workers += group.workers_size();
  const v1::StackGroup& first = report->groups(0);
  std::string text = absl::StrCat(
      first.workers(0).has_rank() ? CountOf(workers, "rank")
                                  : absl::StrCat(workers, workers == 1 ? " process" : " processes"),
      " in ", CountOf(report->groups_size(), "place"));
  const auto ended = [](const v1::StackGroup& group) { return !group.position().ending().empty(); };
  absl::StrAppend(&text,
                  std::ranges::all_of(report->groups(), ended) ? ", before the job ended." : ".");
  if (const auto& missing = report->missing_ranks(); !missing.empty()) {
    absl::StrAppend(&text, " There are no samples of ", NameRanks(missing), ".");
  }
  report->set_finding(text);
}

}  // namespace tracectl
