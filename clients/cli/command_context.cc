#include "clients/cli/command_context.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/cli/terminal.h"
#include "clients/common/file_arguments.h"
#include "present/words.h"
#include "util/flags/usage_error.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {

absl::Status CommandContext::Connect(const std::vector<std::string>& files,
                                     const LoadOptions& load) {
  if (!files.empty()) {
    RETURN_IF_ERROR(StartPrivateDaemon());
    return Load(files, load);
  }
  // A script that waits for news means a daemon, and no earlier run.
  const auto latest = load.follow ? std::nullopt : LatestRunIfNoDaemon(options_);
  if (!latest) return ConnectToDaemon();
  PrintNote(kLatestRunNote + *latest);
  return Connect({*latest}, load);
}

absl::Status CommandContext::ConnectToDaemon() {
  ASSIGN_OR_RETURN(connection_, Connection::Open(options_, Connection::Purpose::kAskDaemon));
  return absl::OkStatus();
}

absl::Status CommandContext::StartPrivateDaemon() {
  ASSIGN_OR_RETURN(connection_, Connection::Open(options_, Connection::Purpose::kReadFiles));
  return absl::OkStatus();
}

absl::Status CommandContext::ConnectToOneDaemon() {
  RETURN_IF_ERROR(ConnectToDaemon());
  if (!connection_->is_private()) return absl::OkStatus();
  return UsageError(absl::StrCat("the daemons of ", connection_->address(),
                                 " can only be read from here; run this command on each node, "
                                 "with --server unix:PATH if the hosts are configured"));
}

absl::Status CommandContext::ConnectToJudge(const std::vector<std::string>& files,
                                            const v1::Filter& filter, const LoadOptions& load) {
  RETURN_IF_ERROR(Connect(files, load));
  if (!files.empty() || !read_once_.empty()) return absl::OkStatus();  // Load has warned.
  // The other filters are left out, since a file that was not read has no ranks or hosts.
  ASSIGN_OR_RETURN(const auto listed, SourcesOf(filter));
  if (listed.sources().empty() && !load.follow) PrintNote(kNoRunsNote);
  for (const std::string& line : ListUnreadFiles(listed)) PrintWarning(line);
  return absl::OkStatus();
}

absl::Status CommandContext::Load(const std::vector<std::string>& files, const LoadOptions& load) {
  const std::string run = ToValidUtf8(load.run.empty() ? RunNameFor(files) : load.run);
  RETURN_IF_ERROR(AddFiles(*connection_, files, run, load.follow));
  RETURN_IF_ERROR(Wait());
  if (!load.follow) read_once_.push_back({files, run});

  ASSIGN_OR_RETURN(v1::ListSourcesResponse listed,
                   Call(&TraceStub::ListSources, v1::ListSourcesRequest()));
  auto& sources = *listed.mutable_sources();
  const auto elsewhere = [&](const v1::Source& source) { return source.run() != run; };
  sources.erase(std::remove_if(sources.begin(), sources.end(), elsewhere), sources.end());

  FileReport report = ReportOnFiles(listed);
  if (!load.warn) report.warnings.clear();
  for (const std::string& warning : report.warnings) PrintWarning(warning);
  absl::Status status;
  if (!report.any_read && !load.allow_nothing) {
    if (report.errors.empty()) {
      report.errors.push_back(absl::StrCat("found no trace and no log that the rules know in ",
                                           absl::StrJoin(files, ", "),
                                           "; name a job's output, or a profiler's trace"));
    }
    status = absl::FailedPreconditionError(report.errors.back());
    report.errors.pop_back();
  }
  for (const std::string& error : report.errors) ReportError(error);
  return status;
}

absl::Status CommandContext::Wait() {
  ProgressLine line;
  return Stream(&TraceStub::Wait, v1::WaitRequest(), [&](const v1::Progress& progress) {
    line.ShowBytes("Reading", progress.bytes_read(), progress.bytes_total(), progress.path());
    return absl::OkStatus();
  });
}

absl::Status CommandContext::TakeStacks(const v1::Filter& filter, absl::Duration span) {
  if (filter.range().has_end()) return absl::OkStatus();
  v1::WaitRequest request;
  *request.mutable_stacks()->mutable_runs() = filter.runs();
  request.mutable_stacks()->set_span_ns(absl::ToInt64Nanoseconds(span));
  v1::Progress last;
  {
    ProgressLine line;
    RETURN_IF_ERROR(Stream(&TraceStub::Wait, request, [&](const v1::Progress& progress) {
      line.Show(absl::StrCat("Sampling the running job for up to ", absl::FormatDuration(span)));
      last = progress;
      return absl::OkStatus();
    }));
  }
  for (const std::string& obstacle : std::set(last.obstacles().begin(), last.obstacles().end())) {
    PrintWarning(absl::StrCat("the running job has no stacks: ", obstacle,
                              ". Or start the job with 'tracectl run'"));
  }
  if (last.processes() == 0 || read_once_.empty()) return absl::OkStatus();
  // Otherwise the job would seem to have been silent while it was sampled.
  for (const auto& [files, run] : read_once_) {
    RETURN_IF_ERROR(AddFiles(*connection_, files, run, /*follow=*/false));
  }
  return Wait();
}

std::unique_ptr<RowWriter> CommandContext::NewRowWriter(std::vector<OutputColumn> columns,
                                                        std::optional<int64_t> origin_ns) const {
  if (format_ == OutputFormat::kJsonl) return NewJsonlWriter(columns, STDOUT_FILENO);
  if (format_ == OutputFormat::kCsv) return NewCsvWriter(std::move(columns), STDOUT_FILENO);
  return NewTableWriter(std::move(columns), {TerminalWidth(STDOUT_FILENO), origin_ns},
                        STDOUT_FILENO);
}

absl::StatusOr<std::unique_ptr<RowWriter>> CommandContext::NewRowWriter(
    std::vector<OutputColumn> columns, const v1::Filter& filter) {
  if (format_ != OutputFormat::kTable) return NewRowWriter(std::move(columns));
  ASSIGN_OR_RETURN(const v1::ListRunsResponse runs, RunsOf(filter));
  if (!runs.has_extent()) return NewRowWriter(std::move(columns));
  return NewRowWriter(std::move(columns), runs.extent().first_ns());
}

absl::StatusOr<v1::ListRunsResponse> CommandContext::RunsOf(const v1::Filter& filter) {
  v1::ListRunsRequest request;
  *request.mutable_filter()->mutable_runs() = filter.runs();
  return Call(&TraceStub::ListRuns, request);
}

absl::StatusOr<v1::ListSourcesResponse> CommandContext::SourcesOf(const v1::Filter& filter) {
  v1::ListSourcesRequest request;
  *request.mutable_filter()->mutable_runs() = filter.runs();
  return Call(&TraceStub::ListSources, request);
}

void CommandContext::WarnOfMixedClocks(const v1::Filter& filter) {
  const bool ranged = filter.range().has_begin() || filter.range().has_end();
  if (!ranged || std::exchange(checked_clocks_, true)) return;
  const auto listed = SourcesOf(filter);
  if (!listed.ok()) return;  // The call that follows says why.
  std::vector<absl::string_view> undated;
  bool any_dated = false;
  for (const v1::Source& source : listed->sources()) {
    if (!source.has_extent()) continue;
    if (source.clock() == v1::Source::CLOCK_RELATIVE) undated.push_back(source.path());
    any_dated |= source.clock() != v1::Source::CLOCK_RELATIVE;
  }
  if (!any_dated || undated.empty()) return;
  PrintWarning(
      absl::StrCat("the range goes by the wall clock, and so leaves out or takes in all of ",
                   undated.front(), undated.size() > 1 ? " and other files" : "",
                   ", whose clock has no date; read such a file alone to take a range of it"));
}

void CommandContext::ReportGap(const v1::Gap& gap) {
  if (!reported_gaps_.insert(gap.peer().empty() ? gap.message() : gap.peer()).second) return;
  PrintWarning("the answer is incomplete: " + DescribeGap(gap));
}

void CommandContext::ReportError(absl::string_view message) {
  PrintError(message);
  failed_ = true;
}

ExitCode CommandContext::exit_code() const {
  if (failed_) return ExitCode::kFailed;
  return reported_gaps_.empty() ? ExitCode::kDone : ExitCode::kIncomplete;
}

}  // namespace tracectl
