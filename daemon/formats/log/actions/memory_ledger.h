#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/formats/log/log_state.pb.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// Sums allocations and frees into curves of live memory, one per track. A monitor prints each kind
// of call from a buffer of its own, so a free may be printed before its allocation. Changes
// therefore wait for a few seconds of the log's time, and are then applied in order.
class MemoryLedger {
 public:
  // Gives nothing if `saved` contradicts itself.
  static std::optional<MemoryLedger> Restore(const log_state::Ledger& saved, size_t track_count,
                                             size_t file_count);
  log_state::Ledger Save() const;

  void Add(log_state::Allocation change);
  bool has_waiting() const { return !waiting_.empty(); }

  struct Sample {
    log_state::Allocation change;
    double total = 0;
    const DiagnosticKind* problem = nullptr;  // If set, the change was not applied.
  };
  // Applies the next change that has waited long enough by `now_ns`, if there is one.
  std::optional<Sample> Settle(int64_t now_ns);

 private:
  std::multimap<int64_t, log_state::Allocation> waiting_;
  absl::flat_hash_map<std::pair<uint32_t, std::string>, double> live_;
  std::map<uint32_t, log_state::MemoryTotal> totals_;
};

}  // namespace tracectl
