#include "daemon/formats/log/rules/perf_config.h"

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

struct PerfDefaults {
  TimeFormat time_format;
  std::string pid;
  std::string tid;
};

absl::StatusOr<std::string> TextOr(YamlMapping& mapping, absl::string_view key,
                                   const std::string& otherwise) {
  const std::optional<YAML::Node> node = mapping.Get(key);
  return node ? YamlText(*node) : otherwise;
}

absl::StatusOr<TimeFormat> ReadPerfTimeFormat(YamlMapping& trace) {
  ASSIGN_OR_RETURN(const std::string unit, TextOr(trace, "timestamp_unit", "unix_ms"));
  const std::optional<YAML::Node> format = trace.Get("timestamp_format");
  if (const std::optional<TimeFormat> named = TimeFormat::Named(unit)) return *named;
  const YAML::Node unit_node = *trace.Get("timestamp_unit");
  if (unit != "datetime") {
    return YamlError(unit_node, absl::StrCat("unknown timestamp_unit '", unit,
                                             "'; use datetime, unix_ms, unix_s or relative_ms"));
  }
  if (!format) {
    return YamlError(unit_node,
                     "datetime needs a format; add timestamp_format: '%Y-%m-%d %H:%M:%S,%f'");
  }
  ASSIGN_OR_RETURN(const std::string text, YamlText(*format));
  absl::StatusOr<TimeFormat> result = TimeFormat::Strptime(text);
  return result.ok() ? result : YamlError(*format, result.status().message());
}

absl::Status CompilePerfEdge(YamlMapping& event, Verb verb, const PerfDefaults& defaults,
                             CompiledRules* rules) {
  const bool is_end = verb == Verb::kEnd;
  ASSIGN_OR_RETURN(const YAML::Node name_node, event.Require("name"));
  ASSIGN_OR_RETURN(const std::string name, YamlText(name_node));
  ASSIGN_OR_RETURN(const YAML::Node source,
                   event.Require(is_end ? "end_pattern" : "start_pattern"));
  ASSIGN_OR_RETURN(const Pattern pattern, YamlPattern(source));
  ASSIGN_OR_RETURN(const std::string pid, TextOr(event, "pid", defaults.pid));
  ASSIGN_OR_RETURN(const std::string tid, TextOr(event, "tid", defaults.tid));

  Rule rule = {.pattern = pattern,
               .file = static_cast<uint32_t>(rules->files.size() - 1),
               .line = source.Mark().line + 1,
               .label = absl::StrCat(is_end ? "end " : "begin ", name),
               .unless_previous_matched = is_end,
               .time_group = 1,
               .time_format = defaults.time_format,
               .pid = TextTemplate(pid)};
  if (const std::optional<YAML::Node> group = event.Get("time_group")) {
    ASSIGN_OR_RETURN(rule.time_group, YamlGroup(*group, pattern));
  } else if (pattern.group_count() < 2) {
    return YamlError(source, "the pattern captures no time; put parentheses around the timestamp");
  }
  Action action = {.verb = verb,
                   .index = rules->action_count++,
                   .name = TextTemplate(name),
                   .category = TextTemplate(name),
                   .track = TextTemplate(tid),
                   .track_title = name,
                   .queues_up = true};
  if (const std::optional<YAML::Node> node = event.Get("id_group")) {
    ASSIGN_OR_RETURN(const int group, YamlGroup(*node, pattern));
    action.id =
        Expression({.kind = Symbol::Kind::kMatchGroup, .index = static_cast<uint32_t>(group)});
  }
  rule.actions.push_back(std::move(action));
  rules->rules.push_back(std::move(rule));
  return absl::OkStatus();
}

// A track is named after its event, unless several share it.
void RetitleSharedTracks(std::span<Rule> rules) {
  const auto place = [](const Rule& rule) {
    return std::pair(rule.pid.plain_text(), rule.actions[0].track.plain_text());
  };
  absl::flat_hash_map<std::pair<std::string, std::string>, std::string> titles;
  for (const Rule& rule : rules) {
    const std::string& name = rule.actions[0].track_title;
    std::string& title = titles.try_emplace(place(rule), name).first->second;
    if (title != name) title = "events";
  }
  for (Rule& rule : rules) rule.actions[0].track_title = titles[place(rule)];
}

void WarnOfUnknownKey(const YamlMapping& mapping, CompiledRules* rules) {
  const absl::Status status = mapping.CheckKeys();
  if (!status.ok()) rules->warnings.emplace_back(status.message());
}

}  // namespace

absl::Status CompilePerfConfig(const YAML::Node& node, CompiledRules* rules) {
  ASSIGN_OR_RETURN(YamlMapping trace, YamlMapping::Of(node, "the trace section"));
  PerfDefaults defaults;
  ASSIGN_OR_RETURN(defaults.time_format, ReadPerfTimeFormat(trace));
  ASSIGN_OR_RETURN(defaults.pid, TextOr(trace, "pid", "0"));
  ASSIGN_OR_RETURN(defaults.tid, TextOr(trace, "tid", "0"));
  ASSIGN_OR_RETURN(rules->output, TextOr(trace, "output", ""));
  ASSIGN_OR_RETURN(const YAML::Node events, trace.Require("events"));
  if (!events.IsSequence() || events.size() == 0) {
    return YamlError(events, "expected a list of events, each starting with '- name:'");
  }
  WarnOfUnknownKey(trace, rules);

  const size_t first = rules->rules.size();
  for (const YAML::Node& event_node : events) {
    ASSIGN_OR_RETURN(YamlMapping event, YamlMapping::Of(event_node, "an event"));
    RETURN_IF_ERROR(CompilePerfEdge(event, Verb::kBegin, defaults, rules));
    RETURN_IF_ERROR(CompilePerfEdge(event, Verb::kEnd, defaults, rules));
    WarnOfUnknownKey(event, rules);
  }
  RetitleSharedTracks(std::span(rules->rules).subspan(first));
  return absl::OkStatus();
}

}  // namespace tracectl
