#include "daemon/formats/log/text/secret_pattern.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// A value in quotes, or else a word. It takes in none of the syntax of JSON that it may lie in.
constexpr absl::string_view kSecretValue =
    R"re((?:\\?["'])?+(?P<secret>(?<=["'])(?![,:\]}])[^"'\\\n]++)re"
    R"re(|(?<!["']|":)(?!(?:[Nn]one|null|[Tt]rue|[Ff]alse)\b|=)[^\s"'\\,)\]}]++))re";

}  // namespace

absl::StatusOr<SecretPattern> SecretPattern::Parse(const YAML::Node& node) {
  ASSIGN_OR_RETURN(Pattern pattern, YamlPattern(node));
  if (!pattern.FindGroup("secret")) {
    size_t offset = 0;
    const auto with_value =
        Pattern::Compile(absl::StrCat("(?:", node.Scalar(), ")", kSecretValue), &offset);
    if (!with_value.ok()) return YamlError(node, with_value.status().message());
    pattern = *with_value;
  }
  return SecretPattern{pattern, pattern.FindGroup("secret").value_or(0)};
}

std::optional<std::string> SecretPattern::Mask(const Subject& subject) const {
  thread_local std::array<absl::string_view, kMaxPatternGroups> groups;
  const absl::string_view text = subject.text;
  std::string masked;
  size_t copied = 0;
  for (size_t from = 0; from < text.size();) {
    const SearchResult result = pattern.Search(subject, from, groups.data());
    if (result == SearchResult::kTooCostly) return masked + "***";
    if (result == SearchResult::kNoMatch || groups[0].empty()) break;
    from = groups[0].end() - text.begin();
    const absl::string_view secret = groups[group];
    if (secret.empty() || secret.begin() < text.begin() + copied) continue;
    masked.append(text.begin() + copied, secret.begin()).append("***");
    copied = secret.end() - text.begin();
  }
  if (copied == 0) return std::nullopt;
  return masked.append(text.begin() + copied, text.end());
}

}  // namespace tracectl
