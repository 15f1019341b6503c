#include "clients/common/file_arguments.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "present/tables/source_table.h"
#include "util/flags/usage_error.h"
#include "util/status_macros.h"
#include "util/text/file_name.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// Warnings past this many are only counted: a directory may hold thousands of files.
constexpr size_t kMaxFileWarnings = 10;

std::string ProblemOf(const v1::Source& source) {
  if (absl::StrContains(source.message(), source.path())) return source.message();
  return absl::StrCat(source.path(), ": ", source.message());
}

void CountTheRest(std::vector<std::string>* warnings) {
  if (warnings->size() <= kMaxFileWarnings + 1) return;
  const size_t more = warnings->size() - kMaxFileWarnings;
  warnings->resize(kMaxFileWarnings);
  warnings->push_back(absl::StrCat(more, " more like these; 'tracectl sources' lists all"));
}

void WarnOfLosses(const v1::Source& source, std::vector<std::string>* warnings) {
  for (const v1::Diagnostic& diagnostic : source.diagnostics()) {
    if (diagnostic.severity() != v1::Diagnostic::SEVERITY_SKIPPED) continue;
    warnings->push_back(absl::StrCat(source.path(), ": ", DescribeDiagnostic(diagnostic)));
  }
}

}  // namespace

absl::StatusOr<std::string> PathForDaemon(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), path);
  std::filesystem::path clean;
  for (const std::filesystem::path& part : whole) {
    // Above a symbolic link lies its target's parent, so ".." cannot be undone as text.
    if (part == "..") {
      clean = std::filesystem::canonical(clean / part, error);
      if (error) return absl::ErrnoToStatus(error.value(), path);
    } else if (!part.empty() && part != ".") {
      clean /= part;
    }
  }
  if (ToValidUtf8(clean.native()) != clean.native()) {
    return absl::InvalidArgumentError(absl::StrCat(
        clean.native(), ": the path is not UTF-8; rename it, for example with convmv"));
  }
  return clean.native();
}

std::string RunNameFor(const std::vector<std::string>& paths) {
  const std::string first = paths.empty() ? "" : PathForDaemon(paths.front()).value_or("");
  const std::string name = std::filesystem::path(first).filename();
  return name.empty() ? "files" : name;
}

absl::Status AddFiles(const Connection& connection, const std::vector<std::string>& paths,
                      absl::string_view run, bool follow) {
  v1::WatchRequest request;
  for (const std::string& path : paths) {
    if (path == "-") {
      return UsageError("standard input cannot be read; save it to a file, and name that");
    }
    ASSIGN_OR_RETURN(*request.add_paths(), PathForDaemon(path));
  }
  request.set_run(ToValidUtf8(run));
  request.set_arguments(true);
  request.set_once(!follow);
  return connection.Call(&TraceStub::Watch, request).status();
}

std::vector<std::string> ListUnreadFiles(const v1::ListSourcesResponse& listed) {
  std::vector<std::string> lines;
  for (const v1::Source& source : listed.sources()) {
    if (source.state() == v1::Source::STATE_LOADING) {
      lines.push_back(source.path() + " is still being read; 'tracectl wait' waits for it");
    } else if (source.state() == v1::Source::STATE_REFUSED ||
               source.state() == v1::Source::STATE_PARTIAL) {
      lines.push_back(ProblemOf(source));
    }
  }
  CountTheRest(&lines);
  return lines;
}

FileReport ReportOnFiles(const v1::ListSourcesResponse& listed) {
  FileReport report;
  std::vector<std::string> passed_over;
  std::vector<std::string> lookalikes;
  for (const v1::Source& source : listed.sources()) {
    const bool refused = source.state() == v1::Source::STATE_REFUSED;
    const bool read = !refused && source.state() != v1::Source::STATE_SKIPPED;
    report.any_read |= read;
    if (!read && source.named()) {
      report.errors.push_back(ProblemOf(source));
    } else if (refused || source.state() == v1::Source::STATE_PARTIAL) {
      report.warnings.push_back(ProblemOf(source));
    } else if (read) {
      WarnOfLosses(source, &report.warnings);
      if (!source.message().empty()) lookalikes.push_back(ProblemOf(source));
    } else if (!absl::StartsWith(FileNameOf(source.path()), ".")) {
      passed_over.push_back(ProblemOf(source));
    }
  }
  CountTheRest(&report.warnings);
  if (!lookalikes.empty()) {
    report.warnings.push_back(lookalikes[0]);
    if (lookalikes.size() > 1) {
      absl::StrAppend(&report.warnings.back(), " (and ", lookalikes.size() - 1, " more like it)");
    }
  }
  if (!report.any_read) {
    CountTheRest(&passed_over);
    report.warnings.insert(report.warnings.end(), passed_over.begin(), passed_over.end());
  } else if (!passed_over.empty()) {
    report.warnings.push_back(absl::StrCat("passed over ",
                                           CountOf(passed_over.size(), "other file"),
                                           "; 'tracectl sources' says why"));
  }
  return report;
}

}  // namespace tracectl
