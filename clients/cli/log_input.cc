#include "clients/cli/log_input.h"

#include <utility>

#include "util/status_macros.h"
#include "util/system/file.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// The daemon has the real limit. This one keeps a log that was named by mistake out of memory.
constexpr size_t kMaxRuleFileBytesToSend = 2 << 20;

}  // namespace

void LogInputFlags::AddTimezoneFlag(CLI::App& app) {
  app.add_option("--timezone", timezone, "The zone of times that name none, such as Asia/Shanghai")
      ->type_name("ZONE");
}

absl::StatusOr<v1::LogInput> LogInputFlags::Prepare(CommandContext& context) {
  // The rules travel with the request, so the daemon need not compile them as it starts too.
  const std::string from_flag = std::exchange(context.options().rules_file, "");
  if (rules_file.empty()) rules_file = from_flag;
  RETURN_IF_ERROR(context.StartPrivateDaemon());

  v1::LogInput input;
  input.mutable_paths()->Add(logs.begin(), logs.end());
  input.set_timezone(ToValidUtf8(timezone));
  if (!rules_file.empty()) {
    ASSIGN_OR_RETURN(*input.mutable_rules(), ReadWholeFile(rules_file, kMaxRuleFileBytesToSend));
    input.set_rules_name(ToValidUtf8(rules_file));
  }
  return input;
}

}  // namespace tracectl
