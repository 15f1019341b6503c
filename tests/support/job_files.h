#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// Writes the binary files that training jobs leave.

namespace tracectl {

// A record of a TensorBoard event file around `bytes`.
std::string EventRecord(absl::string_view bytes);
// The record that such a file opens with.
std::string VersionRecord(double seconds);
std::string ScalarRecord(double seconds, int64_t step, absl::string_view tag, float value);

struct RecordedCall {
  std::string group;
  int64_t sequence = 0;
  std::string name = "nccl:all_reduce";
  bool retired = true;
  int64_t elements = 256;
};

// A pickled Flight Recorder dump, with a call each millisecond. Every group has `members`.
std::string PickledDump(const std::vector<RecordedCall>& calls,
                        absl::string_view members = "[0, 1, 2, 3]");

}  // namespace tracectl
