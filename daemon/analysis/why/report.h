#pragma once

#include <optional>
#include <string>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Puts what the other analyses found in one run into one list: failures first, and then what only
// ails the job. A report that the run does not have is empty.
v1::WhyReport ReportWhy(const std::string& run, const v1::StallReport& stalls,
                        const v1::StragglerReport& stragglers, const std::optional<v1::Leak>& leak);

// Makes `failure` the error that `report` quotes as outlived, if it is the latest. What only
// follows from an error, such as its launcher's report, does not take that error's place.
void NoteOutlived(const v1::Failure& failure, v1::WhyReport* report);

}  // namespace tracectl
