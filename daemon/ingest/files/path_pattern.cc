#include "daemon/ingest/files/path_pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <system_error>

#include "absl/strings/str_split.h"
#include "util/status_macros.h"
#include "util/system/directory.h"

namespace tracectl {
namespace {

constexpr char kWildcards[] = "*?[";
constexpr int kMaxLinks = 40;  // As in the kernel.

absl::StatusOr<PathMatch> ResolveNamed(const std::string& path) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot find it");
  if (std::filesystem::is_directory(real, error)) return PathMatch{{real, path}, "", path};
  const auto [directory, file] = SplitPath(real);
  const auto [shown_directory, shown_file] = SplitPath(path);
  return PathMatch{
      {std::string(directory), std::string(file == shown_file ? shown_directory : directory)},
      std::string(file),
      path};
}

// std::filesystem::weakly_canonical() follows a link only if its target exists.
std::filesystem::path Resolve(std::filesystem::path real, const std::filesystem::path& rest,
                              int& links_left) {
  for (const std::filesystem::path& name : rest) {
    if (name.empty() || name == ".") continue;
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(real / name, not_a_link);
    if (!not_a_link && --links_left >= 0) {
      real = Resolve(real, target, links_left);
    } else {
      real = name == ".." ? real.parent_path() : real / name;
    }
  }
  return real;
}

// What cannot be entered or listed has no matches.
void Descend(const Folder& folder, std::span<const std::string> patterns, int varying_names,
             std::vector<PathMatch>& matches) {
  const absl::StatusOr<UniqueFd> directory = OpenDirectory(folder.real);
  if (!directory.ok()) return;
  std::vector<std::string> names = {patterns.front()};
  if (patterns.front().find_first_of(kWildcards) != std::string::npos) {
    names = ListDirectory(directory->get()).value_or(std::vector<std::string>());
    std::erase_if(names, [&](const std::string& name) {
      // A directory may really be called "run[1]".
      return name != patterns.front() &&
             fnmatch(patterns.front().c_str(), name.c_str(), FNM_PERIOD) != 0;
    });
    std::ranges::sort(names);
  }
  for (const std::string& name : names) {
    const absl::StatusOr<FileStamp> stamp = StampAt(directory->get(), name);
    if (!stamp.ok()) continue;
    const Folder child = folder.Child(name);
    if (patterns.size() > 1) {
      if (stamp->directory()) Descend(child, patterns.subspan(1), varying_names, matches);
    } else if (stamp->directory()) {
      matches.push_back({child, "", child.shown, varying_names});
    } else {
      matches.push_back({folder, name, child.shown, varying_names});
    }
  }
}

}  // namespace

absl::string_view FixedPrefix(absl::string_view path) {
  const size_t wildcard = path.find_first_of(kWildcards);
  return wildcard == absl::string_view::npos ? path : SplitPath(path.substr(0, wildcard)).first;
}

std::string ResolveLinks(const std::string& path) {
  int links_left = kMaxLinks;
  return Resolve("/", path, links_left);
}

bool EndMatches(const std::string& glob, const std::string& path) {
  for (size_t start = 0;; ++start) {
    if (fnmatch(glob.c_str(), &path[start], FNM_PATHNAME) == 0) return true;
    start = path.find('/', start);
    if (start == std::string::npos) return false;
  }
}

absl::StatusOr<std::vector<PathMatch>> ExpandPath(const std::string& path, bool literal) {
  const std::string prefix(literal ? path : FixedPrefix(path));
  ASSIGN_OR_RETURN(const PathMatch start, ResolveNamed(prefix));
  if (prefix == path) return std::vector{start};

  const std::vector<std::string> patterns =
      absl::StrSplit(path.substr(prefix.size()), '/', absl::SkipEmpty());
  std::vector<PathMatch> matches;
  if (start.file.empty()) Descend(start.folder, patterns, patterns.size(), matches);
  if (matches.empty()) return absl::NotFoundError("nothing matches it");
  return matches;
}

}  // namespace tracectl
