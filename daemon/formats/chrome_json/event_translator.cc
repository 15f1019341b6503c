#include "daemon/formats/chrome_json/event_translator.h"

#include <charconv>
#include <optional>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/formats/chrome_json/chrome_diagnostics.h"
#include "daemon/formats/trace/memory_device.h"
#include "daemon/formats/trace/profilers.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/text/decimal.h"
#include "util/text/ranks.h"

namespace tracectl {
namespace {

// Each series of a counter repeats its name, so one event could otherwise fill the heap.
constexpr size_t kMaxSeriesBytes = 1 << 20;

// PyTorch's Python exporter writes these instants as slices that last as long as their parents.
constexpr absl::string_view kInstantCategory = "cpu_instant_event";

// Two numeric ids of one scope never share a key, and rising ones stay in order. For any other two
// ids the chance is 2^-64.
uint64_t KeyOfId(const TraceEvent& event, absl::string_view scope = "") {
  uint64_t id = 0;
  const auto [end, error] = std::from_chars(event.id.begin(), event.id.end(), id);
  if (error != std::errc() || end != event.id.end()) id = absl::HashOf(event.id);
  return id + absl::HashOf(event.category, scope, event.id_is_local ? event.pid : "");
}

Role StatedRole(const TraceEvent& event) {
  if (!event.role.empty()) return ParseRole(event.role).value_or(Role::kNone);
  // JAX's StepTraceAnnotation has a name of the user's choice and no category, so only args tell.
  const bool is_step = event.category.empty() && event.phase == 'X' && !event.args.empty() &&
                       absl::StrContains(event.args, R"("step_num")");
  return is_step ? Role::kStep : Role::kNone;
}

// Async slices get a track for each category.
ImportedEvent AsAsync(ImportedEvent event) {
  event.async = true;
  event.tid = event.label.category;
  return event;
}

}  // namespace

void EventTranslator::Add(const TraceEvent& event) {
  if (event.phase == 'M') return AddMetadata(event);
  if (!event.start_ns && absl::StrContains("XiIRnCBEbeSFstf", event.phase)) {
    return notes_.diagnostics.Add(trace_diagnostics::kBadTime, {event.offset});
  }
  const ImportedEvent imported = {.pid = event.pid,
                                  .tid = event.tid,
                                  .label = {event.name, event.category, StatedRole(event)},
                                  .time_ns = event.start_ns.value_or(0),
                                  .args = event.args,
                                  .lines = event.lines,
                                  .offset = event.offset};
  switch (event.phase) {
    case 'X':
      if (event.category == kInstantCategory) return AddInstant(event, imported);
      if (event.dur_ns.value_or(kOpenDuration) == kOpenDuration) {
        notes_.diagnostics.Add(trace_diagnostics::kNoDuration, {event.offset});
      }
      return events_.AddSlice(imported, event.dur_ns.value_or(kOpenDuration));
    case 'i':
    case 'I':
    case 'R':
    case 'n':
      return AddInstant(event, imported);
    case 'C':
      return AddCounter(event, imported);
    case 'B':
      return events_.AddBegin(imported, 0);
    case 'E':
      return events_.AddEnd(imported, 0);
    case 'b':
      return events_.AddBegin(AsAsync(imported), KeyOfId(event));
    case 'e':
      return events_.AddEnd(AsAsync(imported), KeyOfId(event));
    case 'S':
      return events_.AddBegin(AsAsync(imported), KeyOfId(event, absl::StrCat("S", event.name)));
    case 'F':
      return events_.AddEnd(AsAsync(imported), KeyOfId(event, absl::StrCat("S", event.name)));
    case 'T':  // Steps between S and F.
    case 'p':
      return;
    case 's':
      return events_.AddFlowPoint(imported, KeyOfId(event), FlowPart::kStart,
                                  FlowSlice::kEnclosing);
    case 't':
      return events_.AddFlowPoint(imported, KeyOfId(event), FlowPart::kStep, FlowSlice::kEnclosing);
    case 'f':
      return events_.AddFlowPoint(imported, KeyOfId(event), FlowPart::kEnd,
                                  event.binds_enclosing ? FlowSlice::kEnclosing : FlowSlice::kNext);
    default:
      return notes_.diagnostics.Add(chrome_diagnostics::kUnknownPhase, {event.offset});
  }
}

// PyTorch's memory instants also give counters, which an export already holds.
void EventTranslator::AddInstant(const TraceEvent& event, const ImportedEvent& instant) {
  events_.AddInstant(instant);
  const absl::string_view type = event.Field("Device Type");
  if (type.empty() || notes_.own_output) return;
  const std::string device = MemoryDeviceName(type, event.Field("Device Id"));
  for (const auto& [key, suffix] :
       {std::pair("Total Allocated", " allocated"), std::pair("Total Reserved", " reserved")}) {
    const std::optional<double> bytes = ParseFiniteNumber(event.Field(key));
    if (!bytes) continue;
    series_.assign(device).append(suffix);
    events_.AddSample({.pid = event.pid, .label = {series_, "memory"}, .time_ns = instant.time_ns},
                      *bytes);
  }
}

void EventTranslator::AddCounter(const TraceEvent& event, ImportedEvent sample) {
  const size_t series_bytes = 16 + event.name.size() + event.id.size() + event.category.size() +
                              event.pid.size() + event.lines.size();
  if (event.fields.size() > 1 && event.fields.size() * series_bytes > kMaxSeriesBytes) {
    return notes_.diagnostics.Add(chrome_diagnostics::kTooManySeries, {event.offset});
  }
  sample.args = {};
  for (const auto& [key, text] : event.fields) {
    const std::optional<double> value = ParseFiniteNumber(text);
    if (!value) {
      notes_.diagnostics.Add(trace_diagnostics::kCounterNotNumber, {event.offset});
      continue;
    }
    series_.assign(event.name.data(), event.name.size());
    if (!event.id.empty()) absl::StrAppend(&series_, "[", event.id, "]");
    if (!key.empty() && key != event.name && key != "value") {
      absl::StrAppend(&series_, series_.empty() ? "" : " ", key);
    }
    sample.label.name = series_;
    events_.AddSample(sample, *value);
  }
}

void EventTranslator::AddMetadata(const TraceEvent& event) {
  absl::string_view topic = event.name;
  const bool of_thread = absl::ConsumePrefix(&topic, "thread_");
  if (!of_thread && !absl::ConsumePrefix(&topic, "process_")) return;
  Description description;
  if (topic == "name") {
    description.name = std::string(absl::StripTrailingAsciiWhitespace(event.Field("name")));
    // ChromeTraceWriter adds the rest.
    description.shown_id = std::string(event.Field(of_thread ? "tid" : "pid"));
    if (event.Field("device") == "cpu") description.device = Device::kCpu;
    if (event.Field("device") == "gpu") description.device = Device::kGpu;
    description.host = std::string(event.Field("host"));
    description.rank = ParseRank(event.Field("rank"));
    description.local_rank = ParseRank(event.Field("local_rank"));
    description.logged = event.Field("logged") == "true";
    description.origin = std::string(event.Field("origin"));
  } else if (topic == "labels") {
    description.label = std::string(event.Field("labels"));
  } else if (topic == "sort_index") {
    description.sort_index = ParseDecimal(event.Field("sort_index"), 0);
  } else {
    return;
  }
  if (of_thread) return events_.DescribeThread(event.pid, event.tid, std::move(description));
  if (notes_.profiler.empty()) notes_.profiler = ProfilerOfProcess(description.name);
  events_.DescribeProcess(event.pid, std::move(description));
}

}  // namespace tracectl
