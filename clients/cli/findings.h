#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "absl/types/span.h"
#include "clients/cli/command_context.h"
#include "present/analysis_text.h"
#include "present/tables/table.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"
#include "util/system/steady_clock.h"

// What the commands that print an analysis share.

namespace tracectl {

using AnalysisStub = v1::AnalysisService::Stub;

// Returns `text` escaped and broken at spaces to fit the terminal, as lines that start with
// `lead` or as many spaces.
std::string WrapText(absl::string_view text, absl::string_view lead = "");

// Prints sentences above a table. Scripts, which get only rows, see them on standard error.
absl::Status PrintFindings(const CommandContext& context, absl::Span<const Finding> findings);

// Prints `table` in the format that the user chose. For people, it is set off by a blank line from
// what came before, and its times count from the first event of the runs of `filter`, or with none
// are dates.
absl::Status PrintTable(CommandContext& context, const OutputTable& table,
                        const v1::Filter* filter = nullptr);

// Tells people that no `things` match `filter`, and what would. Scripts are told nothing.
absl::Status NoteNoMatch(CommandContext& context, absl::string_view things,
                         const v1::Filter& filter);

// Prints a finding for each live run that is stalled or has failed.
absl::Status PrintLiveFailures(CommandContext& context);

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
