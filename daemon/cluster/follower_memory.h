#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/cluster/cluster.h"
#include "daemon/cluster/sent_events.h"
#include "daemon/query/keys.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Decides which of the events that nodes send to a follower are news. A node that rejoins sends
// everything again, and a shared file comes from every node that sees it.
class FollowerMemory {
 public:
  // Borrows all but `plan`, whose owners keep their files.
  FollowerMemory(Cluster* cluster, const Plan& plan, const v1::Filter& filter,
                 const Cancellation& cancellation);

  bool IsNews(size_t node, const v1::EventBatch& batch, int index);
  // Lets go of what `node` will not send again, unless it starts anew.
  void Settle(size_t node, const v1::FollowMark& mark);

  // Gives the files of the nodes that are `lost` to others that have read them from the same point,
  // and so number their events alike. Returns those, which must send everything again.
  std::vector<size_t> FailOver(std::vector<bool> lost);

 private:
  struct File;

  // One generation of one node's source.
  struct Reading {
    size_t node = 0;
    File* file = nullptr;
    EventKey first;
    std::shared_ptr<SentEvents> sent = std::make_shared<SentEvents>();
  };
  struct File {
    size_t owner = 0;
    std::vector<Reading*> readings;  // Oldest first.
  };

  Reading& ReadingOf(size_t node, const EventId& id);
  File& FileOf(const std::string& shared_key, size_t node);
  void Relist();
  bool HandOn(File& file);

  Cluster* const cluster_;
  const v1::Filter& filter_;
  const Cancellation& cancellation_;
  std::deque<File> files_;
  absl::flat_hash_map<std::string, File*> by_shared_key_;
  std::map<std::pair<uint64_t, uint32_t>, Reading> readings_;  // By source and generation.
  std::vector<bool> lost_;
  bool has_new_readings_ = false;
};

}  // namespace tracectl
