// Compiles the input, up to a line of "===", as a rule file, and reads the rest as a log with it.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/str_split.h"
#include "tests/fuzz/log_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(
      absl::string_view(reinterpret_cast<const char*>(data), size), absl::MaxSplits("\n===\n", 1));
  const absl::StatusOr<tracectl::RuleSet> rules = tracectl::RuleSet::FromYaml(parts.first, "fuzz");
  if (rules.ok()) tracectl::CheckLogText(*rules, parts.second);
  return 0;
}
