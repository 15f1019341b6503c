#include "clients/common/connection_options.h"

#include <unistd.h>

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "clients/common/environment.h"
#include "util/flags/command_line.h"
#include "util/flags/config_file.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// An option that is also a key of the config file, and an environment variable.
struct Setting {
  const char* flag;
  const char* value_name;
  const char* help;
  std::string* value;
};

std::array<Setting, 7> SettingsOf(ConnectionOptions* options) {
  Credentials& files = options->credentials;
  return {{
      {"--server", "ADDRESS", "The daemon to ask: unix:PATH or HOST[:PORT]", &options->server},
      {"--hosts", "HOSTLIST", "Ask these hosts' daemons as one, such as 'gpu[01-64]'",
       &options->hosts},
      {"--tls-ca", "FILE", "The authority that signed the daemons' certificates", &files.ca_file},
      {"--tls-cert", "FILE", "Your certificate", &files.certificate_file},
      {"--tls-key", "FILE", "Its private key", &files.key_file},
      {"--token-file", "FILE", "A file that holds the daemons' token", &files.token_file},
      {"--compress", "yes|no", "Have replies compressed (default: from another machine)",
       &options->compress},
  }};
}

void AddSettingFlags(ConnectionOptions* options, CLI::App& app) {
  for (const Setting& setting : SettingsOf(options)) {
    app.add_option(setting.flag, *setting.value, setting.help)->type_name(setting.value_name);
  }
}

ConnectionOptions OptionsFromEnvironment() {
  ConnectionOptions options;
  for (const Setting& setting : SettingsOf(&options)) {
    const std::string suffix = absl::StrReplaceAll(setting.flag, {{"--", "_"}, {"-", "_"}});
    *setting.value = EnvironmentValue("TRACECTL" + absl::AsciiStrToUpper(suffix));
  }
  return options;
}

// Empty if there is none.
std::string FindClientConfig() {
  if (std::string named = EnvironmentValue("TRACECTL_CONFIG"); !named.empty()) return named;
  std::string user_dir = EnvironmentValue("XDG_CONFIG_HOME");
  if (user_dir.empty()) user_dir = EnvironmentValue("HOME") + "/.config";
  for (const std::string& dir : {user_dir, std::string("/etc")}) {
    std::string path = dir + "/tracectl/client.yaml";
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return "";
}

absl::Status FillIn(ConnectionOptions defaults, absl::string_view origin,
                    ConnectionOptions* options) {
  if (!options->server.empty() || !options->hosts.empty() || !options->job.empty()) {
    defaults.server = defaults.hosts = "";
  } else if (!defaults.server.empty() && !defaults.hosts.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(origin, " sets both the server and the hosts; remove one"));
  }
  const auto from = SettingsOf(&defaults);
  const auto to = SettingsOf(options);
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i].value->empty()) *to[i].value = *from[i].value;
  }
  return absl::OkStatus();
}

}  // namespace

void AddConnectionFlags(ConnectionOptions* options, CLI::App& app) {
  app.add_option("--rules", options->rules_file,
                 "Read logs among the FILE arguments with these rules")
      ->type_name("FILE");
  AddList(app, "--exclude", options->exclude, "Do not read the files and directories that match")
      ->type_name("GLOB");
  app.option_defaults()->group("Connection (default: the daemon of this machine)");
  AddSettingFlags(options, app);
  app.add_option("--job", options->job, "Like --hosts, with the nodes of this Slurm job")
      ->type_name("ID");
  app.option_defaults()->group("Options");
}

std::vector<std::string> ToArguments(ConnectionOptions options) {
  std::vector<std::string> arguments;
  const auto add = [&](const std::string& flag, const std::string& value) {
    if (!value.empty()) arguments.insert(arguments.end(), {flag, value});
  };
  for (const Setting& setting : SettingsOf(&options)) add(setting.flag, *setting.value);
  add("--job", options.job);
  add("--rules", options.rules_file);
  for (const std::string& glob : options.exclude) add("--exclude", glob);
  return arguments;
}

absl::StatusOr<ConnectionOptions> WithConfiguredDefaults(ConnectionOptions options) {
  RETURN_IF_ERROR(FillIn(OptionsFromEnvironment(), "the environment", &options));
  if (const std::string path = FindClientConfig(); !path.empty()) {
    ConnectionOptions configured;
    const auto keys = NewProgram("", "");
    AddSettingFlags(&configured, *keys);
    RETURN_IF_ERROR(SetOptionsFromFile(path, *keys));
    RETURN_IF_ERROR(FillIn(std::move(configured), path, &options));
  }
  return options;
}

}  // namespace tracectl
