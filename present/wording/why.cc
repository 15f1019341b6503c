#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "present/wording/findings.h"
#include "present/wording/workers.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

struct CauseWords {
  absl::string_view role;
  absl::string_view nobody;  // The subject, where no rank is known.
  absl::string_view did;
  bool of_reporters = false;  // The subject is those who told of it, and not the culprits.
};

constexpr CauseWords kCauseWords[] = {
    {"exception", "the job", "raised an exception"},
    {"out_of_memory", "the job", "ran out of GPU memory"},
    {"host_out_of_memory", "the job", "ran out of host memory"},
    {"killed", "a process", "got SIGKILL, with no sign of why,"},
    {"crash", "a process", "crashed"},
    {"cuda_error", "the job", "hit a GPU error"},
    {"hardware", "the job", "hit a hardware fault"},
    {"network", "the job", "hit a network error"},
    {"rendezvous", "the job's processes", "could not connect to each other", true},
    {"dataloader", "the job", "lost a worker of its data loader"},
    {"disk_full", "the job", "ran out of disk space"},
    {"collective_mismatch", "the ranks", "disagreed about a collective", true},
    {"collective_timeout", "the job", "timed out in a collective", true},
    {"stuck", "the job", "stopped responding"},
    {"time_limit", "the job", "reached its time limit"},
    {"preempted", "the job", "was preempted"},
    {"cancelled", "the job", "was cancelled"},
    {"node_failure", "the job", "lost a node"},
    {"divergence", "the job", "stopped on a NaN or an overflow"},
    {"lost_peer", "the job", "lost the connection to another process", true},
    {"worker_exit", "a process", "failed, with no error of its own in the logs,"},
};

const CauseWords& WordsFor(absl::string_view role) {
  const CauseWords* words = std::ranges::find(kCauseWords, role, &CauseWords::role);
  return words == std::end(kCauseWords) ? kCauseWords[0] : *words;
}

std::string NameOrCountRanks(absl::Span<const int32_t> ranks) {
  constexpr size_t kMostBytes = 46;
  const std::string named = NameRanks(ranks);
  return named.size() > kMostBytes ? CountOf(ranks.size(), "rank") : named;
}

std::string OnHosts(const v1::Diagnosis& diagnosis) {
  if (diagnosis.hosts().empty()) return "";
  const std::string hosts = diagnosis.hosts_size() > 2 ? CountOf(diagnosis.hosts_size(), "host")
                                                       : absl::StrJoin(diagnosis.hosts(), " and ");
  const auto placed = std::ranges::count_if(
      diagnosis.workers(), [](const v1::Worker& worker) { return !worker.host().empty(); });
  if (placed == 0 || placed >= diagnosis.ranks_size()) return " on " + hosts;
  return absl::StrCat(" (", placed, " of them on ", hosts, ")");
}

std::string DescribeConsequence(const v1::Diagnosis& root,
                                const v1::Diagnosis::Consequence& consequence) {
  const CauseWords& words = WordsFor(consequence.role());
  const bool lost_it = consequence.role() == "lost_peer" && !root.ranks().empty();
  const std::string who = !consequence.ranks().empty()
                              ? CountOf(consequence.ranks_size(), "other rank")
                          : words.of_reporters ? "others"
                                               : "the job";
  if (absl::StartsWith(words.did, "was "))
    return absl::StrCat(who, " was then", words.did.substr(3));
  if (!lost_it) return absl::StrCat(who, " then ", words.did);
  return absl::StrCat(who, " then lost ", consequence.ranks_size() == 1 ? "its" : "their",
                      " connection to ", root.ranks_size() == 1 ? "it" : "them");
}

std::string DescribeDivergence(const v1::Divergence& divergence) {
  const std::string what = divergence.gradient_norm() ? "The gradient norm" : "The loss";
  const std::string since =
      divergence.has_step() ? absl::StrCat(" at step ", divergence.step()) : "";
  const std::string lasted =
      divergence.samples() > 1
          ? absl::StrCat(", and stayed so for the last ", CountOf(divergence.samples(), "sample"))
          : ", which is its last sample";
  if (!divergence.has_before())
    return absl::StrCat(what, " became NaN or infinite", since, lasted, ".");
  return absl::StrCat(what, " began to explode", since, ", from ", FormatValue(divergence.before()),
                      " to ", FormatValue(divergence.after()), ", and did not come back.");
}

std::string DescribeHealth(const v1::WhyReport& report) {
  const std::string step = absl::StrCat(" step ", report.step());
  switch (report.state()) {
    case v1::StallReport::STATE_UNSPECIFIED:
      return "The files cannot tell whether the job failed: none is a log. Add its output.";
    case v1::StallReport::STATE_FINISHED:
      return absl::StrCat("No failure: the job finished", report.has_step() ? " at" + step : "",
                          ".");
    case v1::StallReport::STATE_PROGRESSING:
    case v1::StallReport::STATE_PAUSED:
      if (!report.live()) break;
      return absl::StrCat("No failure so far: the job is ",
                          report.has_step() ? "at" + step : "starting up", ".");
    default:
      break;
  }
  return absl::StrCat("No failure: the logs end", report.has_step() ? " after" + step : "",
                      ", and do not say that the job died. If it did, add its standard error or "
                      "the scheduler's log.");
}

}  // namespace

void AddWording(v1::Diagnosis* failure) {
  if (failure->has_divergence())
    return failure->set_finding(DescribeDivergence(failure->divergence()));
  const CauseWords& words = WordsFor(failure->role());
  const bool names_victims = words.of_reporters || !failure->reason().empty();
  const auto& subject = names_victims ? failure->reporters() : failure->ranks();
  std::string text =
      Capitalized(subject.empty() ? std::string(words.nobody) : NameOrCountRanks(subject));
  const bool is_place = failure->role() == "node_failure" || failure->role() == "network";
  absl::StrAppend(&text, names_victims || is_place ? "" : OnHosts(*failure), " ", words.did);
  if (failure->has_step()) absl::StrAppend(&text, " at step ", failure->step());
  if (text.ends_with(',')) text.pop_back();
  for (const v1::Diagnosis::Consequence& consequence : failure->consequences()) {
    absl::StrAppend(&text, "; ", DescribeConsequence(*failure, consequence));
  }
  text += ".";
  if (names_victims && !failure->ranks().empty()) {
    absl::StrAppend(&text, " Suspect ", NameOrCountRanks(failure->ranks()), OnHosts(*failure), ": ",
                    failure->reason().empty() ? "it differs from the others" : failure->reason(),
                    ".");
  } else if (is_place && !failure->hosts().empty()) {
    absl::StrAppend(&text, " Suspect ", absl::StrJoin(failure->hosts(), " or "), ".");
  } else if (words.of_reporters && failure->role() != "rendezvous") {
    text += " The logs cannot tell which rank is the cause.";
  }
  failure->set_finding(text);
}

void AddWording(v1::WhyReport* report) {
  const bool failed = !report->diagnoses().empty() && report->diagnoses(0).failure();
  report->set_finding(failed ? report->diagnoses(0).finding() : DescribeHealth(*report));
}

std::string DescribeSlowdown(const v1::Slowdown& slowdown) {
  return absl::StrCat("Steps slowed from ", FormatDuration(slowdown.before_ns()), " to ",
                      FormatDuration(slowdown.after_ns()), " at step ", slowdown.since_step(),
                      slowdown.phase().empty() ? "" : ", mostly in ", slowdown.phase(), ".");
}

}  // namespace tracectl
