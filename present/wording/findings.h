#pragma once

#include <string>

#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/kernels.pb.h"

// The analyses answer with data. These put it into words: each fills the `finding`, `advice` and
// `reason` of an answer from its other fields, for every front end and for programs alike.

namespace tracectl {

void AddWording(v1::BreakdownResponse* breakdown);
void AddWording(v1::CollectivesResponse* collectives);
// For a failure; the others bring their words from the analyses that found them.
void AddWording(v1::Diagnosis* failure);
void AddWording(v1::DiffResponse* diff);
void AddWording(v1::MemoryResponse* memory);
void AddWording(v1::StacksReport* report);
void AddWording(v1::StallReport* report);
void AddWording(v1::StragglerReport* report);
void AddWording(v1::WhyReport* report);

// For when the files do not show what each rank does.
inline constexpr char kSampleAdvice[] =
    "Start the job with 'tracectl run -- COMMAND', which sees every rank.";

std::string DescribeSlowdown(const v1::Slowdown& slowdown);

}  // namespace tracectl
