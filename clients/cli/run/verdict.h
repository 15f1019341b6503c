#pragma once

#include <string>

// What `tracectl why` makes of a run, on standard error, if it finds something. It is asked in a
// process of its own and at a low priority, so that nothing it meets can reach the job.

namespace tracectl {

// For a job that has failed. Takes ten seconds at most.
void PrintWhyItFailed(const std::string& directory);

// Asks whenever a rank has stopped moving, and speaks if the job is stuck. Never returns.
[[noreturn]] void PrintWhyWheneverStuck(const std::string& directory);

}  // namespace tracectl
