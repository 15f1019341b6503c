#include "daemon/outside/process_source.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "util/stable_hash.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

constexpr absl::Duration kCheckpointEvery = absl::Seconds(10);

// Two daemons on one node agree on the key, so a cluster counts the process once.
SourceInfo InfoOf(const Store& store, const ProcessStat& process, const std::string& run) {
  static const std::string boot = ReadWholeFile("/proc/sys/kernel/random/boot_id", 64).value_or("");
  const uint64_t key = StableHash(absl::StrCat(boot, process.pid, " ", process.start_ticks));
  return {.id = StableHash(absl::StrCat(key, " ", store.options().state_dir, " ", run)) | 1,
          .generation = 1,
          .run = run,
          .path = ProcPath(process.pid),
          .format = SourceFormat::kLog,
          .reader = kProcessReader,
          .shared_key = absl::StrCat(absl::Hex(key))};
}

}  // namespace

struct ProcessSource::Saved {
  SourceInfo info;
  stored::LiveState live;
  std::shared_ptr<const Segment> open;
};

ProcessSource::Saved ProcessSource::Load(const Store& store, const SourceInfo& info) {
  const std::shared_ptr<const Checkpoint> source = store.Find(info.id);
  stored::ResumeState state;
  if (!source || !state.ParseFromString(source->resume_state)) return {.info = info};
  return {source->info, state.live(), source->open};
}

ProcessSource::ProcessSource(Store* store, const ProcessStat& process, const std::string& run)
    : ProcessSource(store, Load(*store, InfoOf(*store, process, run))) {}

ProcessSource::ProcessSource(Store* store, Saved saved)
    : store_(*store), info_(std::move(saved.info)), events_(saved.live, std::move(saved.open)) {
  timeline_.ParseFromString(saved.live.reader());
}

void ProcessSource::Tidy(Store& store, bool keep_live) {
  for (const SourceSummary& summary : store.Summaries()) {
    if (summary.history.hidden && Load(store, {.id = summary.id}).live.format() == kProcessReader) {
      store.Erase(summary.id);
    }
  }
  if (keep_live) return;
  const std::shared_ptr<const Snapshot> snapshot = store.snapshot();
  for (const auto& source : snapshot->sources) {
    if (source->info.reader == kProcessReader && source->info.state == SourceState::kLive) {
      ProcessSource(&store, Load(store, source->info)).Close();
    }
  }
}

void ProcessSource::Publish(std::string message) {
  info_.state = SourceState::kLive;
  info_.message = std::move(message);
  info_.modified_ns = info_.arrived_ns = absl::GetCurrentTimeNanos();
  Send(/*checkpoint=*/SteadyNow() >= checkpoint_due_);
}

void ProcessSource::Close() {
  timeline().ForgetStack(timeline_.usage().time_ns());
  timeline().ClearBlocked(timeline_.usage().time_ns());
  info_.state = SourceState::kComplete;
  Send(/*checkpoint=*/true);
}

void ProcessSource::Erase() {
  store_.Erase(info_.id);
  is_erased_ = true;
}

void ProcessSource::Send(bool checkpoint) {
  if (is_erased_ || store_.History(info_.id).hidden) return Erase();
  info_.extent = events_.extent();
  SourceUpdate update{.info = info_,
                      .layout = std::make_shared<Layout>(SampleTimeline::LayoutOf(timeline_)),
                      .open = events_.open(),
                      .added = events_.TakeFinished()};
  if (checkpoint) {
    stored::ResumeState state;  // It names no file, so ingest passes it over.
    state.mutable_live()->set_format(kProcessReader);
    state.mutable_live()->set_reader(timeline_.SerializeAsString());
    events_.Save(*state.mutable_live());
    update.resume_state = state.SerializeAsString();
    checkpoint_due_ = SteadyNow() + kCheckpointEvery;
  }
  store_.Update(std::move(update));
}

}  // namespace tracectl
