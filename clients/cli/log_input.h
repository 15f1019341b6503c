#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/command_context.h"
#include "tracectl/v1/log_service.grpc.pb.h"
#include "util/flags/command_line.h"

namespace tracectl {

using LogStub = v1::LogService::Stub;

// What the commands that apply rules to logs ask about.
struct LogInputFlags {
  void AddTimezoneFlag(CLI::App& app);

  // Starts the private daemon, and reads the rule file: `rules_file`, else that of --rules. With
  // neither, the presets apply.
  absl::StatusOr<v1::LogInput> Prepare(CommandContext& context);

  std::vector<std::string> logs;
  std::string rules_file;
  std::string timezone;
};

}  // namespace tracectl
