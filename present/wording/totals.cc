#include <algorithm>
#include <set>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "present/wording/findings.h"
#include "present/wording/idling.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

std::string DescribeBreakdown(const v1::BreakdownResponse& response) {
  if (response.rows().empty()) return "No GPU work: there is no kernel, copy or memset.";
  std::set<std::tuple<std::string, std::string, std::string>> gpus;
  for (const v1::BreakdownRow& row : response.rows()) {
    gpus.emplace(row.worker().run(), row.worker().name(), row.gpu());
  }
  const v1::GpuTime& all = response.all();
  std::string text = absl::StrCat(
      CountOf(gpus.size(), "GPU"), " computed for ", FormatPercent(all.compute_ns(), all.span_ns()),
      " of the time and idled for ", FormatPercent(all.idle_ns(), all.span_ns()), ".");
  if (all.comm_ns() > 0) {
    absl::StrAppend(&text, " Communication took ", FormatPercent(all.comm_ns(), all.span_ns()),
                    ", and compute hid ", FormatPercent(all.overlap_ns(), all.comm_ns()),
                    " of that.");
  }
  if (std::ranges::any_of(response.rows(), &v1::BreakdownRow::has_step)) {
    absl::StrAppend(&text, " Idling between steps is left out.");
  }
  return text;
}

std::string DescribeDiff(const v1::DiffResponse& response) {
  std::string text;
  for (const v1::DiffResponse::Measure& measure : response.measures()) {
    absl::StrAppend(&text, text.empty() ? "The " : "; ", measure.name(),
                    response.per_step() && measure.name() != "step time" ? " per step" : "",
                    " went from ", FormatDuration(measure.before_ns()), " to ",
                    FormatDuration(measure.after_ns()));
    if (measure.before_ns() > 0) {
      absl::StrAppend(&text, " (", FormatChange(measure.before_ns(), measure.after_ns()), ")");
    }
  }
  absl::StrAppend(&text, ". ", CountOf(response.appeared(), "name"), " appeared and ",
                  FormatCount(response.vanished()), " vanished.");
  if (response.per_step()) {
    absl::StrAppend(&text, " Changes are per step, of which there were ", response.steps_before(),
                    " and are ", response.steps_after(), ".");
  }
  return text;
}

}  // namespace

void AddWording(v1::BreakdownResponse* breakdown) {
  breakdown->set_finding(DescribeBreakdown(*breakdown));
  AddIdlingWording(breakdown);
}

void AddWording(v1::DiffResponse* diff) { diff->set_finding(DescribeDiff(*diff)); }

}  // namespace tracectl
