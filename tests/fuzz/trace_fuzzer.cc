// Loads the input as a trace of any format, and repairs it as args.

#include <cstddef>
#include <cstdint>

#include "daemon/formats/importers.h"
#include "daemon/formats/json_repair.h"
#include "tests/fuzz/trace_checks.h"
#include "util/parallel.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  tracectl::LimitWorkers(1);
  tracectl::RecogniseTrace(bytes, "trace");
  tracectl::CheckArgs(bytes);
  tracectl::CheckObject(tracectl::MergeArgs(bytes.substr(0, size / 2), bytes));
  tracectl::CheckLoad(bytes);
  return 0;
}
