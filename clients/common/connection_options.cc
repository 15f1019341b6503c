#include "clients/common/connection_options.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "util/file.h"
#include "util/status_macros.h"
#include "yaml-cpp/yaml.h"

namespace tracectl {
namespace {

// An option that is also a key of the config file, and in capitals an environment variable.
struct Setting {
  absl::string_view key;
  absl::string_view value_name;
  const char* help;
  std::string* value;

  std::string flag() const { return "--" + absl::StrReplaceAll(key, {{"_", "-"}}); }
  bool is_file() const { return value_name == "FILE"; }
};

std::array<Setting, 6> SettingsOf(ConnectionOptions* options) {
  Credentials& files = options->credentials;
  return {{
      {"server", "ADDRESS", "The daemon to ask: unix:PATH or HOST[:PORT]", &options->server},
      {"hosts", "HOSTLIST", "Ask these hosts' daemons as one, such as 'gpu[01-64]'",
       &options->hosts},
      {"tls_ca", "FILE", "The authority that signed the daemons' certificates", &files.ca_file},
      {"tls_cert", "FILE", "Your certificate", &files.certificate_file},
      {"tls_key", "FILE", "Its private key", &files.key_file},
      {"token_file", "FILE", "A file that holds the daemons' token", &files.token_file},
  }};
}

std::string EnvironmentValue(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

ConnectionOptions OptionsFromEnvironment() {
  ConnectionOptions options;
  for (const Setting& setting : SettingsOf(&options)) {
    *setting.value = EnvironmentValue("TRACECTL_" + absl::AsciiStrToUpper(setting.key));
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

absl::Status ConfigError(const std::string& path, const YAML::Mark& mark,
                         absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat(path, ":", mark.line + 1, ":", mark.column + 1, ": ", problem));
}

// A file that a config names is found from the config's directory, wherever the command runs.
std::string ResolveFrom(const std::string& config_path, const std::string& file) {
  if (file.starts_with("~/")) return EnvironmentValue("HOME") + file.substr(1);
  return std::filesystem::path(config_path).parent_path() / file;
}

absl::StatusOr<ConnectionOptions> OptionsFromYaml(const std::string& path, const YAML::Node& root) {
  if (!root.IsNull() && !root.IsMap()) {
    return ConfigError(path, root.Mark(),
                       "expected lines like 'server: HOST', with an ASCII colon and a space");
  }
  ConnectionOptions options;
  const auto settings = SettingsOf(&options);
  for (const auto& entry : root) {
    const std::string& key = entry.first.Scalar();
    const auto error = [&](const auto&... parts) {
      return ConfigError(path, entry.first.Mark(), absl::StrCat(parts...));
    };
    const auto* setting = std::ranges::find(settings, absl::string_view(key), &Setting::key);
    if (setting == settings.end()) {
      const auto append_key = [](std::string* out, const Setting& known) {
        absl::StrAppend(out, known.key);
      };
      return error("unknown key '", key, "'; use ", absl::StrJoin(settings, ", ", append_key));
    }
    if (!setting->value->empty()) return error("'", key, "' is set twice; remove one");
    if (!entry.second.IsScalar() || entry.second.Scalar().empty()) {
      return error("'", key, "' needs one ", setting->value_name, " as its value");
    }
    const std::string& value = entry.second.Scalar();
    *setting->value = setting->is_file() ? ResolveFrom(path, value) : value;
  }
  return options;
}

absl::StatusOr<ConnectionOptions> OptionsFromFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(path, /*max_bytes=*/1 << 20));
  try {
    return OptionsFromYaml(path, YAML::Load(text));
  } catch (const YAML::Exception& error) {
    return ConfigError(path, error.mark, absl::StrCat("not valid YAML: ", error.msg));
  }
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

void AddConnectionFlags(ConnectionOptions* options, Flags* flags) {
  flags->Add("--rules FILE", "Read logs among the FILE arguments with these rules",
             &options->rules_file);
  flags->SetHeading("Connection (default: the daemon of this machine)");
  for (const Setting& setting : SettingsOf(options)) {
    flags->Add(absl::StrCat(setting.flag(), " ", setting.value_name), setting.help, setting.value);
    if (setting.value == &options->hosts) {
      flags->Add("--job ID", "Ask the daemons on the nodes of this Slurm job", &options->job);
    }
  }
  flags->SetHeading("Options");
}

std::vector<std::string> ToArguments(ConnectionOptions options) {
  std::vector<std::string> arguments;
  const auto add = [&](const std::string& flag, const std::string& value) {
    if (!value.empty()) arguments.insert(arguments.end(), {flag, value});
  };
  for (const Setting& setting : SettingsOf(&options)) add(setting.flag(), *setting.value);
  add("--job", options.job);
  add("--rules", options.rules_file);
  return arguments;
}

absl::StatusOr<ConnectionOptions> WithConfiguredDefaults(ConnectionOptions options) {
  RETURN_IF_ERROR(FillIn(OptionsFromEnvironment(), "the environment", &options));
  if (const std::string path = FindClientConfig(); !path.empty()) {
    ASSIGN_OR_RETURN(ConnectionOptions configured, OptionsFromFile(path));
    RETURN_IF_ERROR(FillIn(std::move(configured), path, &options));
  }
  return options;
}

}  // namespace tracectl
