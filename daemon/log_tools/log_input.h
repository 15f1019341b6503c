#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "daemon/formats/log/time/log_context.h"
#include "daemon/ingest/files/file_reader.h"
#include "tracectl/v1/log_service.pb.h"
#include "util/system/file.h"

namespace tracectl {

absl::StatusOr<RuleSet> RulesOf(const v1::LogInput& input);

// A log that a user named: a plain or gzipped file, or a pipe. Errors name it.
class NamedLog {
 public:
  // NOT_FOUND if there is no such file.
  static absl::StatusOr<NamedLog> Open(const std::string& path, const v1::LogInput& input);

  // Returns fewer bytes than fit only at the end.
  absl::StatusOr<size_t> Read(std::span<char> buffer);
  // After the end: whether the file was cut or corrupt gzip.
  absl::Status damage() const;

  const std::string& name() const { return name_; }  // Its path, as valid UTF-8.
  const LogContext& context() const { return context_; }
  // How much Read will give in all. 0 if that is unknown.
  uint64_t text_bytes() const { return text_bytes_; }

 private:
  NamedLog() = default;

  std::string name_;
  UniqueFd fd_;
  std::optional<FileReader> reader_;  // Unset for a pipe.
  LogContext context_;
  uint64_t text_bytes_ = 0;
};

}  // namespace tracectl
