// Reads the input as a log, with the presets.

#include <cstddef>
#include <cstdint>

#include "tests/fuzz/log_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tracectl::CheckLogText(tracectl::RuleSet::Presets(), {reinterpret_cast<const char*>(data), size});
  return 0;
}
