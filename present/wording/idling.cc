#include "present/wording/idling.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "present/wording/workers.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

using v1::IdleCause;

struct IdlingWords {
  IdleCause::Kind kind;
  absl::string_view word;
  absl::string_view name;
  absl::string_view cure;
};

constexpr IdlingWords kIdlingWords[] = {
    {IdleCause::KIND_UNKNOWN, "unknown", "gaps with no recorded launch",
     "To see why, record the CPU's activity too, and filter no flow events out of the trace. Of "
     "JAX, open the .xplane.pb file, not the JSON."},
    {IdleCause::KIND_INPUT, "input", "waiting for input",
     "Load data while the GPU works: give the DataLoader more num_workers and pin_memory=True, "
     "and do heavy preprocessing beforehand."},
    {IdleCause::KIND_LAUNCH, "launch", "launching small kernels",
     "The CPU cannot launch kernels as fast as the GPU runs them. Use larger batches, "
     "torch.compile, CUDA graphs or a fused optimizer. The profiler slows launches too, most of "
     "all with stacks."},
    {IdleCause::KIND_SYNC, "sync", "host-device synchronisation",
     "Let the CPU run ahead: call .item(), .cpu() or print on GPU tensors less often, and copy "
     "from pinned memory with non_blocking=True."},
    {IdleCause::KIND_RANKS, "ranks", "waiting for other ranks",
     "Speed up the rank that comes last, or even out the work. 'tracectl stragglers' says what "
     "delays it."},
    {IdleCause::KIND_HOST, "host", "other work on the CPU",
     "Move that work out of the step, or to another thread or process. If it is a first call or a "
     "compilation, profile later steps."},
    {IdleCause::KIND_QUEUED, "queued", "gaps between launched kernels",
     "Fuse small kernels, or use CUDA graphs. Long gaps mean that the GPU is shared, or that a "
     "stream waits for an event."}};

const IdlingWords& WordsOf(IdleCause::Kind kind) {
  const auto* words = std::ranges::find(kIdlingWords, kind, &IdlingWords::kind);
  return words == std::end(kIdlingWords) ? kIdlingWords[0] : *words;
}

}  // namespace

absl::string_view WordFor(IdleCause::Kind kind) { return WordsOf(kind).word; }
absl::string_view NameOfIdling(IdleCause::Kind kind) { return WordsOf(kind).name; }

std::string DescribeSite(const v1::CallSite& site) {
  if (site.call().empty() && site.line().empty()) return "code that was not traced";
  return absl::StrCat(site.call(), site.call().empty() || site.line().empty() ? "" : " in ",
                      site.line());
}

std::string DescribeWaitInCollectives(const IdleCause& cause) {
  return absl::StrCat(
      "inside collectives, which counts as COMM",
      cause.has_awaited() ? "; " + DescribeWorkers({&cause.awaited()}) + " came last" : "");
}

void AddIdlingWording(v1::BreakdownResponse* breakdown) {
  constexpr double kLeastShareOfSpan = 0.02;
  for (IdleCause& cause : *breakdown->mutable_idle_causes()) {
    cause.set_advice(std::string(WordsOf(cause.kind()).cure));
  }
  if (breakdown->idle_causes().empty()) return;
  const IdleCause& cause = breakdown->idle_causes(0);
  const double lost_ns = 1.0 * cause.idle_ns() + cause.in_collectives_ns();
  if (lost_ns < kLeastShareOfSpan * breakdown->all().span_ns()) return;
  breakdown->set_advice(cause.advice());
  std::string& text = *breakdown->mutable_finding();
  if (cause.kind() == IdleCause::KIND_UNKNOWN) {
    text += " The trace does not say when the work was launched.";
    return;
  }
  absl::StrAppend(&text, " The largest loss is ", NameOfIdling(cause.kind()), ", at ",
                  FormatPercent(lost_ns, breakdown->all().span_ns()), " of the time");
  if (cause.has_awaited()) {
    absl::StrAppend(&text, ", mostly for ", DescribeWorkers({&cause.awaited()}));
  } else if (cause.has_worker()) {
    absl::StrAppend(&text, ", mostly on ", DescribeWorkers({&cause.worker()}));
  }
  if (!cause.sites().empty() && cause.sites(0).amount() > lost_ns / 2) {
    absl::StrAppend(&text, ": ", DescribeSite(cause.sites(0)));
  }
  text += ".";
}

}  // namespace tracectl
