#include "clients/common/slurm.h"

#include <sys/wait.h>

#include <cstdio>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "util/flags/usage_error.h"
#include "util/status_macros.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

// Runs a command that prints a host list a line, and joins them. Empty if it knows of none.
absl::StatusOr<std::string> HostListFrom(const std::string& command) {
  constexpr int kCommandNotFound = 127;
  FILE* pipe = popen(absl::StrCat(command, " 2>/dev/null").c_str(), "re");
  if (pipe == nullptr) return ErrnoStatus(command);
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output.push_back(byte);
  if (WEXITSTATUS(pclose(pipe)) == kCommandNotFound) {
    return absl::FailedPreconditionError(
        "--job needs Slurm's squeue and sacct on the PATH; run it on a login node, or name the "
        "nodes with --hosts");
  }
  std::vector<absl::string_view> lists;
  for (const absl::string_view line : absl::StrSplit(output, '\n', absl::SkipWhitespace())) {
    const absl::string_view list = absl::StripAsciiWhitespace(line);
    if (list != "None assigned") lists.push_back(list);
  }
  return absl::StrJoin(lists, ",");
}

}  // namespace

absl::StatusOr<std::string> SlurmNodesOf(const std::string& job_id) {
  // This also keeps the id from meaning anything to the shell.
  if (job_id.find_first_not_of("0123456789_+") != std::string::npos) {
    return UsageError(absl::StrCat("--job: '", job_id, "' is not a job id like 4242 or 4242_7"));
  }
  for (const char* command : {"squeue --noheader --format=%N --jobs=",
                              "sacct --noheader --allocations --parsable2 --format=NodeList "
                              "--jobs="}) {
    ASSIGN_OR_RETURN(std::string nodes, HostListFrom(command + job_id));
    if (!nodes.empty()) return nodes;
  }
  return absl::NotFoundError(absl::StrCat("Slurm names no nodes for job ", job_id,
                                          "; see whether it has started with 'squeue --jobs ",
                                          job_id, "'"));
}

}  // namespace tracectl
