#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/files/folder.h"

namespace tracectl {

// A directory or a file that a watched path stands for.
struct PathMatch {
  Folder folder;
  std::string file;  // Its real name in `folder`; empty if the match is the folder itself.
  std::string path;  // As its user knows it.
  // How many of the path's last names tell it from the pattern's other matches; 0 if it was named.
  int varying_names = 0;
};

// The start of `path`, up to the first name that has one of `*?[`.
absl::string_view FixedPrefix(absl::string_view path);

// The absolute `path` with its symbolic links resolved, whether or not their targets exist.
std::string ResolveLinks(const std::string& path);

// Whether `glob` matches all of `path`, or its last names.
bool EndMatches(const std::string& glob, const std::string& path);

// Finds what the absolute `path` names or, unless it is `literal`, matches as a shell's glob would.
// Links are followed in the names that the user wrote out, and in none that a wildcard leads to.
// NotFound if there is nothing.
absl::StatusOr<std::vector<PathMatch>> ExpandPath(const std::string& path, bool literal);

}  // namespace tracectl
