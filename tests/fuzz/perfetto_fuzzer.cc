// Loads the input as a trace in Perfetto's protobuf, whether or not it would be recognised as one.

#include <cstddef>
#include <cstdint>

#include "daemon/formats/perfetto/perfetto_importer.h"
#include "tests/fuzz/trace_checks.h"
#include "util/parallel.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  tracectl::LimitWorkers(1);
  tracectl::kPerfettoImporter.recognise(bytes, "trace");
  tracectl::CheckLoad(bytes, &tracectl::kPerfettoImporter);
  return 0;
}
