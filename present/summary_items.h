#pragma once

#include <string>
#include <variant>
#include <vector>

#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// What digs further, as the request for it. Its filter is to be narrowed to the summary's own.
using FollowUp =
    std::variant<std::monostate, v1::StatsRequest, v1::BreakdownRequest, v1::StragglersRequest,
                 v1::StallsRequest, v1::WhyRequest, v1::QueryRequest, v1::ListSourcesRequest>;

// One headline of a run, as the CLI and the GUI both show it. It points into its summary, and
// nothing is escaped.
struct SummaryItem {
  struct Detail {
    std::string text;
    const v1::Spot* spot = nullptr;
  };

  std::string title;
  std::string text;
  FollowUp follow_up;
  const v1::Spot* spot = nullptr;
  bool alarming = false;
  const v1::Trend* trend = nullptr;
  std::vector<Detail> details;
};

// "gpt: 8 ranks on 2 hosts, ..."
std::string DescribeRun(const v1::Run& run);

// What is alarming comes first.
std::vector<SummaryItem> ItemsOf(const v1::RunSummary& summary);

// A trend's points from 0 to 1, on a scale that keeps noise flat.
std::vector<double> TrendLevels(const v1::Trend& trend);

}  // namespace tracectl
