#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/formats/samples/sample_state.pb.h"
#include "daemon/formats/samples/sample_timeline.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/ingest/sources/live_events.h"
#include "daemon/outside/procfs.h"
#include "daemon/store/store.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// The SourceInfo::reader of such a source. It is stored.
inline constexpr char kProcessReader[] = "process";

// The stored events of one process that is seen from outside. Not thread-safe.
class ProcessSource {
 public:
  // Goes on with the events that `store` has of this process in this run, if any.
  ProcessSource(Store* store, const ProcessStat& process, const std::string& run);

  // Closes the sources that a killed daemon left growing, and erases those that have no events
  // left. `keep_live` is for when some are in use.
  static void Tidy(Store& store, bool keep_live);

  const SourceInfo& info() const { return info_; }
  const sample_state::Identity& identity() const { return timeline_.identity(); }
  SampleTimeline timeline() { return {&timeline_, &events_}; }
  // Rises with every slice that opens or closes, and every other event.
  uint64_t changes() const { return events_.changes(); }

  // Shows the events so far, and now and then makes them durable. `message` says what is missing.
  void Publish(std::string message);
  // Nothing more will be added, at least by this daemon.
  void Close();
  // Removes it for good. That also happens by itself, once its run has been forgotten.
  void Erase();
  bool is_erased() const { return is_erased_; }

 private:
  struct Saved;

  ProcessSource(Store* store, Saved saved);
  static Saved Load(const Store& store, const SourceInfo& info);
  void Send(bool checkpoint);

  Store& store_;
  SourceInfo info_;
  sample_state::Timeline timeline_;
  LiveEvents events_;
  SteadyTime checkpoint_due_ = kLongAgo;
  bool is_erased_ = false;
};

}  // namespace tracectl
