#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "clients/cli/command_context.h"
#include "present/analysis_text.h"
#include "present/tables/table.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"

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

}  // namespace tracectl
