#include "clients/gui/screen/recent_list.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "clients/common/environment.h"
#include "clients/common/file_arguments.h"
#include "util/system/file.h"

namespace tracectl::gui {
namespace {

constexpr size_t kMaxRecent = 20;

// Empty if the user has no home.
std::filesystem::path RecentListPath() {
  const std::filesystem::path state = ClientStateDirectory();
  return state.empty() ? state : state / "recent";
}

std::vector<std::string> RecentLines() {
  const std::string text = ReadWholeFile(RecentListPath(), 1 << 20).value_or("");
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

}  // namespace

std::vector<std::string> ReadRecentList() {
  std::vector<std::string> lines = RecentLines();
  std::erase_if(lines, [](const std::string& line) {
    std::error_code ignored;
    return line.starts_with('/') && !std::filesystem::exists(line, ignored);
  });
  return lines;
}

void AddToRecentList(const ViewOptions& opened) {
  // The traces of many ranks must not push out all else.
  constexpr size_t kMaxAddedAtOnce = 3;
  std::vector<std::string> lines;
  const auto add = [&](const std::string& line) {
    if (!line.empty() && !absl::StrContains(line, '\n') && lines.size() < kMaxRecent &&
        std::ranges::count(lines, line) == 0) {
      lines.push_back(line);
    }
  };
  for (size_t i = 0; i < std::min(opened.files.size(), kMaxAddedAtOnce); ++i)
    add(PathForDaemon(opened.files[i]).value_or(""));
  // The Open dialog would take a host without a port for a file.
  if (absl::StrContains(opened.connection.server, ':')) add(opened.connection.server);
  const std::filesystem::path path = RecentListPath();
  if (lines.empty() || path.empty()) return;
  std::ranges::for_each(RecentLines(), add);
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::filesystem::permissions(path.parent_path(), std::filesystem::perms::owner_all, ignored);
  std::ofstream out(path);
  for (const std::string& line : lines) out << line << '\n';
}

}  // namespace tracectl::gui
