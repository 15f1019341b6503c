#include "util/flags/config_file.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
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

std::string ConfigKeyOf(const CLI::Option* option) {
  return absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}});
}

// Returns what is wrong with `value`, if anything.
std::string SetOption(const std::string& path, const YAML::Node& value, CLI::Option* option) {
  const bool many = option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
  const std::string type = option->get_type_name();
  const bool is_path = type == "FILE" || type == "DIR" || type == "PATH";
  const bool is_list = many && (value.IsSequence() || value.IsNull());
  for (const YAML::Node& item : is_list ? std::vector<YAML::Node>(value.begin(), value.end())
                                        : std::vector<YAML::Node>{value}) {
    if (!item.IsScalar() || item.Scalar().empty()) {
      return absl::StrCat("expected one ", type, ", in quotes if it holds brackets or a colon");
    }
    option->add_result(is_path ? ResolveFrom(path, item.Scalar()) : item.Scalar());
  }
  try {
    if (!option->empty()) option->run_callback();
  } catch (const CLI::ParseError& error) {
    return std::string(absl::StripPrefix(error.what(), option->get_name() + ": "));
  }
  return "";
}

absl::Status SetFromDocument(const std::string& path, const YAML::Node& root, CLI::App& app,
                             std::set<std::string>* seen) {
  if (!root.IsNull() && !root.IsMap()) {
    return ConfigError(path, root.Mark(),
                       "expected lines like 'key: value', with an ASCII colon and a space");
  }
  const auto options = app.get_options([](CLI::Option* o) { return o->get_configurable(); });
  for (const auto& entry : root) {
    const std::string& key = entry.first.Scalar();
    const auto error = [&](const auto&... parts) {
      return ConfigError(path, entry.first.Mark(), absl::StrCat(parts...));
    };
    const auto option = std::ranges::find(options, key, ConfigKeyOf);
    if (option == options.end()) {
      const auto append = [](std::string* out, auto* known) { *out += ConfigKeyOf(known); };
      return error("unknown key '", key, "'; use ", absl::StrJoin(options, ", ", append));
    }
    if (!seen->insert(key).second) return error("'", key, "' is set twice; remove one");
    const std::string problem = (*option)->empty() ? SetOption(path, entry.second, *option) : "";
    if (!problem.empty()) return error(key, ": ", problem);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetOptionsFromFile(const std::string& path, CLI::App& app) {
  ASSIGN_OR_RETURN(std::string text, ReadWholeFile(path, /*max_bytes=*/1 << 20));
  // YAML ends lines at a lone CR too, but to yaml-cpp such a file may be one long comment.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::set<std::string> seen;
  try {
    // A second document would otherwise be passed over in silence.
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      RETURN_IF_ERROR(SetFromDocument(path, document, app, &seen));
    }
  } catch (const YAML::Exception& error) {
    return ConfigError(path, error.mark, absl::StrCat("not valid YAML: ", error.msg));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
