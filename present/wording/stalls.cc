#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "present/wording/findings.h"
#include "present/wording/samples.h"
#include "present/wording/workers.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

using v1::StallReport;
using Clue = v1::StalledWorker::Clue;

std::string DescribeCall(const v1::NcclStatus& call) {
  return absl::StrCat(call.operation().empty() ? "a collective" : call.operation(),
                      call.shape().empty() ? "" : " of ", call.shape());
}

std::string DescribeAwaited(const v1::NcclStatus& call) {
  return absl::StrCat(DescribeCall(call), call.group().empty() ? "" : " in group ", call.group());
}

std::string DescribeClue(const Clue& clue) {
  switch (clue.kind()) {
    case Clue::KIND_OWN_ERROR:
      return "failed with " + clue.name();
    case Clue::KIND_DIED_FIRST:
      return "died first";
    case Clue::KIND_BEHIND_IN_STEP:
      return "fell behind first";
    case Clue::KIND_NEVER_LEFT_PAUSE:
      return "never left " + clue.name();
    case Clue::KIND_ENQUEUED_LESS:
    case Clue::KIND_COMPLETED_LESS:
      return absl::StrCat(clue.kind() == Clue::KIND_ENQUEUED_LESS ? "enqueued" : "completed",
                          " NCCL work only up to ", clue.own(), ", others up to ", clue.furthest());
    case Clue::KIND_NEVER_JOINED:
      return "never came to " + DescribeAwaited(clue.awaited()) + ", where others wait";
    case Clue::KIND_NO_DUMP:
      return "left no whole dump, while others wait for it in " + DescribeAwaited(clue.awaited());
    case Clue::KIND_OTHER_CALL:
      return absl::StrCat("called ", DescribeCall(clue.instead()), " where the others called ",
                          DescribeAwaited(clue.awaited()));
    default:
      return "silent while others timed out";
  }
}

std::string ReasonOf(const v1::StalledWorker& row, bool any_clues) {
  if (row.has_position()) return DescribeActivity(row.position());
  if (!row.clues().empty()) {
    return absl::StrJoin(row.clues(), "; ",
                         [](std::string* out, const Clue& clue) { *out += DescribeClue(clue); });
  }
  if (row.timed_out()) return "timed out waiting";
  if (!row.failures().empty()) return row.failures(0).name();
  return any_clues ? "waiting" : "stopped";
}

std::string AtStep(const auto& place) {
  return place.has_step() ? absl::StrCat(" at step ", place.step()) : "";
}

void WordStop(StallReport* report) {
  const bool any_clues = !report->stalled(0).clues().empty();
  std::vector<const v1::Worker*> suspects;
  for (v1::StalledWorker& row : *report->mutable_stalled()) {
    row.set_reason(ReasonOf(row, any_clues));
    if (row.suspect()) suspects.push_back(&row.worker());
  }
  const v1::StalledWorker& first = report->stalled(0);
  std::string finding =
      absl::StrCat(report->state() == StallReport::STATE_FAILED ? "Failed" : "Stalled",
                   first.has_step() ? AtStep(first) : AtStep(*report));
  if (report->live()) absl::StrAppend(&finding, " for ", FormatDuration(first.silent_ns()));
  const std::string where = first.phase().empty() ? "" : absl::StrCat(" (", first.phase(), ")");
  if (!suspects.empty()) {
    absl::StrAppend(&finding, ". Suspect ", DescribeWorkers(suspects), where, ": ", first.reason(),
                    first.has_position() && report->mismatch() ? ", unlike the others" : "");
  } else {
    absl::StrAppend(&finding, where, ". The logs cannot tell which rank is the cause: ",
                    report->stalled_size() == 1
                        ? absl::StrCat("only ", first.worker().name(), " shows its progress")
                    : report->mismatch() ? "they disagree about which collective comes next"
                                         : "none is behind the others");
  }
  report->set_finding(finding + ".");
  if (suspects.empty() || suspects.size() * 2 > report->stalled_size() + 1U) {
    report->set_advice(
        absl::StrCat(kSampleAdvice,
                     " Or keep every rank's output, so that NCCL's watchdog is heard from each."));
  }
}

std::string DescribeNoStall(const StallReport& report) {
  const std::string silence = FormatDuration(report.silent_ns());
  const std::string doing = report.has_pauser()
                                ? absl::StrCat(report.pauser().name(), " is in ", report.pause())
                                : "the job is starting up";
  const bool busy = report.has_pauser() || report.starting();
  switch (report.state()) {
    case StallReport::STATE_PROGRESSING:
      return absl::StrCat("No stall: progressing", AtStep(report), ", last ", silence, " ago.");
    case StallReport::STATE_PAUSED:
      if (busy) return absl::StrCat("No stall: ", doing, AtStep(report), ".");
      return absl::StrCat("No stall yet: quiet for ", silence, " after step ", report.step(),
                          ". An evaluation or a save would look the same, so it is a stall only "
                          "after ",
                          FormatDuration(report.allowed_silence_ns()), ".");
    case StallReport::STATE_FINISHED:
      return absl::StrCat("No stall: the job finished", AtStep(report), ".");
    case StallReport::STATE_ENDED:
      if (report.cancelled()) {
        return absl::StrCat("No stall: the job was cancelled", AtStep(report), ".");
      }
      if (busy) return absl::StrCat("No stall: the logs end while ", doing, AtStep(report), ".");
      return absl::StrCat("No stall: the logs end after step ", report.step(),
                          report.live() ? absl::StrCat(", ", silence, " ago") : "",
                          ", with nothing under way. They do not say whether the job was done.");
    default:
      return "No stall: the logs show no steps to take a pace from.";
  }
}

}  // namespace

void AddWording(StallReport* report) {
  if (report->stalled().empty()) {
    report->set_finding(DescribeNoStall(*report));
  } else {
    WordStop(report);
  }
}

}  // namespace tracectl
