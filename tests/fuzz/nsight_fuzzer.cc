// Loads the input as an export of Nsight Systems. The seeds are SQLite files of 512-byte pages.

#include <cstddef>
#include <cstdint>

#include "absl/strings/match.h"
#include "daemon/formats/nsight/sqlite_file.h"
#include "tests/fuzz/trace_checks.h"
#include "util/parallel.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Pages must stay in their places, so it mutates a short stretch and keeps its length.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t, unsigned seed) {
  constexpr size_t kStretch = 32;
  if (size > kStretch) LLVMFuzzerMutate(data + seed % (size - kStretch), kStretch, kStretch);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!absl::StartsWith(bytes, tracectl::kSqliteMagic)) return -1;
  tracectl::LimitWorkers(1);
  tracectl::CheckLoad(bytes);
  return 0;
}
