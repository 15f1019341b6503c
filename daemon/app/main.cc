#include <poll.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "daemon/app/config.h"
#include "daemon/backend/backend.h"
#include "daemon/backend/local_backend.h"
#include "daemon/cluster/cluster.h"
#include "daemon/cluster/cluster_backend.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/formats/trace/profilers.h"
#include "daemon/ingest/ingester.h"
#include "daemon/migration/migration.h"
#include "daemon/outside/observer.h"
#include "daemon/rpc/metrics.h"
#include "daemon/rpc/server.h"
#include "daemon/rpc/services.h"
#include "daemon/store/store.h"
#include "grpc/support/log.h"
#include "util/flags/usage_error.h"
#include "util/parallel.h"
#include "util/status_macros.h"
#include "util/system/allocator.h"
#include "util/system/file.h"
#include "util/system/local_zone.h"
#include "util/version.h"

namespace tracectl {
namespace {

// Unlike the log, this is seen from a private daemon too.
void Say(absl::string_view message) {
  WriteAll(STDERR_FILENO, absl::StrCat("tracectld: ", message, "\n"), "").IgnoreError();
}

[[noreturn]] void Exit(const absl::Status& status) {
  if (status.ok()) _exit(0);
  Say(status.message());
  _exit(IsUsageError(status) ? 2 : 1);
}

void SetUpLogging(bool is_private) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("tracectld"));
  // The journal adds the time itself.
  const bool to_journal = std::getenv("JOURNAL_STREAM") != nullptr;
  spdlog::set_pattern(to_journal ? "%l: %v" : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  // A private daemon shares its client's terminal, and the client reports what matters.
  if (is_private) spdlog::set_level(spdlog::level::off);
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });
}

// Must come before any thread starts, so that all threads inherit the mask.
UniqueFd CatchSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  // A write past a file size limit should fail like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(signalfd(-1, &signals, SFD_CLOEXEC));
}

void RaiseDescriptorLimit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Only a daemon that is about to _exit() is done with its parts, and a read on a hung mount would
// hold up their destructors for ever. So none of them is ever destroyed.
template <typename Part>
Part* KeepOrExit(absl::StatusOr<std::unique_ptr<Part>> part) {
  if (!part.ok()) Exit(part.status());
  return part->release();
}

// The tables that traces are read with take as long to parse as a small trace takes to load.
// Another core can do that while the client connects.
void PrepareForTraces() {
  std::thread([] {
    DeviceOfCategory("");
    RoleNames().Of({});
  }).detach();
}

absl::Status StartServing(const DaemonConfig& config, const Store* store, Ingester* ingester,
                          Observer* observer) {
  static const std::shared_ptr<Backend> local =
      NewLocalBackend(store, ingester, observer, config.host, Asker::kUser);
  Backends backends{
      .for_users = [] { return local; },
      .for_peers = NewLocalBackend(store, ingester, observer, config.host, Asker::kPeer),
      .users_budget = std::make_shared<MemoryBudget>(config.memory_limit),
      .peers_budget = std::make_shared<MemoryBudget>(config.memory_limit)};

  std::vector<UniqueFd> connections;
  if (config.private_fd) connections.emplace_back(dup(*config.private_fd));
  if (!config.peers.empty()) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
      return ErrnoStatus("cannot make a socket pair");
    }
    connections.emplace_back(ends[0]);
    static Cluster cluster;
    RETURN_IF_ERROR(cluster.Connect(DialSocket(ends[1]), config.peers, config.server.credentials));
    backends.for_users = [] { return NewClusterBackend(&cluster); };
  }
  // Prometheus scrapes every node, so each reports only on its own files.
  if (!config.metrics_address.empty()) {
    RETURN_IF_ERROR(StartMetrics(config.metrics_address, local.get()));
  }
  return StartServer(config.server, MakeServices(backends, ingester, config.private_fd.has_value()),
                     std::move(connections));
}

// Checks all that a start would, without touching the state directory or any address.
absl::Status CheckConfig(const DaemonConfig& config) {
  if (!config.peers.empty()) {
    RETURN_IF_ERROR(Dial(config.peers.front(), config.server.credentials).status());
  }
  RETURN_IF_ERROR(Ingester::Check(config.ingest));
  return WriteAll(STDOUT_FILENO, "The config is valid.\n", "standard output");
}

// Applies what can change while running: watches, rules, zones, roots and threads.
void Reload(const std::vector<std::string>& arguments, Ingester& ingester) {
  sd_notify(0, "RELOADING=1");
  const absl::StatusOr<DaemonConfig> config = LoadConfig(arguments);
  const absl::Status reloaded =
      config.ok() ? ingester.Reconfigure(config->ingest) : config.status();
  if (reloaded.ok()) {
    LimitWorkers(config->threads);
    spdlog::info("reloaded the config");
  } else {
    spdlog::error("keeping the old config: {}", std::string(reloaded.message()));
  }
  sd_notify(0, "READY=1");
}

// A private daemon has nothing to save, so it leaves the moment its client does.
[[noreturn]] void ServeUntilHangUp(int socket, int signals) {
  pollfd waits[] = {{.fd = socket, .events = POLLRDHUP}, {.fd = signals, .events = POLLIN}};
  while (poll(waits, std::size(waits), -1) >= 0 && waits[0].revents == 0) {
    // Ctrl-C reaches the client too, and it is the one to decide.
    signalfd_siginfo signal = {};
    if (read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM) break;
  }
  Exit(absl::OkStatus());
}

[[noreturn]] void ServeUntilStopped(const std::vector<std::string>& arguments, Store& store,
                                    Ingester& ingester, Observer& observer, int signals) {
  uint64_t watchdog_us = 0;
  const int timeout_ms = sd_watchdog_enabled(0, &watchdog_us) > 0 ? watchdog_us / 3000 : -1;
  sd_notify(0, "READY=1");
  while (true) {
    if (timeout_ms >= 0 && ingester.alive()) sd_notify(0, "WATCHDOG=1");
    pollfd wait{.fd = signals, .events = POLLIN};
    signalfd_siginfo signal = {};
    if (poll(&wait, 1, timeout_ms) <= 0 || read(signals, &signal, sizeof signal) <= 0) continue;
    if (signal.ssi_signo != SIGHUP) break;
    Reload(arguments, ingester);
  }
  sd_notify(0, "STOPPING=1");
  spdlog::info("stopping");
  observer.Stop();
  ingester.Stop();
  Exit(store.Commit());
}

[[noreturn]] void RunDaemon(const std::vector<std::string>& arguments) {
  umask(077);
  KeepFreedMemory();
  // Debian builds Abseil with it on, and it takes one global lock around every other.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const UniqueFd signals = CatchSignals();
  absl::StatusOr<DaemonConfig> config = LoadConfig(arguments);
  if (!config.ok()) Exit(config.status());
  if (!config->reply.empty()) Exit(WriteAll(STDOUT_FILENO, config->reply, "standard output"));
  SetUpLogging(config->private_fd.has_value());
  if (const std::string warning = LocalZoneWarning(); !warning.empty()) Say(warning);
  if (config->check_only) Exit(CheckConfig(*config));

  if (config->private_fd) PrepareForTraces();
  RaiseDescriptorLimit();
  LimitWorkers(config->threads);
  // The store comes first: it checks the directory in which the default socket lies.
  config->store.migrate = std::bind_front(MigrateStateDirectory, config->host);
  Store* const store = KeepOrExit(Store::Open(config->store));
  Ingester* const ingester =
      KeepOrExit(Ingester::Start(store, {.config = config->ingest, .host = config->host}));
  Observer observer(store, ingester, config->host, config->sample_processes);
  if (const absl::Status status = StartServing(*config, store, ingester, &observer); !status.ok())
    Exit(status);
  if (config->private_fd) ServeUntilHangUp(*config->private_fd, signals.get());
  spdlog::info("tracectld {} listens on {}, and keeps events in {}", kVersion,
               absl::StrJoin(config->server.addresses, " and "), config->store.state_dir);
  ServeUntilStopped(arguments, *store, *ingester, observer, signals.get());
}

}  // namespace
}  // namespace tracectl

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only if options are declared wrongly.
int main(int argc, char** argv) { tracectl::RunDaemon({argv + 1, argv + argc}); }
