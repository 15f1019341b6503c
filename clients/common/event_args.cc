#include "clients/common/event_args.h"

#include <string_view>

#include "absl/strings/ascii.h"
#include "simdjson.h"

namespace tracectl {
namespace {

bool ReadArg(simdjson::ondemand::field field, EventArg* arg) {
  std::string_view key;
  std::string_view text;
  simdjson::ondemand::json_type type{};
  if (field.unescaped_key().get(key) || field.value().type().get(type)) return false;
  const bool quoted = type == simdjson::ondemand::json_type::string;
  if ((quoted ? field.value().get_string() : simdjson::to_json_string(field.value())).get(text)) {
    return false;
  }
  *arg = {std::string(key), std::string(text)};
  if (!quoted) absl::StripAsciiWhitespace(&arg->value);
  return true;
}

}  // namespace

std::vector<EventArg> SplitArgs(absl::string_view json) {
  std::vector<EventArg> args;
  if (json.empty()) return args;
  const simdjson::padded_string padded(json.data(), json.size());
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  simdjson::ondemand::object object;
  if (parser.iterate(padded).get(document) || document.get_object().get(object)) {
    return {{"args", std::string(json)}};
  }
  for (auto member : object) {
    if (member.error() || !ReadArg(member.value_unsafe(), &args.emplace_back())) {
      return {{"args", std::string(json)}};
    }
  }
  return args;
}

}  // namespace tracectl
