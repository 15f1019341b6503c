#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "clients/cli/command.h"
#include "tracectl/v1/analysis_service.pb.h"
#include "util/system/steady_clock.h"

// What `why` and `stalls` share: each judges once or, with --wait, until there is an alarm.

namespace tracectl {

struct AlarmScope : Scope {
  void DefineFlags(const char* wait_help, CLI::App& app) {
    app.add_flag("--wait", wait, wait_help);
    app.add_option("--patience", patience_ns,
                   "The shortest silence that can be a stall (default:\n"
                   "10s, or 5m if only whole steps are logged)")
        ->type_name("DURATION")
        ->transform(DurationInNs());
    Scope::DefineFlags(FilterScope::kEvents, app);
  }

  absl::Status Connect(CommandContext& context) const {
    return context.ConnectToJudge(files, filter, {.follow = wait, .allow_nothing = wait});
  }

  template <typename Request>
  Request NewRequest() const {
    Request request;
    *request.mutable_filter() = filter;
    if (patience_ns) request.set_patience_ns(*patience_ns);
    // Among all of a daemon's runs, one that died last week is no news.
    request.set_live_only(wait && files.empty() && filter.runs().empty());
    return request;
  }

  bool wait = false;
  std::optional<int64_t> patience_ns;
};

// Replaces `response` with newer answers until two in a row are `alarming`, so that the ranks that
// fail a moment after the first are heard too. ABORTED, with `if_finished`, once the runs that
// `request` names have all finished.
template <typename Method, typename Request, typename Response, typename IsAlarming>
absl::Status AwaitAlarm(CommandContext& context, Method method, const Request& request,
                        IsAlarming alarming, absl::string_view if_finished, Response* response) {
  constexpr absl::Duration kInterval = absl::Milliseconds(500);
  // A job of thousands of ranks takes a while to judge, which must stay a small share of the time.
  constexpr int kRestPerWork = 80;
  constexpr absl::Duration kLongestInterval = absl::Seconds(15);
  absl::Duration work;
  const auto finished = [](auto& report) {
    return report.state() == v1::StallReport::STATE_FINISHED;
  };
  for (bool alarmed_before = false;;) {
    const bool alarmed = std::ranges::any_of(response->reports(), alarming);
    if (alarmed && alarmed_before) return absl::OkStatus();
    if (!alarmed && !request.live_only() && !response->reports().empty() &&
        std::ranges::all_of(response->reports(), finished)) {
      return absl::AbortedError(if_finished);
    }
    alarmed_before = alarmed;
    absl::SleepFor(alarmed ? kInterval
                           : std::clamp(kRestPerWork * work, kInterval, kLongestInterval));
    const SteadyTime began = SteadyNow();
    auto next = context.Call(method, request);
    work = next.ok() ? SteadyNow() - began : absl::ZeroDuration();
    // A daemon that restarts must not end the watch.
    const bool away = absl::IsUnavailable(next.status()) && !context.connection().is_private();
    if (!away && !next.ok()) return next.status();
    *response = std::move(next).value_or(Response());
  }
}

}  // namespace tracectl
