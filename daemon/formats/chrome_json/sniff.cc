#include "daemon/formats/chrome_json/sniff.h"

#include <string>

#include "daemon/formats/chrome_json/json_mender.h"
#include "daemon/formats/chrome_json/json_tokens.h"
#include "daemon/formats/chrome_json/trace_parser.h"

namespace tracectl {

JsonKind SniffJson(absl::string_view head) {
  TraceCursor cursor;
  TraceNotes notes;
  TraceParser().Parse(head, /*last=*/true, cursor, notes, [](const TraceEvent&) {});
  if (cursor.place == TraceCursor::Place::kStart) return JsonKind::kBlank;
  if (cursor.place == TraceCursor::Place::kNotJson) return JsonKind::kNotJson;
  if (notes.own_output) return JsonKind::kOwnOutput;
  if (notes.bare_array ? notes.events > 0 : cursor.has_event_list || notes.kineto) {
    return JsonKind::kTrace;
  }

  // Nothing shows a trace yet, so it depends on whether the text is one JSON value.
  head.remove_prefix(head.find_first_of("[{"));
  std::string unused;
  const Mended value = MendValue(head, &unused);
  const bool whole = value.outcome == Mended::kWhole;
  if (value.outcome == Mended::kBroken || (notes.bare_array && value.bare_word) ||
      (whole && SkipJsonSpace(head, value.size) < head.size())) {
    return JsonKind::kNotJson;
  }
  const bool other = notes.bare_array ? notes.strangers > 0 : whole || notes.execution_trace;
  return other ? JsonKind::kOtherJson : JsonKind::kTrace;
}

}  // namespace tracectl
