#include "daemon/outside/frame_cache.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "daemon/formats/samples/sample_timeline.h"
#include "daemon/outside/procfs.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

constexpr size_t kMaxCachedFrames = 10'000;
constexpr size_t kMaxSourceBytes = 4 << 20;

// `lines` are sorted, so that each file is read once.
std::vector<std::string> ReadCalls(pid_t pid, const std::vector<CodeLine>& lines) {
  std::vector<std::string> calls(lines.size());
  std::vector<std::string> source;
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto& [file, function, line] = lines[i];
    if (i == 0 || file != lines[i - 1].file) {
      const std::string path = ProcPath(pid, (file.starts_with('/') ? "root" : "cwd/") + file);
      std::error_code ignored;
      const bool is_source =
          file.ends_with(".py") && std::filesystem::is_regular_file(path, ignored);
      source =
          absl::StrSplit(is_source ? ReadWholeFile(path, kMaxSourceBytes).value_or("") : "", '\n');
    }
    if (line >= 1 && line <= source.size()) calls[i] = CallsOnLine(source[line - 1]);
  }
  return calls;
}

}  // namespace

std::string CallsOnLine(absl::string_view line) {
  line = line.substr(0, StackSamples::kMaxTextBytes);
  std::string calls;
  size_t name = 0;  // Where the name begins that ends at `i`, with its dot.
  for (size_t i = 0; i < line.size(); ++i) {
    if (absl::ascii_isalnum(line[i]) || line[i] == '_') continue;
    if (line[i] == '(' && i > name) {
      absl::StrAppend(&calls, calls.empty() ? "" : " ", line.substr(name, i - name), "()");
    }
    name = line[i] == '.' ? i : i + 1;
  }
  return calls;
}

std::vector<const sample_state::Frame*> FrameCache::Describe(std::span<const CodeLine> lines,
                                                             const RoleNames& role_names,
                                                             HangGuard& guard) {
  if (std::exchange(lacks_calls_, false) || frames_.size() > kMaxCachedFrames) frames_.clear();
  std::vector<CodeLine> fresh;
  for (const CodeLine& line : lines) {
    if (!frames_.contains(line)) fresh.push_back(line);
  }
  if (!fresh.empty()) {
    std::ranges::sort(fresh);
    const auto read = [pid = pid_, fresh] { return ReadCalls(pid, fresh); };
    const auto calls = guard.Read(ProcPath(pid_, "root"), read);
    lacks_calls_ = !calls;
    for (size_t i = 0; i < fresh.size(); ++i) {
      const auto& [file, function, line] = fresh[i];
      frames_[fresh[i]] = DescribeFrame(file, line, function, calls ? (*calls)[i] : "", role_names);
    }
  }
  std::vector<const sample_state::Frame*> frames;
  frames.reserve(lines.size());
  for (const CodeLine& line : lines) frames.push_back(&frames_.at(line));
  return frames;
}

}  // namespace tracectl
