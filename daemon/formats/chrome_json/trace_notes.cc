#include "daemon/formats/chrome_json/trace_notes.h"

#include <simdjson.h>

#include <algorithm>
#include <string_view>

#include "absl/strings/match.h"
#include "util/text/decimal.h"
#include "util/text/ranks.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kMaxHostBytes = 255;

// The string's content or the number at `pointer` in `json`; empty if there is none.
std::string ScalarAt(absl::string_view json, const char* pointer) {
  // On-Demand keeps a number's digits, but only within a container.
  const simdjson::padded_string padded("[" + std::string(json) + "]");
  simdjson::ondemand::parser parser;
  auto document = parser.iterate(padded);
  auto value = document.at_pointer(std::string("/0") + pointer);
  std::string_view text;
  if (value.get_string().get(text) && value.raw_json_token().get(text)) return "";
  return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
}

}  // namespace

void TraceNotes::AddMember(absl::string_view key, absl::string_view value) {
  if (key == "baseTimeNanoseconds") {
    base_ns = ParseDecimal(ScalarAt(value, ""), 0);
  } else if (key == "distributedInfo") {
    rank = ParseRank(ScalarAt(value, "/rank"));
  } else if (key == "host_name" && absl::StartsWith(value, "\"")) {
    host = std::string(Utf8Prefix(ScalarAt(value, ""), kMaxHostBytes));
  }
  kineto |= key == "deviceProperties" || key == "traceName" || key == "distributedInfo";
  own_output |= key == "tracectl";
  execution_trace |= key == "schema";
}

void TraceNotes::Merge(const TraceNotes& later) {
  bare_array |= later.bare_array;
  kineto |= later.kineto;
  own_output |= later.own_output;
  execution_trace |= later.execution_trace;
  events += later.events;
  strangers += later.strangers;
  if (profiler.empty()) profiler = later.profiler;
  if (later.base_ns) base_ns = later.base_ns;
  if (later.rank) rank = later.rank;
  if (!later.host.empty()) host = later.host;
  diagnostics.Merge(later.diagnostics);
}

absl::string_view TraceNotes::Reader() const {
  if (own_output) return "chrome";
  if (kineto) return "kineto";
  return profiler.empty() ? "chrome" : profiler;
}

bool OpensWithTopLevelKey(absl::string_view text) {
  constexpr absl::string_view kKeys[] = {
      R"("traceEvents")", R"("baseTimeNanoseconds")", R"("distributedInfo")", R"("host_name")",
      R"("traceName")",   R"("displayTimeUnit")",     R"("deviceProperties")"};
  return std::ranges::any_of(kKeys,
                             [&](absl::string_view key) { return absl::StartsWith(text, key); });
}

}  // namespace tracectl
