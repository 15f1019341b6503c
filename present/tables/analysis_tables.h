#pragma once

#include <string>
#include <vector>

#include "present/tables/table.h"
#include "tracectl/v1/analysis.pb.h"

// The tables of AnalysisService's replies. docs/analyses.md lists their keys.

namespace tracectl {

OutputTable StatsTable(const v1::StatsResponse& stats);
OutputTable HistogramTable(const v1::StatsResponse& stats);

// The lower-case titles by which StatsTable can be sorted, in the order of StatsRequest::Order,
// from ORDER_TOTAL on.
std::vector<std::string> StatsOrderNames();

// Likewise for StatsRequest::Key, from KEY_NAME on.
std::vector<std::string> StatsKeyNames();

OutputTable BreakdownTable(const v1::BreakdownResponse& breakdown);
OutputTable IdleGapTable(const v1::BreakdownResponse& breakdown);

// Those of the last attempts first, and then the worst.
OutputTable StragglerTable(const v1::StragglersResponse& response);

// In the order of the reply.
OutputTable StallTable(const v1::StallsResponse& response);

OutputTable WhyTable(const v1::WhyResponse& response);
// Only for scripts.
OutputTable StackTable(const v1::StacksResponse& response);

OutputTable DiffTable(const v1::DiffResponse& diff);

// Only for scripts. People get the items of summary_items.h.
OutputTable SummaryTable(const v1::SummaryResponse& response);

}  // namespace tracectl
