#pragma once

#include "tracectl/v1/common.pb.h"

namespace CLI {
class App;
}

namespace tracectl {

// What a filter is to select. Each takes the flags of those before it too.
enum class FilterScope {
  kRuns,     // --run
  kSources,  // --host --rank
  kEvents,   // --device --kind --cat --name --track --min-dur --range
};

void AddFilterFlags(FilterScope scope, v1::Filter* filter, CLI::App& app);

}  // namespace tracectl
