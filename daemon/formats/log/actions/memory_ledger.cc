#include "daemon/formats/log/actions/memory_ledger.h"

#include <algorithm>

#include "daemon/formats/log/text/log_diagnostics.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/time/stamp.h"
#include "daemon/model/time.h"

namespace tracectl {
namespace {

constexpr int64_t kReorderWindowNs = 5 * kSecondNs;
constexpr size_t kMaxWaitingChanges = 20'000;

}  // namespace

std::optional<MemoryLedger> MemoryLedger::Restore(const log_state::Ledger& saved,
                                                  size_t track_count, size_t file_count) {
  MemoryLedger ledger;
  for (const log_state::Allocation& change : saved.waiting()) {
    if (change.track() >= track_count || change.file() >= file_count) return std::nullopt;
    ledger.Add(change);
  }
  for (const auto& live : saved.live()) ledger.live_[{live.track(), live.id()}] = live.size();
  for (const auto& total : saved.totals()) ledger.totals_[total.track()] = total;
  return ledger;
}

log_state::Ledger MemoryLedger::Save() const {
  log_state::Ledger saved;
  for (const auto& [time_ns, change] : waiting_) *saved.add_waiting() = change;
  for (const auto& [key, size] : live_) {
    log_state::Allocation& live = *saved.add_live();
    live.set_track(key.first);
    live.set_id(key.second);
    live.set_size(size);
  }
  for (const auto& [track, total] : totals_) *saved.add_totals() = total;
  return saved;
}

void MemoryLedger::Add(log_state::Allocation change) {
  const int64_t time_ns = change.time_ns();
  waiting_.emplace_hint(waiting_.end(), time_ns, std::move(change));
}

std::optional<MemoryLedger::Sample> MemoryLedger::Settle(int64_t now_ns) {
  if (waiting_.empty() || (SaturatingAdd(waiting_.begin()->first, kReorderWindowNs) > now_ns &&
                           waiting_.size() <= kMaxWaitingChanges)) {
    return std::nullopt;
  }
  Sample sample = {.change = std::move(waiting_.extract(waiting_.begin()).mapped())};
  log_state::Allocation& change = sample.change;
  std::pair<uint32_t, std::string> key(change.track(), change.id());
  // An address that is allocated again must have been freed, even if that line was lost.
  const auto previous = live_.extract(key);
  if (!previous && (!change.has_size() || live_.size() >= kMaxLiveAllocations)) {
    sample.problem =
        change.has_size() ? &log_diagnostics::kTooManyAllocations : &log_diagnostics::kUnknownFree;
    return sample;
  }
  if (change.has_size()) live_[std::move(key)] = change.size();

  const auto [entry, is_first] = totals_.try_emplace(change.track());
  log_state::MemoryTotal& total = entry->second;
  // A change that came later still is moved up, so that the curve ends on the right total.
  if (!is_first) change.set_time_ns(std::max(change.time_ns(), total.time_ns()));
  total.set_track(change.track());
  total.set_time_ns(change.time_ns());
  total.set_size(total.size() + change.size() - (previous ? previous.mapped() : 0));
  sample.total = total.size();
  return sample;
}

}  // namespace tracectl
