#include "clients/common/filter_flags.h"

#include <string>

#include "absl/time/time.h"
#include "clients/common/time_parsing.h"
#include "util/flags/command_line.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/duration.h"
#include "util/text/ranks.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

void AddPatternFlag(std::string name, std::string help,
                    google::protobuf::RepeatedPtrField<std::string>* patterns, CLI::App& app) {
  const auto add = [patterns](const std::string& pattern) {
    patterns->Add(ToValidUtf8(pattern));
    return absl::OkStatus();
  };
  app.add_option(std::move(name))
      ->description(std::move(help))
      ->type_name("PATTERN")
      ->check(Into(add))
      ->take_all();
}

void AddSourceFlags(v1::Filter* filter, CLI::App& app) {
  AddPatternFlag("--host", "Only these hosts", filter->mutable_hosts(), app);
  const auto add_ranks = [filter](const std::string& text) {
    ASSIGN_OR_RETURN(const std::vector<int32_t> ranks, ParseRanks(text));
    filter->mutable_ranks()->Add(ranks.begin(), ranks.end());
    return absl::OkStatus();
  };
  app.add_option("--rank", "Only these ranks, such as 0 or 0-3,8")
      ->type_name("RANKS")
      ->check(Into(add_ranks))
      ->take_all();
}

void AddEventFlags(v1::Filter* filter, CLI::App& app) {
  AddChoice(app, "--device", "Only CPU or only GPU tracks", {"cpu", "gpu"}, [filter](int index) {
    filter->set_device(static_cast<v1::Device>(v1::DEVICE_CPU + index));
  });
  const auto add_kind = [filter](int index) {
    filter->add_kinds(static_cast<v1::EventKind>(v1::EVENT_KIND_SLICE + index));
  };
  AddChoice(app, "--kind", "Only these kinds of event", {"slice", "instant", "counter"}, add_kind)
      ->take_all();
  AddPatternFlag("--cat", "Only these categories", filter->mutable_categories(), app);
  AddPatternFlag("--name", "Only events with these names", filter->mutable_names(), app);
  AddPatternFlag("--track", "Only these tracks, by name or key", filter->mutable_tracks(), app);
  app.add_option("--min-dur", "Only slices at least this long, such as 250us")
      ->type_name("DURATION")
      ->check(Into([filter](const std::string& text) {
        ASSIGN_OR_RETURN(const int64_t duration_ns, ParseDurationNs(text));
        filter->set_min_dur_ns(duration_ns);
        return absl::OkStatus();
      }));
  app.add_option(
         "--range",
         "Only this time; either end may be left out. 1.5s counts from the first\n"
         "event, -5m back from the last, and @NANOSECONDS and\n2024-04-01T09:44:06 are absolute")
      ->type_name("A..B")
      ->check(Into([filter](const std::string& text) {
        ASSIGN_OR_RETURN(*filter->mutable_range(), ParseRange(text, LocalZone()));
        return absl::OkStatus();
      }));
}

}  // namespace

void AddFilterFlags(FilterScope scope, v1::Filter* filter, CLI::App& app) {
  app.option_defaults()->group(
      "Filters (a PATTERN is a whole name, in which * stands for any text)");
  AddPatternFlag("--run", "Only these runs", filter->mutable_runs(), app);
  if (scope >= FilterScope::kSources) AddSourceFlags(filter, app);
  if (scope >= FilterScope::kEvents) AddEventFlags(filter, app);
  app.option_defaults()->group("Options");
}

}  // namespace tracectl
