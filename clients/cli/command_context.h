#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "clients/cli/row_writer.h"
#include "clients/common/connection.h"
#include "clients/common/connection_options.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl {

enum class ExitCode {
  kDone = 0,
  kFailed = 1,
  kBadUsage = 2,
  kIncomplete = 3,  // A peer did not answer; the rest was printed.
};

struct LoadOptions {
  std::string run;  // Empty: named after the first file.
  bool follow = false;
  // Go on even if no file could be read.
  bool allow_nothing = false;
  // Warn of damage and of files that were passed over.
  bool warn = true;
};

inline constexpr absl::string_view kNoRunsNote =
    "No runs yet. 'tracectl status' lists what is watched, and 'tracectl watch DIR' adds to it.";

// How long a job must be watched until a slow rank shows.
inline constexpr absl::Duration kStacksToJudge = absl::Seconds(17);

// What a running command works with: its daemon, its output format, and what it has to report.
class CommandContext {
 public:
  CommandContext(ConnectionOptions options, OutputFormat format)
      : options_(std::move(options)), format_(format) {}

  // Loads `files` into a private daemon. With none, connects to the user's daemon, or if there is
  // none of that either, loads the latest `tracectl run`.
  absl::Status Connect(const std::vector<std::string>& files, const LoadOptions& load = {});

  // Connects for a command that only a daemon can answer.
  absl::Status ConnectToDaemon();

  // The two halves of Connect, for a command that sends its own requests or loads several runs.
  // Load shows progress and warns of damage. A refused file fails the command in the end, or at
  // once if no file could be read.
  absl::Status StartPrivateDaemon();
  absl::Status Load(const std::vector<std::string>& files, const LoadOptions& load = {});

  // Connects for a command that changes a daemon, which several hosts or files cannot stand in for.
  absl::Status ConnectToOneDaemon();

  // Connect for a verdict. It warns of the files of `filter`'s runs that it will lack.
  absl::Status ConnectToJudge(const std::vector<std::string>& files, const v1::Filter& filter,
                              const LoadOptions& load = {});

  // Shows progress until all that the daemon's files hold now can be queried.
  absl::Status Wait();

  // Shows progress until the daemon has the stacks of the last `span`, of the running jobs that it
  // can see from outside. Returns at once if there are none, or `filter` asks about the past.
  absl::Status TakeStacks(const v1::Filter& filter, absl::Duration span);

  // As in Connection, and they report the gaps in each reply, and a range that misleads.
  template <typename Method, typename Request>
  auto Call(Method method, const Request& request) {
    CheckRangeIn(request);
    auto response = connection_->Call(method, request);
    if (response.ok()) ReportGapsIn(*response);
    return response;
  }
  template <typename Method, typename Request, typename OnReply>
  absl::Status Stream(Method method, const Request& request, OnReply on_reply) {
    CheckRangeIn(request);
    return connection_->Stream(method, request, [&](auto& reply) {
      ReportGapsIn(reply);
      return on_reply(reply);
    });
  }

  // Returns a writer of rows to standard output, in the format that the user chose.
  std::unique_ptr<RowWriter> NewRowWriter(std::vector<OutputColumn> columns,
                                          std::optional<int64_t> origin_ns = std::nullopt) const;

  // Likewise, but a table shows its kEventTime columns as --range reads them: counted from the
  // first event of the filter's runs.
  absl::StatusOr<std::unique_ptr<RowWriter>> NewRowWriter(std::vector<OutputColumn> columns,
                                                          const v1::Filter& filter);

  // The runs that the filter names, whatever else it says.
  absl::StatusOr<v1::ListRunsResponse> RunsOf(const v1::Filter& filter);

  // Likewise their files.
  absl::StatusOr<v1::ListSourcesResponse> SourcesOf(const v1::Filter& filter);

  // Warns once of each gap, and makes the exit code kIncomplete.
  void ReportGap(const v1::Gap& gap);
  // Prints an error that does not stop the command, and makes the exit code kFailed.
  void ReportError(absl::string_view message);

  OutputFormat format() const { return format_; }
  // A command may change them before it connects.
  ConnectionOptions& options() { return options_; }
  const Connection& connection() const { return *connection_; }
  // For a command that returned no error.
  ExitCode exit_code() const;

 private:
  template <typename Request>
  void CheckRangeIn(const Request& request) {
    if constexpr (requires { request.filter(); }) WarnOfMixedClocks(request.filter());
  }
  void WarnOfMixedClocks(const v1::Filter& filter);

  template <typename Reply>
  void ReportGapsIn(const Reply& reply) {
    if constexpr (requires { reply.gaps(); }) {
      for (const v1::Gap& gap : reply.gaps()) ReportGap(gap);
    }
  }

  ConnectionOptions options_;
  OutputFormat format_;
  struct LoadedRun {
    std::vector<std::string> files;
    std::string name;
  };
  std::vector<LoadedRun> read_once_;
  std::unique_ptr<Connection> connection_;
  absl::flat_hash_set<std::string> reported_gaps_;
  bool checked_clocks_ = false;
  bool failed_ = false;
};

}  // namespace tracectl
