#include "daemon/outside/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <initializer_list>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/system/directory.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

constexpr size_t kMaxProcFileBytes = 32 << 20;
constexpr size_t kMaxDescriptors = 1024;

std::string TextOf(const std::string& path) {
  return ReadWholeFile(path, kMaxProcFileBytes).value_or("");
}

std::optional<int64_t> NumberIn(absl::string_view text) {
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? std::optional(number) : std::nullopt;
}

// From a line such as "MemAvailable:   123 kB".
std::optional<int64_t> ValueIn(absl::string_view text, absl::string_view key) {
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::StartsWith(line, key)) continue;
    const std::pair<absl::string_view, absl::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(": \t"), absl::SkipEmpty());
    if (words.first == key) return NumberIn(words.second);
  }
  return std::nullopt;
}

// The entries of a directory whose names are numbers, in order.
std::vector<int> NumberedEntries(const std::string& path) {
  const UniqueFd directory(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  std::vector<int> numbers;
  for (const auto& name : ListDirectory(directory.get()).value_or(std::vector<std::string>())) {
    if (int number = 0; absl::SimpleAtoi(name, &number)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::optional<ProcessStat> ReadStat(pid_t pid) {
  const std::string text = TextOf(ProcPath(pid, "stat"));
  // The name may hold spaces and brackets.
  const size_t open = text.find('('), close = text.rfind(") ");
  if (close == std::string::npos) return std::nullopt;
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(text).substr(close + 2), ' ');
  if (fields.size() < 21) return std::nullopt;
  // Numbered as in proc(5).
  const auto field = [&](size_t number) { return NumberIn(fields[number - 3]).value_or(0); };
  if (field(23) == 0) return std::nullopt;  // It has no memory.
  return ProcessStat{.pid = pid,
                     .parent = static_cast<pid_t>(field(4)),
                     .start_ticks = static_cast<uint64_t>(field(22)),
                     .name = text.substr(open + 1, close - open - 1),
                     .state = std::string(fields[0]),
                     .cpu_ms = (field(14) + field(15)) * 1000 / sysconf(_SC_CLK_TCK)};
}

// The path that a system call such as openat was given, as an absolute one. Empty if it is unknown.
std::string PathAt(pid_t pid, int directory, uint64_t address) {
  const UniqueFd memory(open(ProcPath(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  char path[PATH_MAX] = {};
  if (pread(memory.get(), path, sizeof path - 1, static_cast<off_t>(address)) <= 0) return "";
  const std::filesystem::path base =
      ReadLink(pid, directory == AT_FDCWD ? "cwd" : absl::StrCat("fd/", directory));
  return (base / path).lexically_normal();
}

Sleep SleepOf(pid_t pid, absl::string_view system_call) {
  Sleep sleep{.kernel_function = TextOf(ProcPath(pid, "wchan"))};
  if (sleep.kernel_function == "0") sleep.kernel_function.clear();
  const std::vector<absl::string_view> words = absl::StrSplit(system_call, ' ');
  uint64_t fd = 0, address = 0, flags = 0;
  if (words.size() < 4 || !absl::SimpleHexAtoi(words[1], &fd) ||
      !absl::SimpleHexAtoi(words[2], &address) || !absl::SimpleHexAtoi(words[3], &flags)) {
    return sleep;
  }
  const int64_t number = NumberIn(words[0]).value_or(-1);
  const auto is_among = [&](std::initializer_list<int64_t> numbers) {
    return std::ranges::count(numbers, number) > 0;
  };
  bool writes = is_among({SYS_write, SYS_pwrite64, SYS_writev, SYS_fsync});
  if (writes || is_among({SYS_read, SYS_pread64, SYS_readv, SYS_getdents64})) {
    sleep.file = ReadLink(pid, absl::StrCat("fd/", fd));
  } else if (is_among({SYS_openat, SYS_newfstatat, SYS_statx})) {
    writes = number == SYS_openat && (flags & O_ACCMODE) != O_RDONLY;
    sleep.file = PathAt(pid, static_cast<int>(fd), address);
    // Once the call has returned, that memory may hold anything.
    if (TextOf(ProcPath(pid, "syscall")) != system_call) sleep.file.clear();
  }
  if (!sleep.file.empty()) sleep.action = writes ? "writing" : "reading";
  return sleep;
}

}  // namespace

std::string ProcPath(pid_t pid, absl::string_view name) {
  return absl::StrCat("/proc/", pid, name.empty() ? "" : "/", name);
}

std::vector<ProcessStat> ListOwnProcesses() {
  std::vector<ProcessStat> processes;
  for (const pid_t pid : NumberedEntries("/proc")) {
    struct stat directory = {};
    if (stat(ProcPath(pid).c_str(), &directory) != 0 || directory.st_uid != geteuid()) continue;
    if (std::optional<ProcessStat> process = ReadStat(pid))
      processes.push_back(*std::move(process));
  }
  return processes;
}

std::optional<Vitals> ReadVitals(pid_t pid, bool try_attach) {
  const std::string io = TextOf(ProcPath(pid, "io"));
  const std::string status = TextOf(ProcPath(pid, "status"));
  const auto system_call = try_attach ? ReadWholeFile(ProcPath(pid, "syscall"), kMaxProcFileBytes)
                                      : absl::PermissionDeniedError("");
  std::optional<ProcessStat> stat = ReadStat(pid);  // Last, to show that the rest is whole.
  if (!stat) return std::nullopt;
  return Vitals{.stat = *std::move(stat),
                .resident_bytes = ValueIn(status, "RssAnon").value_or(0) * 1024,
                .read_bytes = ValueIn(io, "rchar"),
                .written_bytes = ValueIn(io, "wchar"),
                .context_switches = ValueIn(status, "voluntary_ctxt_switches").value_or(0) +
                                    ValueIn(status, "nonvoluntary_ctxt_switches").value_or(0),
                .sleep = SleepOf(pid, system_call.value_or("")),
                .may_attach = !absl::IsPermissionDenied(system_call.status())};
}

std::optional<int64_t> ReadAvailableBytes(pid_t pid) {
  const std::optional<int64_t> free_kib = ValueIn(TextOf("/proc/meminfo"), "MemAvailable");
  if (!free_kib) return std::nullopt;
  int64_t room = *free_kib * 1024;
  const auto limit_to = [&room](std::optional<int64_t> limit, std::optional<int64_t> used) {
    if (limit) room = std::min(room, *limit - used.value_or(0));
  };
  for (const absl::string_view line : absl::StrSplit(TextOf(ProcPath(pid, "cgroup")), '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    if (fields[1] == "memory") {
      const std::string stat = TextOf("/sys/fs/cgroup/memory" + fields[2] + "/memory.stat");
      limit_to(ValueIn(stat, "hierarchical_memory_limit"), ValueIn(stat, "total_rss"));
    } else if (fields[1].empty()) {
      std::string group = "/sys/fs/cgroup";
      for (const absl::string_view name : absl::StrSplit(fields[2], '/')) {
        absl::StrAppend(&group, name, "/");
        limit_to(NumberIn(TextOf(group + "memory.max")),
                 ValueIn(TextOf(group + "memory.stat"), "anon"));
      }
    }
  }
  return std::max<int64_t>(room, 0);
}

std::string ReadLink(pid_t pid, absl::string_view name) {
  std::error_code ignored;
  return std::filesystem::read_symlink(ProcPath(pid, name), ignored);
}

OpenFiles ReadOpenFiles(pid_t pid) {
  std::vector<int> descriptors = NumberedEntries(ProcPath(pid, "fd"));
  descriptors.resize(std::min(descriptors.size(), kMaxDescriptors));
  OpenFiles files;
  for (const int fd : descriptors) {
    const std::string name = absl::StrCat("fd/", fd);
    // The link's own mode tells how the file was opened.
    struct stat link = {};
    if (lstat(ProcPath(pid, name).c_str(), &link) != 0) continue;
    const bool writes = (link.st_mode & S_IWUSR) != 0;
    std::string target = ReadLink(pid, name);
    if (!target.starts_with("pipe:")) {
      const std::optional<FileId> id = writes ? IdOfFile(ProcPath(pid, name)) : std::nullopt;
      if (id) files.written.push_back(*id);
    } else if (!writes) {
      files.read_pipes.push_back(std::move(target));
    } else if (fd == STDOUT_FILENO || fd == STDERR_FILENO) {
      files.output_pipes.push_back(std::move(target));
    }
  }
  return files;
}

std::optional<FileId> IdOfFile(const std::string& path) {
  struct statx file = {};
  if (statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file) != 0 ||
      !S_ISREG(file.stx_mode)) {
    return std::nullopt;
  }
  return FileId{makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino};
}

std::vector<std::string> ReadCommandLine(pid_t pid) {
  return absl::StrSplit(TextOf(ProcPath(pid, "cmdline")), '\0', absl::SkipEmpty());
}

std::map<std::string, std::string> ReadVariables(pid_t pid,
                                                 std::span<const absl::string_view> names) {
  std::map<std::string, std::string> variables;
  for (const absl::string_view entry : absl::StrSplit(TextOf(ProcPath(pid, "environ")), '\0')) {
    const std::pair<absl::string_view, absl::string_view> variable =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    if (std::ranges::count(names, variable.first) > 0) variables.emplace(variable);
  }
  return variables;
}

bool HasThreadNamed(pid_t pid, std::span<const absl::string_view> prefixes) {
  return std::ranges::any_of(NumberedEntries(ProcPath(pid, "task")), [&](int thread) {
    const std::string name = TextOf(ProcPath(pid, absl::StrCat("task/", thread, "/comm")));
    return std::ranges::any_of(prefixes, [&](auto start) { return absl::StartsWith(name, start); });
  });
}

bool HasLoaded(pid_t pid, std::span<const absl::string_view> parts) {
  const std::string maps = TextOf(ProcPath(pid, "maps"));
  return std::ranges::any_of(parts, [&](auto part) { return absl::StrContains(maps, part); });
}

}  // namespace tracectl
