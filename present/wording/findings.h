#pragma once

#include "tracectl/v1/analysis.pb.h"

// The analyses answer with data. These put it into words: each fills the `finding`, `advice` and
// `reason` of an answer from its other fields, for every front end and for programs alike.

namespace tracectl {

void AddWording(v1::BreakdownResponse* breakdown);
void AddWording(v1::DiffResponse* diff);
void AddWording(v1::StallReport* report);
void AddWording(v1::StragglerReport* report);

}  // namespace tracectl
