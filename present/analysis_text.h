#pragma once

#include <string>
#include <vector>

#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/sources.pb.h"

// How the CLI and the GUI both word the answers of AnalysisService. Nothing is escaped.

namespace tracectl {

// What an answer leads with.
struct Finding {
  std::string text;
  // What to do next. May be empty.
  std::string advice;
  bool alarming = false;
};

// One for each run, which it names if there are several; with no runs, one that says why.
std::vector<Finding> FindingsOf(const v1::StragglersResponse& response);
std::vector<Finding> FindingsOf(const v1::StallsResponse& response);

// Stands in for the verdict on files that gave no events.
Finding FindingOfNoEvents(const v1::ListSourcesResponse& listed);

// For stats by module that have no rows.
inline constexpr char kNoModulesFinding[] =
    "No module is called in this selection. PyTorch's profiler records modules with "
    "with_stack=True.";

// The finding of some stats.
std::string DescribeStats(const v1::StatsResponse& stats);

// The keys of a row, such as "rank 2 aten::mm". Kernels are shortened.
std::string DescribeKeys(const v1::StatsRow& row);

// The innermost few slices, as in "data_load > aten::copy_".
std::string DescribeCpuDuring(const v1::IdleGap& gap);

// Whether a rank is slow in the job's last attempt, and not only in earlier ones.
bool HasCurrentStraggler(const v1::StragglerReport& report);

// Whether a job has failed, or sticks.
bool HasFailed(const v1::WhyReport& report);

// A line of a log that backs a diagnosis, or a frame above one.
struct Quote {
  std::string AfterItsPlace() const { return place.empty() ? text : place + ": " + text; }

  std::string text;
  std::string place;  // "train.log:1893"; empty for a frame.
  const v1::Spot* spot = nullptr;
};
// Of a stack, it has the innermost frame, after the innermost one of the user's own code. A sampled
// stack is in brief, on one line.
std::vector<Quote> QuotesOf(const v1::Diagnosis& diagnosis);
Quote QuoteOf(const v1::Failure& failure);

// For the quote of WhyReport.outlived.
inline constexpr char kOutlivedHeading[] = "The last error in the logs did not end it:";

// Those whose last lines are worth showing: the first few suspects, or else the first worker.
std::vector<const v1::StalledWorker*> WorkersToQuote(const v1::StallReport& report);

// "Last lines of rank 3", for those of LinesToShow.
std::string LinesHeading(const v1::StalledWorker& worker);

// A worker's last lines, after those of its errors that came earlier.
std::vector<std::string> LinesToShow(const v1::StalledWorker& worker);

}  // namespace tracectl
