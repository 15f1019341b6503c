#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/perfetto/placed_event.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/syntax/args_writer.h"
#include "daemon/formats/trace/trace_builder.h"

namespace tracectl::perfetto {

// Decodes the names, args and flows of placed events, and gives them to `events`.
class EventDecoder {
 public:
  explicit EventDecoder(TraceEvents& events) : events_(events) {}

  // Returns the size of the text that it made. Throws, having added nothing, if the event is
  // damaged.
  size_t Add(const PlacedEvent& placed);

 private:
  struct FlowPoint {
    absl::string_view name;
    uint64_t id;
    FlowPart part;
  };

  void ReadTrackEvent(absl::string_view message, Label& label);
  void AddCategory(absl::string_view category);
  void WriteAnnotation(absl::string_view annotation, bool named, int depth);
  void WriteAnnotations(absl::string_view parent, uint32_t field_id, int depth);
  void WriteJson(absl::string_view text);

  void ReadGpuWork(absl::string_view message, Label& label);
  void WriteLaunch(absl::string_view launch);
  void WriteKernelArg(absl::string_view arg);

  absl::string_view Interned(uint32_t table, uint64_t iid);

  TraceEvents& events_;
  ArgsWriter args_;

  // Of the event at hand.
  const PlacedEvent* placed_ = nullptr;
  std::string name_;
  std::string categories_;
  std::vector<FlowPoint> flow_points_;
};

}  // namespace tracectl::perfetto
