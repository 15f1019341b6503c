#include "daemon/formats/causes/causes.h"

#include <yaml-cpp/yaml.h>

#include <utility>

#include "absl/strings/string_view.h"

namespace tracectl {
namespace {

constexpr std::pair<absl::string_view, absl::string_view> kCauseFiles[] = {
#include "daemon/formats/causes.inc"
};

std::vector<Cause> ParseCauses() {
  std::vector<Cause> causes;
  for (const YAML::Node& node : YAML::Load(std::string(kCauseFiles[0].second))["causes"]) {
    Cause cause = {.role = ParseRole(node["role"].Scalar()).value(),
                   .precedence = static_cast<int>(causes.size()),
                   .name = node["shown_as"].as<std::string>(node["role"].Scalar()),
                   .blames = node["blames"].as<bool>(false),
                   .follows = node["follows"].as<bool>(false),
                   .hangs = node["hangs"].as<bool>(false),
                   .outside = node["outside"].as<bool>(false),
                   .signals = node["signals"].as<std::vector<int>>(std::vector<int>()),
                   .advice = node["advice"].Scalar()};
    for (const YAML::Node& other : node["symptom_of"]) {
      cause.symptom_of.push_back(ParseRole(other.Scalar()).value());
    }
    causes.push_back(std::move(cause));
  }
  return causes;
}

const std::vector<Cause>& AllCauses() {
  static const auto& causes = *new std::vector(ParseCauses());
  return causes;
}

}  // namespace

const Cause& CauseOf(Role failure) {
  return *std::ranges::find(AllCauses(), IsFailure(failure) ? failure : Role::kException,
                            &Cause::role);
}

const Cause& CauseOfSignal(int signal) {
  for (const Cause& cause : AllCauses()) {
    if (std::ranges::count(cause.signals, signal) > 0) return cause;
  }
  return CauseOf(Role::kCrash);
}

}  // namespace tracectl
