#pragma once

#include <string>

#include "present/tables/table.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

inline constexpr char kRelativeClockRemark[] =
    "its clock is relative, so it does not line up with other files";

// A row for each file, with remarks on how reading it went.
OutputTable SourceTable(const v1::ListSourcesResponse& listed);

// Its meaning, count and first position.
std::string DescribeDiagnostic(const v1::Diagnostic& diagnostic);

}  // namespace tracectl
