// Loads the input as an XPlane profile, whether or not it would be recognised as one.

#include <cstddef>
#include <cstdint>

#include "daemon/formats/xplane/xplane_importer.h"
#include "tests/fuzz/trace_checks.h"
#include "util/parallel.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  tracectl::LimitWorkers(1);
  tracectl::kXplaneImporter.recognise(bytes, "trace");
  tracectl::CheckLoad(bytes, &tracectl::kXplaneImporter);
  return 0;
}
