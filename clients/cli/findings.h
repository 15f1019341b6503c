#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "clients/cli/command_context.h"
#include "clients/cli/row_writer.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"

// What the commands that print an analysis share.

namespace tracectl {

using AnalysisStub = v1::AnalysisService::Stub;

inline constexpr absl::string_view kNoRunsNote =
    "No runs yet. 'tracectl status' lists what is watched, and 'tracectl watch DIR' adds to it.";

// Returns `text` escaped and broken at spaces to fit the terminal, as lines that start with
// `lead` or as many spaces.
std::string WrapText(absl::string_view text, absl::string_view lead = "");

// Prints a sentence above a table. Scripts, which get only rows, see it on standard error.
absl::Status PrintFinding(const CommandContext& context, absl::string_view finding);

// Sets off what follows from what came before, in a table only.
absl::Status PrintBlankLine(const CommandContext& context);

// `finding`, led by its run if there are several.
std::string InRun(absl::string_view run, bool several_runs, absl::string_view finding);

inline Cell RankCell(const v1::Worker& worker) {
  return Cell::If(worker.has_rank(), worker.rank());
}
inline Cell TextCell(const std::string& text) { return Cell::If(!text.empty(), text); }

// For rows about workers: the columns that say which one, followed by `rest`. Several runs have no
// first event in common, so their table shows dates.
absl::StatusOr<std::unique_ptr<RowWriter>> NewWorkerRowWriter(CommandContext& context,
                                                              const v1::Filter& filter,
                                                              bool several_runs,
                                                              absl::Span<const OutputColumn> rest);
// One such row.
std::vector<Cell> WorkerCellsAnd(const v1::Worker& worker, bool several_runs,
                                 absl::Span<const Cell> rest);

// Prints a finding for each live run that is stalled or has failed.
absl::Status PrintLiveStalls(CommandContext& context);

}  // namespace tracectl
