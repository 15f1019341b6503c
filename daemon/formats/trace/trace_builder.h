#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "daemon/model/diagnostics.h"
#include "daemon/model/label_table.h"
#include "daemon/model/track.h"

// What an importer tells of a trace, in any order of time and in the terms of no format. The
// builder sorts, pairs, lays out lanes, binds flows and gives roles. All text but args must be
// valid UTF-8.

namespace tracectl {

// What all kinds of event have. Its text need last only for the call.
struct ImportedEvent {
  // Any text may be an id. A thread's slices and its instants get a track each.
  absl::string_view pid;
  absl::string_view tid;
  // Slices only: it is one of concurrent operations, and `tid` names the track of those.
  bool async = false;
  // Without a role, it gets the one that its names imply, unless its process has an `origin`.
  Label label;
  int64_t time_ns = 0;      // From TraceFacts::base_ns.
  absl::string_view args;   // A JSON object, unchecked; or empty.
  absl::string_view lines;  // The log lines that it came from, joined by '\n'; or empty.
  // Its byte in the file, or another number that rises. Breaks ties, and locates diagnostics.
  uint64_t offset = 0;
};

// A link is a step if its flow is under way, and else a start.
enum class FlowPart : uint8_t { kStart, kStep, kLink, kEnd };

// Which slice of its thread a point of a flow lies on, unless the slice that was added just before
// it starts at its very time.
enum class FlowSlice : uint8_t { kNext, kEnclosing };

// What is known of a process or a thread. A field that is left empty keeps what was said before.
struct Description {
  std::string name;
  std::string shown_id;  // The pid or tid that people know it by, if that is not its events' own.
  std::optional<int64_t> sort_index;
  std::optional<Device> device;  // Else its events' categories and its names decide.

  // Of a process only. See Process.
  std::string label;  // Tells it from others of its name: "GPU 0".
  std::string host;
  std::optional<int32_t> rank;
  std::optional<int32_t> local_rank;
  bool logged = false;
  std::string origin;
};

// Takes events that follow one another in the file. Not thread-safe.
class TraceEvents {
 public:
  virtual ~TraceEvents() = default;

  // `dur_ns` may be kOpenDuration. One that cannot be is noted, and gives an open slice too.
  virtual void AddSlice(const ImportedEvent& event, int64_t dur_ns) = 0;
  virtual void AddInstant(const ImportedEvent& event) = 0;
  // Its name is that of its track, and `tid` is not read. `value` is finite.
  virtual void AddSample(const ImportedEvent& event, double value) = 0;

  // In time order, an end closes the innermost open begin of its name, or of any name if it has
  // none, and adds its args. They pair per `id` and, unless they are async, per thread.
  virtual void AddBegin(const ImportedEvent& event, uint64_t id) = 0;
  virtual void AddEnd(const ImportedEvent& event, uint64_t id) = 0;

  // Each step or end gets an arrow from the latest start or step with its `id`, or failing that,
  // from the only start. Here and above, an id counts in the whole trace.
  virtual void AddFlowPoint(const ImportedEvent& event, uint64_t id, FlowPart part,
                            FlowSlice slice) = 0;

  virtual void DescribeProcess(absl::string_view pid, Description description) = 0;
  virtual void DescribeThread(absl::string_view pid, absl::string_view tid,
                              Description description) = 0;

  virtual Diagnostics& diagnostics() = 0;
};

// The events of one stretch of a file. It is costly to make, so use it again and again.
class TraceBatch : public TraceEvents {
 public:
  // Forgets all that was added.
  virtual void Start() = 0;
  // Ends the adding.
  virtual void Finish() = 0;
};

// What holds for a whole trace. It is read once the import has ended.
struct TraceFacts {
  std::string reader;  // For people: "kineto".
  int64_t base_ns = 0;
  // For processes that have none of their own.
  std::optional<int32_t> rank;
  std::string host;
};

class TraceBuilder {
 public:
  virtual ~TraceBuilder() = default;

  virtual TraceFacts& facts() = 0;

  // Where an importer that works on one thread adds events. Ask anew for each: now and then this
  // passes on those that have piled up.
  virtual TraceEvents& events() = 0;
  // Not OK once the load is cancelled, past a limit or out of disk. An importer should then stop.
  virtual absl::Status status() const = 0;

  // One that works on all cores fills batches, as stages of RunPipeline(). It appends each finished
  // batch in file order, which is quick, and then calls Spill() from any thread.
  virtual std::unique_ptr<TraceBatch> NewBatch() = 0;
  virtual absl::Status Append(TraceBatch& batch) = 0;
  virtual absl::Status Spill() = 0;

  // How much of its file a batch should hold.
  virtual size_t batch_bytes() const = 0;
};

}  // namespace tracectl
