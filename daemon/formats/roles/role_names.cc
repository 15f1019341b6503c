#include "daemon/formats/roles/role_names.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "absl/strings/str_cat.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/stable_hash.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr std::pair<absl::string_view, absl::string_view> kRoleFiles[] = {
#include "daemon/formats/roles.inc"
};

// The value of `key`, which must be one of `words`, as the T with that word's index.
template <typename T>
absl::StatusOr<std::optional<T>> ReadChoice(YamlMapping& entry, absl::string_view key,
                                            std::initializer_list<absl::string_view> words) {
  const std::optional<YAML::Node> node = entry.Get(key);
  if (!node) return std::nullopt;
  ASSIGN_OR_RETURN(const std::string word, YamlText(*node));
  const auto* const found = std::ranges::find(words, word);
  if (found != words.end()) return static_cast<T>(found - words.begin());
  std::string message = absl::StrCat("`", key, "` must be one of:");
  for (const absl::string_view known : words) absl::StrAppend(&message, " ", known);
  return YamlError(*node, message);
}

}  // namespace

absl::StatusOr<Role> YamlRole(const YAML::Node& node) {
  ASSIGN_OR_RETURN(const std::string name, YamlText(node));
  if (const std::optional<Role> role = ParseRole(name)) return *role;
  return YamlError(node,
                   absl::StrCat("there is no role '", name, "'; use one of ", AllRoleNames()));
}

absl::StatusOr<RoleNames::Entry> RoleNames::Entry::Parse(const YAML::Node& node) {
  constexpr std::pair<absl::string_view, absl::string_view EventNames::*> kTexts[] = {
      {"category", &EventNames::category},
      {"process", &EventNames::process},
      {"track", &EventNames::track},
      {"name", &EventNames::name},
      {"calls", &EventNames::calls}};
  ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(node, "an entry of `roles`"));
  Entry entry;
  ASSIGN_OR_RETURN(const YAML::Node role, keys.Require("role"));
  ASSIGN_OR_RETURN(entry.role, YamlRole(role));
  ASSIGN_OR_RETURN(entry.from, ReadChoice<From>(keys, "from", {"trace", "log", "sample"}));
  ASSIGN_OR_RETURN(entry.kind,
                   ReadChoice<EventKind>(keys, "kind", {"slice", "instant", "counter"}));
  ASSIGN_OR_RETURN(entry.device, ReadChoice<Device>(keys, "device", {"cpu", "gpu"}));
  for (const auto& [key, text] : kTexts) {
    if (const std::optional<YAML::Node> source = keys.Get(key)) {
      ASSIGN_OR_RETURN(Pattern pattern, YamlPattern(*source));
      entry.patterns.emplace_back(text, std::move(pattern));
    }
  }
  RETURN_IF_ERROR(keys.CheckKeys());
  for (const YamlMapping::Entry& key : keys.entries()) {
    absl::StrAppend(&entry.text, key.name, ": ", key.value.Scalar(), "\n");
  }
  return entry;
}

RoleNames::From RoleNames::FromOf(const EventNames& event) {
  if (event.sampled) return From::kSample;
  return event.logged ? From::kLog : From::kTrace;
}

bool RoleNames::Entry::Matches(const EventNames& event) const {
  if ((from && *from != FromOf(event)) || kind.value_or(event.kind) != event.kind ||
      device.value_or(event.device) != event.device) {
    return false;
  }
  return std::ranges::all_of(patterns, [&](const auto& wanted) {
    return wanted.second.Search(event.*wanted.first) == SearchResult::kMatch;
  });
}

absl::StatusOr<RoleNames> RoleNames::Parse(const YAML::Node& list) {
  if (!list.IsSequence()) return YamlError(list, "`roles` must be a list");
  RoleNames names;
  for (const YAML::Node& node : list) {
    ASSIGN_OR_RETURN(names.entries_.emplace_back(), Entry::Parse(node));
  }
  return names;
}

// A command that reads only traces should not wait for the logs' file to be parsed.
const std::vector<RoleNames::Entry>& RoleNames::BuiltIn(From from) {
  const auto parse = [](absl::string_view file) {
    const std::string yaml(
        std::ranges::find(kRoleFiles, file, [](auto& row) { return row.first; })->second);
    return new std::vector(Parse(YAML::Load(yaml)["roles"]).value().entries_);
  };
  if (from == From::kSample) {
    static const auto* const of_samples = parse("samples");
    return *of_samples;
  }
  if (from == From::kLog) {
    static const auto* const of_logs = parse("logs");
    return *of_logs;
  }
  static const auto* const of_traces = parse("traces");
  return *of_traces;
}

uint64_t RoleNames::TraceFingerprint() const {
  const auto extend = [](uint64_t hash, const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      if (entry.from.value_or(From::kTrace) != From::kTrace) continue;
      hash = StableHash(absl::StrCat(hash, entry.text));
    }
    return hash;
  };
  static const uint64_t built_in = extend(0, BuiltIn(From::kTrace));
  return extend(built_in, entries_);
}

Role RoleNames::Of(const EventNames& event) const {
  for (const std::vector<Entry>* entries : {&entries_, &BuiltIn(FromOf(event))}) {
    for (const Entry& entry : *entries) {
      if (entry.Matches(event)) return entry.role;
    }
  }
  return Role::kNone;
}

}  // namespace tracectl
