#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tracectl/v1/analysis.pb.h"

// How the CLI and the GUI both word the answers of AnalysisService. Nothing is escaped.

namespace tracectl {

// For a response with no reports.
inline constexpr char kNoStepsFinding[] =
    "The evidence cannot tell which rank is slow: there are no steps. Log the start and end of "
    "each phase on "
    "every rank, or record a profiler trace of the same steps on each.";
inline constexpr char kNoLogsFinding[] = "No stall: there are no logs, which stalls are read from.";

// The finding of some stats.
std::string DescribeStats(const v1::StatsResponse& stats);

// The keys of a row, such as "rank 2 aten::mm". Kernels are shortened.
std::string DescribeKeys(const v1::StatsRow& row);

// The innermost few slices, as in "data_load > aten::copy_".
std::string DescribeCpuDuring(const v1::IdleGap& gap);

// Whether a rank is slow in the job's last attempt, and not only in earlier ones.
bool HasCurrentStraggler(const v1::StragglerReport& report);

// A worker's last lines, after those of its errors that came earlier.
std::vector<std::string> LinesToShow(const v1::StalledWorker& worker);

// What the change of a row is made of: per step, if that is.
struct DiffFigures {
  int64_t before_ns = 0;
  int64_t after_ns = 0;
  std::string change;  // "+12.5%", "new" or "gone".
};
DiffFigures FiguresOf(const v1::DiffResponse& diff, const v1::DiffRow& row);

}  // namespace tracectl
