#include "daemon/analysis/why/report.h"

#include <utility>
#include <vector>

#include "daemon/analysis/failures/root_cause.h"
#include "daemon/model/role.h"
#include "daemon/model/time.h"
#include "present/wording/findings.h"
#include "present/wording/samples.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

void AddSlowness(const v1::StragglerReport& stragglers, v1::WhyReport* report) {
  std::vector<v1::Worker> workers;
  for (const v1::Straggler& straggler : stragglers.stragglers()) {
    if (!straggler.before_restart()) workers.push_back(straggler.worker());
  }
  if (workers.empty() && !stragglers.has_slowdown()) return;
  v1::Diagnosis& diagnosis = *report->add_diagnoses();
  diagnosis.set_advice(stragglers.advice());
  if (workers.empty()) {
    diagnosis.set_cause("slowdown");
    diagnosis.set_finding(DescribeSlowdown(stragglers.slowdown()));
    diagnosis.set_step(stragglers.slowdown().since_step());
    *diagnosis.mutable_spot() = stragglers.slowdown().spot();
    *diagnosis.mutable_stack() = stragglers.slowdown().stack();
    diagnosis.set_sampled(stragglers.slowdown().has_witness());
    return;
  }
  const v1::Straggler& worst = stragglers.stragglers(0);
  diagnosis.set_cause("straggler");
  diagnosis.set_finding(stragglers.finding());
  if (worst.has_since_step()) diagnosis.set_step(worst.since_step());
  *diagnosis.mutable_spot() = worst.spot();
  *diagnosis.mutable_stack() = worst.stack();
  diagnosis.set_sampled(worst.has_peer());
  SetCulprits(std::move(workers), &diagnosis);
}

void AddLeak(const v1::Leak& leak, v1::WhyReport* report) {
  v1::Diagnosis& diagnosis = *report->add_diagnoses();
  diagnosis.set_cause("memory_leak");
  *diagnosis.mutable_leak() = leak;
  *diagnosis.mutable_spot() = leak.spot();
  SetCulprits({leak.workers().begin(), leak.workers().end()}, &diagnosis);
  WordLeak(&diagnosis);
}

}  // namespace

void NoteOutlived(const v1::Failure& failure, v1::WhyReport* report) {
  const auto time_of_cause = [](const v1::Failure& seen) {
    const bool follows =
        seen.role() == RoleName(Role::kLostPeer) || seen.role() == RoleName(Role::kWorkerExit);
    return SaturatingAdd(seen.spot().start_ns(), follows ? -kMinuteNs : 0);
  };
  if (report->has_outlived() && time_of_cause(failure) < time_of_cause(report->outlived())) return;
  (*report->mutable_outlived() = failure).clear_stack();
}

v1::WhyReport ReportWhy(const std::string& run, const v1::StallReport& stalls,
                        const v1::StragglerReport& stragglers,
                        const std::optional<v1::Leak>& leak) {
  v1::WhyReport report;
  report.set_run(run);
  report.set_state(stalls.state());
  report.set_live(stalls.live());
  if (stalls.has_step()) report.set_step(stalls.step());
  *report.mutable_diagnoses() = stalls.diagnoses();
  if (report.diagnoses().empty()) {
    for (const v1::Failure& failure : stalls.failures()) NoteOutlived(failure, &report);
  }
  if (leak) AddLeak(*leak, &report);
  AddSlowness(stragglers, &report);
  AddWording(&report);
  return report;
}

}  // namespace tracectl
