#include "daemon/app/config.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "daemon/cluster/host_list.h"
#include "util/flags/command_line.h"
#include "util/flags/config_file.h"
#include "util/status_macros.h"
#include "util/system/default_paths.h"
#include "util/text/byte_size.h"

namespace tracectl {
namespace {

// The config, and the settings that are not yet in the form that it has them.
struct Settings : DaemonConfig {
  std::string config_file;
  std::vector<std::string> watch;
  std::vector<std::string> runs;
  std::vector<std::string> run_timezones;
};

// The flags that are also keys of the config file.
void AddSettingFlags(Settings* s, CLI::App& app) {
  app.option_defaults()->group("What to read");
  AddList(app, "--watch", s->watch, "Follow a file, a directory or a glob; each match is a run")
      ->type_name("PATH");
  AddList(app, "--exclude", s->ingest.exclude, "Do not read the files and directories that match")
      ->type_name("GLOB");
  AddList(app, "--run", s->runs, "Follow an absolute PATH as part of the run NAME")
      ->type_name("NAME=PATH");
  app.add_option("--rules", s->ingest.rules_path,
                 "Read logs with these rules instead of the presets")
      ->type_name("FILE");
  app.add_option("--timezone", s->ingest.timezone,
                 "The zone of log stamps that have none, such as Asia/Shanghai")
      ->type_name("ZONE");
  AddList(app, "--run-timezone", s->run_timezones, "The same for one --run")
      ->type_name("NAME=ZONE");
  app.add_option("--host", s->host, "What to call this node (default: its host name)")
      ->type_name("NAME");
  app.add_option("--sample-processes", s->sample_processes,
                 "Sample your running jobs behind the logs, with /proc and py-spy (default: true)")
      ->type_name("BOOL")
      ->envname("TRACECTL_SAMPLE_PROCESSES");
  app.add_option("--threads", s->threads,
                 "Use at most N cores for one load or query (default: all)")
      ->type_name("N")
      ->transform(WholeNumber(1, 4096));
  app.add_option("--memory-limit",
                 "Queue or refuse analyses to stay within this (default: 1536MiB; 0: no limit)")
      ->type_name("SIZE")
      ->check(Into([s](const std::string& text) -> absl::Status {
        ASSIGN_OR_RETURN(s->memory_limit, ParseByteSize(text));
        return absl::OkStatus();
      }));

  app.option_defaults()->group("Storage");
  app.add_option("--state-dir", s->store.state_dir,
                 "Keep events here, on a local disk (default: /var/tmp/tracectl-UID)")
      ->type_name("DIR");
  app.add_option("--retention-size", "Drop the oldest events past this (default: 10GiB; 0: never)")
      ->type_name("SIZE")
      ->check(Into([s](const std::string& text) -> absl::Status {
        ASSIGN_OR_RETURN(s->store.retention_bytes, ParseByteSize(text));
        return absl::OkStatus();
      }));
  app.add_option_function<int64_t>(
         "--retention-time", [s](int64_t ns) { s->store.retention_time = absl::Nanoseconds(ns); },
         "Drop events this long after storing them (default: 30d; 0s: never)")
      ->type_name("TIME")
      ->transform(DurationInNs());

  app.option_defaults()->group("Access");
  AddList(app, "--listen", s->server.addresses,
          "unix:PATH, or HOST:PORT with TLS\n(default: tracectld.sock in the state directory)")
      ->type_name("ADDRESS");
  app.add_option("--socket-group", s->server.socket_group, "Let this group use the Unix socket")
      ->type_name("GROUP");
  AddList(app, "--allowed-roots", s->ingest.allowed_roots, "Let clients add watches only below DIR")
      ->type_name("DIR");
  app.add_option("--tls-cert", s->server.credentials.certificate_file, "This daemon's certificate")
      ->type_name("FILE");
  app.add_option("--tls-key", s->server.credentials.key_file, "Its private key")->type_name("FILE");
  app.add_option("--tls-ca", s->server.credentials.ca_file,
                 "Trust the clients and peers whose certificates this one signed")
      ->type_name("FILE");
  app.add_option("--token-file", s->server.credentials.token_file,
                 "Admit clients that send this token, and send it to peers")
      ->type_name("FILE");
  AddList(app, "--peers", s->peers, "Also answer for these daemons, such as 'gpu[01-64]'")
      ->type_name("HOSTLIST");
  app.add_option("--metrics", s->metrics_address,
                 "Serve Prometheus metrics; a bare port is on loopback")
      ->type_name("[HOST:]PORT");
}

std::unique_ptr<CLI::App> NewDaemonProgram(Settings* s) {
  auto program = NewProgram(
      "tracectld", "Follows training logs and profiler traces, and answers queries about them");
  program->footer(
      "Each flag from --watch on is also a key of the config file, such as state_dir for\n"
      "--state-dir. SIGHUP applies changed watches, rules, zones, roots and threads.\n\n"
      "Example:\n  tracectld --watch '/shared/jobs/slurm-*.out' --watch /shared/traces");
  program->add_option("--config", s->config_file, "Read settings from this YAML file")
      ->type_name("FILE")
      ->configurable(false);
  program->add_flag("--check-config", s->check_only, "Check the settings and rules, then exit")
      ->configurable(false);
  program
      ->add_option("--private-fd", s->private_fd, "Serve only the client on this inherited socket")
      ->type_name("N")
      ->transform(WholeNumber(0))
      ->configurable(false);
  AddSettingFlags(s, *program);
  return program;
}

std::string Absolute(const std::string& path) {
  std::error_code ignored;
  return path.empty() ? path : std::filesystem::absolute(path, ignored).lexically_normal().native();
}

absl::StatusOr<std::pair<std::string, std::string>> SplitNamed(absl::string_view flag,
                                                               const std::string& text) {
  std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('=', 1));
  if (!parts.first.empty() && !parts.second.empty()) return parts;
  return UsageError(absl::StrCat("'", text, "' does not fit ", flag));
}

absl::StatusOr<std::vector<WatchSpec>> WatchesOf(const Settings& settings) {
  std::vector<WatchSpec> watches;
  watches.reserve(settings.watch.size());
  for (const std::string& path : settings.watch) watches.push_back({.paths = {Absolute(path)}});
  for (const std::string& text : settings.runs) {
    ASSIGN_OR_RETURN(const auto run, SplitNamed("--run NAME=PATH", text));
    watches.push_back({.paths = {run.second}, .run = run.first});
  }
  for (const std::string& text : settings.run_timezones) {
    ASSIGN_OR_RETURN(const auto zone, SplitNamed("--run-timezone NAME=ZONE", text));
    if (std::ranges::count(watches, zone.first, &WatchSpec::run) == 0) {
      return UsageError(absl::StrCat("--run-timezone: no --run is named '", zone.first, "'"));
    }
    for (WatchSpec& watch : watches) {
      if (watch.run == zone.first) watch.timezone = zone.second;
    }
  }
  return watches;
}

// Without its domain, as Slurm and NCCL write it.
std::string ShortHostName() {
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  const absl::string_view host = name;
  return std::string(host.substr(0, host.find('.')));
}

absl::StatusOr<DaemonConfig> Interpret(const Settings& settings) {
  DaemonConfig config = settings;
  if (config.host.empty()) config.host = ShortHostName();
  config.ingest.rules_path = Absolute(config.ingest.rules_path);
  ASSIGN_OR_RETURN(config.ingest.watches, WatchesOf(settings));
  ASSIGN_OR_RETURN(config.peers, ExpandHostList(absl::StrJoin(settings.peers, ",")));
  for (std::string& root : config.ingest.allowed_roots) root = Absolute(root);
  if (!config.server.socket_group.empty() && config.ingest.allowed_roots.empty()) {
    return UsageError(
        "socket_group would let the group read all that the daemon can; name the directories that "
        "they may watch in allowed_roots");
  }
  const std::string state_dir = std::exchange(config.store.state_dir, "");
  if (config.private_fd) {
    config.memory_limit = 0;  // Its one user asked for the work, and it sits beside no job.
    return config;
  }

  config.store.state_dir = state_dir.empty() ? UserStateDir() : Absolute(state_dir);
  // TCP is read-only, so a daemon with no Unix socket could never be told what to watch.
  std::vector<std::string>& addresses = config.server.addresses;
  if (std::ranges::none_of(addresses, [](auto& a) { return absl::StartsWith(a, "unix:"); })) {
    addresses.push_back(absl::StrCat("unix:", config.store.state_dir, "/", kSocketName));
  }
  for (const std::string& address : addresses) {
    if (!absl::StartsWith(address, "unix:") && absl::StrContains(address, '/')) {
      return UsageError(absl::StrCat("--listen ", address, ": write unix:PATH or HOST:PORT"));
    }
  }
  RETURN_IF_ERROR(CheckServerOptions(config.server));
  return config;
}

}  // namespace

absl::StatusOr<DaemonConfig> LoadConfig(const std::vector<std::string>& arguments) {
  Settings settings;
  const auto program = NewDaemonProgram(&settings);
  ASSIGN_OR_RETURN(std::string reply, ParseCommandLine(*program, arguments));
  if (!reply.empty()) return DaemonConfig{.reply = std::move(reply)};
  if (!settings.config_file.empty()) {
    RETURN_IF_ERROR(SetOptionsFromFile(settings.config_file, *program));
  }
  return Interpret(settings);
}

}  // namespace tracectl
