#include "clients/common/filter_flags.h"

#include <string>

#include "absl/time/time.h"
#include "clients/common/time_parsing.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/duration.h"
#include "util/text/ranks.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

void AddPatternFlag(std::string usage, std::string help,
                    google::protobuf::RepeatedPtrField<std::string>* patterns, Flags* flags) {
  const auto add = [patterns](const std::string& pattern) {
    patterns->Add(ToValidUtf8(pattern));
    return absl::OkStatus();
  };
  flags->Add(std::move(usage), std::move(help), add).Takes(Flag::Arity::kRepeated);
}

void AddSourceFlags(v1::Filter* filter, Flags* flags) {
  AddPatternFlag("--host PATTERN", "Only these hosts", filter->mutable_hosts(), flags);
  const auto add_ranks = [filter](const std::string& text) {
    ASSIGN_OR_RETURN(const std::vector<int32_t> ranks, ParseRanks(text));
    filter->mutable_ranks()->Add(ranks.begin(), ranks.end());
    return absl::OkStatus();
  };
  flags->Add("--rank RANKS", "Only these ranks, such as 0 or 0-3,8", add_ranks)
      .Takes(Flag::Arity::kRepeated);
}

void AddEventFlags(v1::Filter* filter, Flags* flags) {
  flags->AddChoice("--device", "Only CPU or only GPU tracks", {"cpu", "gpu"}, [filter](int index) {
    filter->set_device(static_cast<v1::Device>(v1::DEVICE_CPU + index));
  });
  const auto add_kind = [filter](int index) {
    filter->add_kinds(static_cast<v1::EventKind>(v1::EVENT_KIND_SLICE + index));
  };
  flags->AddChoice("--kind", "Only these kinds of event", {"slice", "instant", "counter"}, add_kind)
      .Takes(Flag::Arity::kRepeated);
  AddPatternFlag("--cat PATTERN", "Only these categories", filter->mutable_categories(), flags);
  AddPatternFlag("--name PATTERN", "Only events with these names", filter->mutable_names(), flags);
  AddPatternFlag("--track PATTERN", "Only these tracks, by name or key", filter->mutable_tracks(),
                 flags);
  flags->Add("--min-dur DURATION", "Only slices at least this long, such as 250us",
             [filter](const std::string& text) {
               ASSIGN_OR_RETURN(const int64_t duration_ns, ParseDurationNs(text));
               filter->set_min_dur_ns(duration_ns);
               return absl::OkStatus();
             });
  flags->Add("--range A..B",
             "Only this time; either end may be left out. 1.5s counts from the first event, -5m "
             "back from the last, and @NANOSECONDS and 2024-04-01T09:44:06 are absolute",
             [filter](const std::string& text) {
               ASSIGN_OR_RETURN(*filter->mutable_range(), ParseRange(text, LocalZone()));
               return absl::OkStatus();
             });
}

}  // namespace

void AddFilterFlags(FilterScope scope, v1::Filter* filter, Flags* flags) {
  flags->SetHeading("Filters (a PATTERN is a whole name, in which * stands for any text)");
  AddPatternFlag("--run PATTERN", "Only these runs", filter->mutable_runs(), flags);
  if (scope >= FilterScope::kSources) AddSourceFlags(filter, flags);
  if (scope >= FilterScope::kEvents) AddEventFlags(filter, flags);
  flags->SetHeading("Options");
}

}  // namespace tracectl
