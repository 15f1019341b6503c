#include "daemon/formats/xplane/plane.h"

#include <utility>

#include "absl/strings/match.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/protobuf/message_limits.h"
#include "daemon/formats/trace/profilers.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/formats/xplane/schema.h"
#include "util/text/utf8.h"

namespace tracectl::xplane {
namespace {

constexpr DiagnosticKind kTotalWithoutStart = {
    "total_without_start", Severity::kSkipped,
    "an event is the total of several, and has no place in time"};

// What a map takes for an entry, beside its text.
constexpr size_t kEntryBytes = 160;

// The line's start plus `offset_ps`, to the nearest nanosecond.
std::optional<int64_t> TimeOn(const Line& line, int64_t offset_ps) {
  const int64_t offset_ns = offset_ps / 1000 + offset_ps % 1000 / 500;
  int64_t time_ns = 0;
  if (__builtin_add_overflow(line.start_ns, offset_ns, &time_ns)) return std::nullopt;
  return time_ns;
}

// Ids count within a type of context. Launches have the key of their id alone.
uint64_t ContextKey(uint64_t type, uint64_t id) { return id + (type + 1) * 0x9E3779B97F4A7C15; }

}  // namespace

enum class Plane::Meaning : uint8_t {
  kNone,
  kStartTime,
  kKernel,
  kMemcpy,
  kMemset,
  kCategory,
  kStep,
  kCorrelation,
  kProducerId,
  kProducerType,
  kConsumerId,
  kConsumerType,
};

Plane::Meaning Plane::MeaningOf(absl::string_view stat_name) {
  constexpr std::pair<absl::string_view, Meaning> kMeanings[] = {
      {"profile_start_time", Meaning::kStartTime},
      {"kernel_details", Meaning::kKernel},
      {"memcpy_details", Meaning::kMemcpy},
      {"memset_details", Meaning::kMemset},
      {"hlo_category", Meaning::kCategory},
      {"step_num", Meaning::kStep},
      {"correlation_id", Meaning::kCorrelation},
      {"_p", Meaning::kProducerId},
      {"_pt", Meaning::kProducerType},
      {"_c", Meaning::kConsumerId},
      {"_ct", Meaning::kConsumerType}};
  for (const auto& [name, meaning] : kMeanings) {
    if (name == stat_name) return meaning;
  }
  return Meaning::kNone;
}

Plane::Plane(std::string name) : name_(std::move(name)), is_device_(NamesAccelerator(name_)) {}

// "/device:TPU:3" is known as 3, as a GPU is in Kineto's traces.
Description Plane::Describe() const {
  return {.name = name_,
          .shown_id = name_.substr(name_.rfind(':') + 1),
          .sort_index = is_device_ ? 0 : 1,  // A host has dozens of threads.
          .device = is_device_ ? Device::kGpu : Device::kCpu};
}

void Plane::AddStatMetadata(absl::string_view entry) {
  const absl::string_view name =
      wire::Find(wire::Find(entry, MapEntry::kValue).bytes, XMetadata::kName).bytes;
  stat_types_[wire::Find(entry, MapEntry::kKey).value] = {std::string(name), MeaningOf(name)};
  table_bytes_ += kEntryBytes + name.size();
}

void Plane::AddEventMetadata(absl::string_view entry) {
  absl::string_view name;
  absl::string_view display_name;
  Traits traits;
  ArgsWriter args;
  for (const wire::Field& field : wire::Fields(wire::Find(entry, MapEntry::kValue).bytes)) {
    if (field.id == XMetadata::kName) name = field.bytes;
    if (field.id == XMetadata::kDisplayName) display_name = field.bytes;
    if (field.id == XMetadata::kStat) ReadStat(field.bytes, traits, args);
  }
  if (!display_name.empty() && display_name != name) {
    args.Key("long_name");
    args.String(std::exchange(name, display_name));
  }
  const EventType& type = event_types_[wire::Find(entry, MapEntry::kKey).value] = {
      ToValidUtf8(name), std::string(args.Finish()), ToValidUtf8(traits.hlo_category),
      traits.is_step};
  table_bytes_ += kEntryBytes + type.name.size() + type.args.size() + type.category.size();
}

std::optional<int64_t> Plane::StartTimeIn(absl::string_view stat) const {
  const auto type = stat_types_.find(wire::Find(stat, XStat::kMetadataId).value);
  if (type == stat_types_.end() || type->second.meaning != Meaning::kStartTime) return std::nullopt;
  return wire::Find(stat, XStat::kUint).integer() | wire::Find(stat, XStat::kInt).integer();
}

void Plane::ReadStat(absl::string_view stat, Traits& traits, ArgsWriter& args) const {
  uint64_t id = 0;
  wire::Field value;
  for (const wire::Field& field : wire::Fields(stat)) {
    if (field.id == XStat::kMetadataId) {
      id = field.value;
    } else {
      value = field;
    }
  }
  const auto type = stat_types_.find(id);
  if (type == stat_types_.end()) return;
  if (value.id == XStat::kReference) {
    const auto text = stat_types_.find(value.value);
    value = {.id = XStat::kString};
    if (text != stat_types_.end()) value.bytes = text->second.name;
  }

  switch (type->second.meaning) {
    case Meaning::kProducerId:
      traits.produces = value.value;
      return;
    case Meaning::kProducerType:
      traits.produced_type = value.value;
      return;
    case Meaning::kConsumerId:
      traits.consumes = value.value;
      return;
    case Meaning::kConsumerType:
      traits.consumed_type = value.value;
      return;
    case Meaning::kCorrelation:
      traits.correlation = value.value;
      break;
    case Meaning::kKernel:
      traits.category = "kernel";
      break;
    case Meaning::kMemcpy:
      traits.category = "gpu_memcpy";
      break;
    case Meaning::kMemset:
      traits.category = "gpu_memset";
      break;
    case Meaning::kCategory:
      traits.hlo_category = value.bytes;
      break;
    case Meaning::kStep:
      traits.is_step = true;
      break;
    case Meaning::kStartTime:
    case Meaning::kNone:
      break;
  }

  // Values in bytes are whole programs and other messages, which nobody could read.
  if (value.id < XStat::kDouble || value.id > XStat::kString || !args.HasRoom()) return;
  args.Key(type->second.name);
  if (value.id == XStat::kDouble) args.Real(value.real());
  if (value.id == XStat::kUint) args.Whole(value.value);
  if (value.id == XStat::kInt) args.Whole(value.integer());
  if (value.id == XStat::kString) args.String(value.bytes);
}

size_t Plane::AddEvent(absl::string_view message, const Line& line, ImportedEvent event,
                       ArgsWriter& args, TraceEvents& events) const {
  uint64_t type_id = 0;
  int64_t offset_ps = 0;
  int64_t duration_ps = 0;
  Traits traits;
  args.Start();
  for (const wire::Field& field : wire::Fields(message)) {
    if (field.id == XEvent::kMetadataId) type_id = field.value;
    if (field.id == XEvent::kOffsetPs) offset_ps = field.integer();
    if (field.id == XEvent::kDurationPs) duration_ps = field.integer();
    if (field.id == XEvent::kStat) ReadStat(field.bytes, traits, args);
    if (field.id == XEvent::kOccurrences) {
      events.diagnostics().Add(kTotalWithoutStart, {event.offset});
      return 0;
    }
  }

  if (const auto type = event_types_.find(type_id); type != event_types_.end()) {
    event.label = {type->second.name, type->second.category};
    traits.is_step |= type->second.is_step;
    args.Members(type->second.args);
  } else {
    events.diagnostics().Add(wire::kUnknownName, {event.offset});
  }
  // A launch has its kernel's details, and so may the lines that sum up the streams.
  if (is_device_ && absl::StartsWith(line.name, "Stream")) event.label.category = traits.category;
  if (traits.is_step && !is_device_) event.label.role = Role::kStep;
  if (args.cut()) events.diagnostics().Add(wire::kArgsTooLarge, {event.offset});
  event.args = args.Finish();

  // Rounding the end, and not the duration, keeps a slice within its parent.
  int64_t end_ps = 0;
  const bool overflows = __builtin_add_overflow(offset_ps, duration_ps, &end_ps);
  const std::optional<int64_t> start_ns = TimeOn(line, offset_ps);
  const std::optional<int64_t> end_ns = TimeOn(line, end_ps);
  if (overflows || duration_ps < 0 || !start_ns || !end_ns) {
    events.diagnostics().Add(trace_diagnostics::kBadTime, {event.offset});
    return event.args.size();
  }
  event.time_ns = *start_ns;
  if (duration_ps == 0 && event.label.category.empty()) {
    events.AddInstant(event);
  } else {
    events.AddSlice(event, *end_ns - *start_ns);
  }
  AddFlowPoints(traits, event, events);
  return event.label.name.size() + event.label.category.size() + event.args.size();
}

void Plane::AddFlowPoints(const Traits& traits, ImportedEvent event, TraceEvents& events) const {
  const auto add = [&](absl::string_view name, uint64_t key, FlowPart part) {
    event.label = {name, name};
    events.AddFlowPoint(event, key, part, FlowSlice::kEnclosing);
  };
  if (traits.correlation) {
    add("launch", *traits.correlation, is_device_ ? FlowPart::kEnd : FlowPart::kStart);
  }
  if (traits.produces) {
    add("context", ContextKey(traits.produced_type, *traits.produces), FlowPart::kStart);
  }
  if (traits.consumes) {
    add("context", ContextKey(traits.consumed_type, *traits.consumes), FlowPart::kEnd);
  }
}

}  // namespace tracectl::xplane
