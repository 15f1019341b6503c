#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tests/support/process.h"

namespace tracectl {

// Ends the program with the error: a figure for work that failed would be a lie.
void Require(const absl::Status& status);
template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

// The value that `fraction` of the samples do not exceed.
double Percentile(std::vector<double> samples, double fraction);

// Wall time.
double Seconds(absl::FunctionRef<void()> work);
double MedianSeconds(int runs, absl::FunctionRef<void()> work);

// The median time of a command that must succeed. Its standard output is discarded.
double CommandSeconds(const Arguments& command, int runs = 3);

// The most memory that a running process has held.
uint64_t PeakBytesOf(pid_t pid);
// From now on, PeakBytesOf() counts anew.
void ForgetPeakBytes(pid_t pid);
// Since it started. The bytes include what it wrote to pipes and sockets with write().
double CpuSecondsOf(pid_t pid);
uint64_t WrittenBytesOf(pid_t pid);

// Baselines on one core. Each reads the whole file, and inflates it if it is gzipped.
double ReadSeconds(const std::string& path);
double LineScanSeconds(const std::string& path);
// Only simdjson's first stage, which finds the tokens.
double SimdjsonSeconds(const std::string& path);

// Passes `use` a file's text, inflated, in pieces of `piece_bytes`, with padding behind each.
void ForEachPiece(const std::string& path, size_t piece_bytes,
                  absl::FunctionRef<void(absl::string_view)> use);

}  // namespace tracectl
