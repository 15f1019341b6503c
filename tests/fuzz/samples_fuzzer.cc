// Reads the input as a file of samples: whole, and in two halves with a restart between.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "daemon/formats/samples/sample_parser.h"
#include "tests/fuzz/log_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using tracectl::SampleParser;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  const tracectl::RoleNames roles;
  tracectl::TranscribingSink whole;
  SampleParser parser(&roles);
  parser.Feed(text, whole);

  tracectl::TranscribingSink halves;
  SampleParser first(&roles);
  SampleParser second(&roles);
  const size_t done = first.Feed(text.substr(0, size / 2), halves);
  if (!second.Restore(first.Save()).ok()) std::abort();
  second.Feed(text.substr(done), halves);
  if (halves.transcript != whole.transcript || second.diagnostics() != parser.diagnostics() ||
      second.layout() != parser.layout()) {
    std::abort();
  }
  return 0;
}
