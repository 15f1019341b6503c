#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "clients/cli/command_context.h"
#include "clients/cli/row_writer.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"

// What the commands that print an analysis share.

namespace tracectl {

using AnalysisStub = v1::AnalysisService::Stub;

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

// Prints a finding for each live run that is stalled or has failed.
absl::Status PrintLiveStalls(CommandContext& context);

}  // namespace tracectl
