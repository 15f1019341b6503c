#pragma once

#include <string>

#include "daemon/formats/chrome_json/trace_event.h"
#include "daemon/formats/chrome_json/trace_notes.h"
#include "daemon/formats/trace/trace_builder.h"

namespace tracectl {

// Says what Chrome's events mean, going by their phase letters and their writers' habits.
class EventTranslator {
 public:
  EventTranslator(TraceEvents& events, TraceNotes& notes) : events_(events), notes_(notes) {}

  void Add(const TraceEvent& event);

 private:
  void AddInstant(const TraceEvent& event, const ImportedEvent& instant);
  void AddCounter(const TraceEvent& event, ImportedEvent sample);
  void AddMetadata(const TraceEvent& event);

  TraceEvents& events_;
  TraceNotes& notes_;
  std::string series_;  // The name of the counter series that is being added to.
};

}  // namespace tracectl
