#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// What /proc says of a process. A function that cannot tell returns nothing. None stops or signals
// the process, but any may hang: see HangGuard. Text is as the process gave it, so maybe not UTF-8.

namespace tracectl {

struct ProcessStat {
  pid_t pid = 0;
  pid_t parent = 0;
  uint64_t start_ticks = 0;  // Tells it from an earlier process with its pid.
  std::string name;
  std::string state;  // The main thread's, as ps prints it.
  int64_t cpu_ms = 0;
};

// Where a main thread sleeps.
struct Sleep {
  std::string kernel_function;
  std::string action;  // "reading" or "writing"; empty with `file` if neither, or not allowed.
  std::string file;
};

struct Vitals {
  ProcessStat stat;
  int64_t resident_bytes =
      0;  // Without mapped files, which would make a data set look like a leak.
  std::optional<int64_t> read_bytes;
  std::optional<int64_t> written_bytes;
  // Stays the same for as long as the main thread does not run at all.
  int64_t context_switches = 0;
  Sleep sleep;
  // Whether this process may read that one's memory, as py-spy does.
  bool may_attach = true;
};

struct FileId {
  uint64_t device = 0;
  uint64_t inode = 0;

  bool operator==(const FileId&) const = default;
};

// A pipe is known by its link in /proc, "pipe:[INODE]".
struct OpenFiles {
  std::vector<FileId> written;            // Regular files, by descriptor.
  std::vector<std::string> output_pipes;  // Of standard output and error.
  std::vector<std::string> read_pipes;
};

std::string ProcPath(pid_t pid, absl::string_view name = "");

// Those of this process's user, by pid. Kernel threads, and those that have ended, are left out.
std::vector<ProcessStat> ListOwnProcesses();
// Unset once the process has ended. Without `try_attach`, that right is taken to be lacking: the
// kernel logs each refusal.
std::optional<Vitals> ReadVitals(pid_t pid, bool try_attach);
// How much more memory it could take, within its machine and its control groups.
std::optional<int64_t> ReadAvailableBytes(pid_t pid);

std::string ReadLink(pid_t pid, absl::string_view name);
// Looks at the lowest 1,024 descriptors.
OpenFiles ReadOpenFiles(pid_t pid);
// Asks no file server where that can be avoided. Unset unless it is a regular file.
std::optional<FileId> IdOfFile(const std::string& path);

std::vector<std::string> ReadCommandLine(pid_t pid);
// Those of `names` that it was started with. The rest of an environment holds secrets.
std::map<std::string, std::string> ReadVariables(pid_t pid,
                                                 std::span<const absl::string_view> names);
bool HasThreadNamed(pid_t pid, std::span<const absl::string_view> prefixes);
// Whether the path of a file that it has mapped contains any of `parts`.
bool HasLoaded(pid_t pid, std::span<const absl::string_view> parts);

}  // namespace tracectl
