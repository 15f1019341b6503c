#include "daemon/ingest/watch/watch_spec.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/files/path_pattern.h"
#include "util/status_macros.h"
#include "util/system/file.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// `train.log*` on a command line is one log, however the shell orders its files.
void FindRelatives(std::span<WatchedPath> watches) {
  const auto stem_of = [](const WatchedPath& watch) {
    const auto [directory, name] = SplitPath(watch.path);
    return JoinPath(directory, RotationStem(name));
  };
  absl::flat_hash_map<std::string, std::vector<std::string>> names;
  for (const WatchedPath& watch : watches) {
    if (stem_of(watch) == WithoutGzipSuffix(watch.path)) names[stem_of(watch)];
  }
  for (const WatchedPath& watch : watches) {
    const auto family = names.find(stem_of(watch));
    if (family != names.end()) family->second.emplace_back(SplitPath(watch.path).second);
  }
  for (WatchedPath& watch : watches) {
    const auto family = names.find(stem_of(watch));
    if (family != names.end() && watch.arguments) watch.relatives = family->second;
  }
}

// As a shell completes them, or `find` prints them.
std::vector<std::string> TrimGlobs(std::vector<std::string> globs) {
  for (std::string& glob : globs) {
    glob = std::string(absl::StripSuffix(absl::StripPrefix(glob, "./"), "/"));
  }
  return globs;
}

}  // namespace

absl::Status IngestSettings::CheckAllowed(absl::string_view path,
                                          absl::string_view real_path) const {
  const auto holds = [&](const std::string& root) { return IsBeneath(real_path, root); };
  if (allowed_roots.empty() || std::ranges::any_of(allowed_roots, holds)) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat(path, " lies outside the directories that clients may watch (",
                   absl::StrJoin(allowed_roots, ", "), "); add it to allowed_roots in the config"));
}

absl::Status IngestSettings::CheckAllowed(const WatchedPath& watch) const {
  if (allowed_roots.empty()) return absl::OkStatus();
  const std::string fixed(watch.arguments ? watch.path : FixedPrefix(watch.path));
  return CheckAllowed(watch.path, ResolveLinks(fixed));
}

bool IngestSettings::Excludes(const WatchedPath& watch, const std::string& shown_path) const {
  const auto matches = [&](const std::string& glob) { return EndMatches(glob, shown_path); };
  return std::ranges::any_of(exclude, matches) || std::ranges::any_of(watch.exclude, matches);
}

absl::StatusOr<std::optional<absl::TimeZone>> LoadZone(const std::string& name) {
  if (name.empty()) return std::nullopt;
  absl::TimeZone zone;
  // Abseil would open any path that it is given.
  if (name.find_first_of(".:") == std::string::npos && name[0] != '/' &&
      absl::LoadTimeZone(name, &zone)) {
    return zone;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown time zone \"", name, "\"; use an IANA name such as UTC or Asia/Shanghai"));
}

absl::StatusOr<std::string> NormalPath(const std::string& path) {
  if (!absl::StartsWith(path, "/") || absl::StrContains(path, '\0')) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", path, "\" is not an absolute path; the daemon does not know your directory"));
  }
  std::string normal = std::filesystem::path(path).lexically_normal();
  if (normal.size() > 1 && normal.back() == '/') normal.pop_back();
  return normal;
}

absl::Status AddPaths(const WatchSpec& spec, bool from_config, std::vector<WatchedPath>& watches) {
  ASSIGN_OR_RETURN(const std::optional<absl::TimeZone> zone, LoadZone(spec.timezone));
  for (const std::string& given : spec.paths) {
    ASSIGN_OR_RETURN(std::string path, NormalPath(given));
    if (!spec.arguments && absl::StrContains(path, "**")) {
      return absl::InvalidArgumentError(absl::StrCat(
          path, ": a glob cannot have **; watch the directory, which includes all below it"));
    }
    watches.push_back({std::move(path), ToValidUtf8(spec.run), zone, TrimGlobs(spec.exclude),
                       spec.arguments, spec.once, from_config});
  }
  FindRelatives(std::span(watches).last(spec.paths.size()));
  return absl::OkStatus();
}

absl::StatusOr<ParsedConfig> ParseIngestConfig(const IngestConfig& config) {
  ParsedConfig parsed;
  for (const WatchSpec& spec : config.watches) {
    RETURN_IF_ERROR(AddPaths(spec, /*from_config=*/true, parsed.watches));
  }
  ASSIGN_OR_RETURN(parsed.settings.reader.zone, LoadZone(config.timezone));
  parsed.settings.exclude = TrimGlobs(config.exclude);
  for (const std::string& root : config.allowed_roots) {
    ASSIGN_OR_RETURN(const std::string path, NormalPath(root));
    parsed.settings.allowed_roots.push_back(ResolveLinks(path));
  }
  if (!config.rules_path.empty()) {
    ASSIGN_OR_RETURN(parsed.rules_text, ReadWholeFile(config.rules_path, kMaxRuleFileBytes));
    ASSIGN_OR_RETURN(RuleSet rules, RuleSet::FromYaml(parsed.rules_text, config.rules_path));
    parsed.settings.reader.rule_file = std::make_shared<RuleSet>(std::move(rules));
  }
  return parsed;
}

absl::Status CheckWatch(const WatchedPath& watch, const IngestSettings& settings) {
  // First, so that a refusal tells nothing of what is out there.
  RETURN_IF_ERROR(settings.CheckAllowed(watch));
  struct stat info{};
  if (!watch.arguments) return absl::OkStatus();
  if (stat(watch.path.c_str(), &info) != 0) return ErrnoStatus(watch.path);
  if (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      watch.path, ": it is a pipe or a device, and only files are read; save its content to one"));
}

}  // namespace tracectl
