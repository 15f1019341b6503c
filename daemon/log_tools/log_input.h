#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/line_scanner.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "daemon/formats/log/time/log_context.h"
#include "daemon/ingest/files/file_reader.h"
#include "tracectl/v1/log_service.pb.h"
#include "util/parallel.h"
#include "util/system/file.h"

namespace tracectl {

absl::StatusOr<RuleSet> RulesOf(const v1::LogInput& input);

// Each is called for one block at a time, in the order of the file. No two blocks that are under
// way have the same `slot`, which is below kPipelineSlots.
struct BlockHandlers {
  absl::FunctionRef<void(std::span<const LineScanner> pieces, size_t slot)> apply;
  // What is left to do once the next block may be applied, such as sending the events.
  absl::FunctionRef<absl::Status(size_t slot)> deliver;
};

// A log that a user named: a plain or gzipped file, or a pipe. Errors name it.
class NamedLog {
 public:
  // NOT_FOUND if there is no such file.
  static absl::StatusOr<NamedLog> Open(const std::string& path, const v1::LogInput& input);

  // Reads all of it in blocks, and scans them on all cores. `keep_all` is LineScanner's.
  absl::Status Scan(const CompiledRules& rules, bool keep_all, BlockHandlers handlers);
  // After the end: whether the file was cut or corrupt gzip.
  absl::Status damage() const;

  const std::string& name() const { return name_; }  // Its path, as valid UTF-8.
  const LogContext& context() const { return context_; }
  // How much text there is. 0 if that is unknown.
  uint64_t text_bytes() const { return text_bytes_; }

 private:
  NamedLog() = default;
  // Returns fewer bytes than fit only at the end.
  absl::StatusOr<size_t> Read(std::span<char> buffer);

  std::string name_;
  UniqueFd fd_;
  std::optional<FileReader> reader_;  // Unset for a pipe.
  LogContext context_;
  uint64_t text_bytes_ = 0;
};

}  // namespace tracectl
