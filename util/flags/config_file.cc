#include "util/flags/config_file.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "util/status_macros.h"
#include "util/system/file.h"
#include "yaml-cpp/yaml.h"

namespace tracectl {
namespace {

absl::Status ConfigError(const std::string& path, const YAML::Mark& mark,
                         absl::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat(path, ":", mark.line + 1, ":", mark.column + 1, ": ", problem));
}

std::string ResolveFrom(const std::string& config_path, const std::string& file) {
  if (const char* home = std::getenv("HOME"); home != nullptr && file.starts_with("~/")) {
    return home + file.substr(1);
  }
  return std::filesystem::path(config_path).parent_path() / file;
}

absl::Status SetFromScalar(const std::string& path, const YAML::Node& value, const Flag& flag) {
  if (flag.arity == Flag::Arity::kSwitch) {
    bool on = false;
    if (!YAML::convert<bool>::decode(value, on)) {
      return absl::InvalidArgumentError("expected true or false");
    }
    return on ? flag.set("") : absl::OkStatus();
  }
  const std::string name = flag.value_name();
  if (!value.IsScalar() || value.Scalar().empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("expected one ", name, ", in quotes if it holds brackets or a colon"));
  }
  const bool is_path = name == "FILE" || name == "DIR" || name == "PATH";
  return flag.set(is_path ? ResolveFrom(path, value.Scalar()) : value.Scalar());
}

absl::Status SetFromValue(const std::string& path, const YAML::Node& value, const Flag& flag) {
  const bool many = flag.arity == Flag::Arity::kRepeated || flag.arity == Flag::Arity::kSeveral;
  if (!many || value.IsScalar() || value.IsMap()) return SetFromScalar(path, value, flag);
  for (const YAML::Node& item : value) RETURN_IF_ERROR(SetFromScalar(path, item, flag));
  return absl::OkStatus();
}

absl::Status SetFromDocument(const std::string& path, const YAML::Node& root, const Flags& flags) {
  if (!root.IsNull() && !root.IsMap()) {
    return ConfigError(path, root.Mark(),
                       "expected lines like 'key: value', with an ASCII colon and a space");
  }
  std::set<std::string> seen;
  for (const auto& entry : root) {
    const std::string& key = entry.first.Scalar();
    const auto error = [&](const auto&... parts) {
      return ConfigError(path, entry.first.Mark(), absl::StrCat(parts...));
    };
    const auto flag = std::ranges::find(flags.all(), key, ConfigKeyOf);
    if (flag == flags.all().end()) {
      const auto append = [](std::string* out, const Flag& known) { *out += ConfigKeyOf(known); };
      return error("unknown key '", key, "'; use ", absl::StrJoin(flags.all(), ", ", append));
    }
    if (!seen.insert(key).second) return error("'", key, "' is set twice; remove one");
    const absl::Status status = SetFromValue(path, entry.second, *flag);
    if (!status.ok()) return error(key, ": ", status.message());
  }
  return absl::OkStatus();
}

}  // namespace

std::string ConfigKeyOf(const Flag& flag) {
  return absl::StrReplaceAll(flag.names().back(), {{"--", ""}, {"-", "_"}});
}

absl::Status SetFlagsFromFile(const std::string& path, const Flags& flags) {
  ASSIGN_OR_RETURN(std::string text, ReadWholeFile(path, /*max_bytes=*/1 << 20));
  // YAML ends lines at a lone CR too, but to yaml-cpp such a file may be one long comment.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  try {
    // A second document would otherwise be passed over in silence.
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      RETURN_IF_ERROR(SetFromDocument(path, document, flags));
    }
  } catch (const YAML::Exception& error) {
    return ConfigError(path, error.mark, absl::StrCat("not valid YAML: ", error.msg));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
