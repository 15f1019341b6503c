#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/log_state.pb.h"

namespace tracectl {

// Gathers each writer's frames until the failure that they lead to. A traceback that breaks off, or
// a stack that was only printed, is forgotten after some lines.
class OpenTracebacks {
 public:
  using Saved = google::protobuf::RepeatedPtrField<log_state::Traceback>;
  struct Place {
    uint64_t line = 0;
    int writers = 1;  // Of the log, whose lines may come between those of one traceback.
  };

  OpenTracebacks() = default;
  explicit OpenTracebacks(const Saved& saved);
  void Save(Saved* saved) const;

  // Drops the frames so far. `flag`, unless it is empty, becomes an arg of the failure.
  void Begin(uint32_t writer, Place place, absl::string_view flag);
  // Inside the frames so far or, if `outer`, around them.
  void AddFrame(uint32_t writer, Place place, absl::string_view frame, bool outer);
  bool HasFrames(uint32_t writer, Place place) const {
    const log_state::Traceback* traceback = by_writer_.empty() ? nullptr : Find(writer, place);
    return traceback != nullptr && !traceback->frames().empty();
  }
  // Appends `stack` and the flags as JSON members, each followed by a comma.
  void AppendArgs(uint32_t writer, Place place, std::string* args) const;
  void End(uint32_t writer) { by_writer_.erase(writer); }

 private:
  const log_state::Traceback* Find(uint32_t writer, Place place) const;
  log_state::Traceback& Extend(uint32_t writer, Place place);

  std::map<uint32_t, log_state::Traceback> by_writer_;
};

}  // namespace tracectl
