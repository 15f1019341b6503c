#pragma once

#include <cstdlib>

namespace tracectl {

// How many times as many cases a seeded test tries: $TRACECTL_EFFORT, which `./dev torture` sets.
inline int Effort() {
  const char* effort = std::getenv("TRACECTL_EFFORT");
  return effort == nullptr ? 1 : std::atoi(effort);
}

}  // namespace tracectl
