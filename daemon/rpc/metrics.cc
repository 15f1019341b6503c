#include "daemon/rpc/metrics.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

double InSeconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

class Gauges {
 public:
  void Set(absl::string_view name, absl::string_view help, double value, MetricLabels labels = {}) {
    const std::string full_name = absl::StrCat("tracectl_", name);
    auto family = std::ranges::find(families_, full_name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      family =
          families_.insert(family, {full_name, std::string(help), prometheus::MetricType::Gauge});
    }
    family->metric.push_back({.label = std::move(labels), .gauge = {value}});
  }

  std::vector<prometheus::MetricFamily> Take() { return std::move(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void AddHealth(const v1::NodeStatus& node, Gauges* gauges) {
  gauges->Set("build_info", "Always 1.", 1, {{"version", node.version()}});
  gauges->Set("start_time_seconds", "When the daemon started.", InSeconds(node.started_ns()));
  gauges->Set("events", "Events that can be queried.", node.events());
  gauges->Set("lag_bytes", "Bytes in watched files that have not been read yet.", node.lag_bytes());
  gauges->Set("stored_bytes", "Size of the stored events.", node.stored_bytes());
  gauges->Set("retention_bytes", "Limit on that size; 0 is none.", node.retention_bytes());
  gauges->Set("problems", "Problems that `tracectl status` lists.", node.problems_size());
}

void AddSources(const v1::ListSourcesResponse& listing, Gauges* gauges) {
  for (int number = v1::Source::STATE_LOADING; number <= v1::Source::State_MAX; ++number) {
    const auto state = static_cast<v1::Source::State>(number);
    const std::string name =
        absl::AsciiStrToLower(absl::StripPrefix(v1::Source::State_Name(state), "STATE_"));
    gauges->Set("sources", "Files, by state.",
                std::ranges::count(listing.sources(), state, &v1::Source::state),
                {{"state", name}});
  }
}

void AddRun(const v1::StallReport& report, Gauges* gauges) {
  const MetricLabels run = {{"run", report.run()}};
  gauges->Set("run_seconds_since_progress", "Time since any rank of a live run made progress.",
              InSeconds(report.silent_ns()), run);
  gauges->Set("run_stalled", "1 while a live run is stalled.",
              report.state() == v1::StallReport::STATE_STALLED, run);
  gauges->Set("run_failed", "1 if a live run stopped with an error.",
              report.state() == v1::StallReport::STATE_FAILED, run);
  if (!report.diagnoses().empty()) {
    gauges->Set("run_failure_cause", "1 for the root cause that `tracectl why` gives a live run.",
                1, {{"run", report.run()}, {"cause", report.diagnoses(0).cause()}});
  }
  if (report.has_step()) gauges->Set("run_step", "The latest step.", report.step(), run);
  if (report.has_loss()) gauges->Set("run_loss", "The latest training loss.", report.loss(), run);
  if (report.step_ns() > 0) {
    gauges->Set("run_step_seconds", "The median of recent step times.", InSeconds(report.step_ns()),
                run);
  }
}

class Collector final : public prometheus::Collectable {
 public:
  explicit Collector(Backend* backend) : backend_(backend) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Gauges gauges;
    if (const auto status = backend_->GetStatus({}, {}); status.ok()) {
      AddHealth(status->nodes(0), &gauges);
    }
    if (const auto sources = backend_->ListSources({}, {}); sources.ok()) {
      AddSources(*sources, &gauges);
    }
    v1::StallsRequest request;
    request.set_live_only(true);
    if (const auto stalls = backend_->Stalls(request, {}); stalls.ok()) {
      for (const v1::StallReport& report : stalls->reports()) AddRun(report, &gauges);
    }
    return gauges.Take();
  }

 private:
  Backend* const backend_;
};

}  // namespace

absl::Status StartMetrics(const std::string& address, Backend* backend) {
  const absl::string_view port = absl::StripPrefix(address, ":");
  const std::string bound =
      absl::StrContains(port, ':') ? address : absl::StrCat("127.0.0.1:", port);
  static const auto collector = std::make_shared<Collector>(backend);
  try {
    static prometheus::Exposer exposer(bound, /*num_threads=*/1);
    exposer.RegisterCollectable(collector);
  } catch (const std::exception&) {
    return absl::UnavailableError(absl::StrCat("cannot serve metrics on ", bound,
                                               "; give a free port, or this node's HOST:PORT"));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
