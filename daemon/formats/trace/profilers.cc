#include "daemon/formats/trace/profilers.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/formats/syntax/yaml_mapping.h"

namespace tracectl {
namespace {

constexpr std::pair<const char*, const char*> kProfilersFile[] = {
#include "daemon/formats/trace.inc"
};

struct Profilers {
  using Words = std::vector<std::string>;

  static const Profilers& BuiltIn() {
    static const auto* const profilers = new Profilers(YAML::Load(kProfilersFile[0].second));
    return *profilers;
  }

  explicit Profilers(const YAML::Node& file)
      : gpu_categories(file["gpu_categories"].as<Words>()),
        cpu_categories(file["cpu_categories"].as<Words>()),
        gpu_flows(file["gpu_flows"].as<Words>()),
        gpu_names(YamlPattern(file["gpu_names"]).value()),
        gpu_queues(YamlPattern(file["gpu_queues"]).value()) {
    for (const auto& entry : file["kineto_categories"]) {
      kineto_categories.emplace(entry.first.Scalar(), entry.second.Scalar());
    }
    for (const auto& entry : file["processes"]) {
      processes.emplace_back(entry.first.Scalar(), YamlPattern(entry.second).value());
    }
  }

  Words gpu_categories;
  Words cpu_categories;
  Words gpu_flows;
  Pattern gpu_names;
  Pattern gpu_queues;
  absl::flat_hash_map<std::string, std::string> kineto_categories;
  std::vector<std::pair<std::string, Pattern>> processes;
};

bool Finds(const Pattern& pattern, absl::string_view text) {
  return !text.empty() && pattern.Search(text) == SearchResult::kMatch;
}

}  // namespace

std::optional<Device> DeviceOfCategory(absl::string_view category) {
  if (std::ranges::count(Profilers::BuiltIn().gpu_categories, category)) return Device::kGpu;
  if (std::ranges::count(Profilers::BuiltIn().cpu_categories, category)) return Device::kCpu;
  return std::nullopt;
}

bool FlowEndsOnDevice(absl::string_view category) {
  return std::ranges::count(Profilers::BuiltIn().gpu_flows, category) > 0;
}

bool NamesAccelerator(absl::string_view name) {
  return Finds(Profilers::BuiltIn().gpu_names, name);
}

absl::string_view KinetoCategory(absl::string_view category) {
  const auto& known = Profilers::BuiltIn().kineto_categories;
  const auto found = known.find(category);
  return found == known.end() ? category : found->second;
}

absl::string_view GpuOfQueue(absl::string_view track_name) {
  std::array<absl::string_view, kMaxPatternGroups> groups;
  if (track_name.empty()) return "";
  const SearchResult result =
      Profilers::BuiltIn().gpu_queues.Search({track_name}, 0, groups.data());
  return result == SearchResult::kMatch ? groups[1] : "";
}

absl::string_view ProfilerOfProcess(absl::string_view name) {
  for (const auto& [profiler, pattern] : Profilers::BuiltIn().processes) {
    if (Finds(pattern, name)) return profiler;
  }
  return "";
}

}  // namespace tracectl
