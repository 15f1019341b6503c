#include "clients/cli/input_files.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "clients/common/file_arguments.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Whether `path` is a rotation of the log `log`, as train.log.1.gz is of train.log.
bool IsRotationOf(absl::string_view path, absl::string_view log) {
  return absl::ConsumePrefix(&path, log) &&
         (absl::ConsumePrefix(&path, ".") || absl::ConsumePrefix(&path, "-")) && !path.empty() &&
         (absl::ascii_isdigit(path.front()) || path == "gz");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> InputFilesOf(CommandContext& context,
                                                      std::vector<std::string> files,
                                                      const std::string& output) {
  ASSIGN_OR_RETURN(const auto listed,
                   context.Call(&TraceStub::ListSources, v1::ListSourcesRequest()));
  const std::string target = PathForDaemon(output).value_or("");
  files.push_back(context.options().rules_file);
  for (const v1::Source& source : listed.sources()) {
    if (source.state() != v1::Source::STATE_SKIPPED) files.push_back(source.path());
    if (source.format() == v1::Source::FORMAT_LOG && IsRotationOf(target, source.path())) {
      files.push_back(target);
    }
  }
  return files;
}

}  // namespace tracectl
