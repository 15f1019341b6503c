#include "daemon/analysis/waits/wait_graph.h"

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

struct Place {
  int rank;
  const char* group;
  int enqueued;
  int completed;
  const char* members = "";
  const char* operation = "";
  int since_ns = 0;
  std::optional<int> peer;
};

std::string HoldUpOf(const std::vector<Place>& places) {
  std::deque<v1::NcclStatus> statuses;
  ProgressByRank ranks;
  for (const Place& place : places) {
    v1::NcclStatus& status = statuses.emplace_back();
    status.set_group(place.group);
    status.set_last_enqueued(place.enqueued);
    status.set_last_completed(place.completed);
    status.set_members(place.members);
    status.set_operation(place.operation);
    status.set_since_ns(place.since_ns);
    if (place.peer) status.set_peer(*place.peer);
    ranks[place.rank].push_back(&status);
  }
  const std::optional<HoldUp> found = FindHoldUp(ranks);
  constexpr const char* kKinds[] = {"behind", "mismatch", "missing", "all wait"};
  return found ? absl::StrCat(kKinds[found->kind], ":",
                              absl::StrJoin(found->culprits, ",",
                                            [](std::string* out, auto& culprit) {
                                              absl::StrAppend(out, culprit.first);
                                            }))
               : "";
}

TEST(WaitGraphTest, LeadsToTheRanksThatWaitForNobody) {
  const struct {
    const char* name;
    std::vector<Place> places;
    const char* found;
  } cases[] = {
      {"all done", {{0, "a", 9, 9}, {1, "a", 9, 9}}, ""},
      {"one has yet to notice the end", {{0, "a", 9, 9}, {1, "a", 9, 8}, {2, "a", 9, 9}}, ""},
      {"one never came", {{0, "a", 9, 8}, {1, "a", 8, 8}, {2, "a", 9, 8}}, "behind:1"},
      {"it is late because it waits elsewhere",
       {{0, "dp", 7, 6}, {2, "dp", 6, 6}, {2, "tp", 7, 6}, {3, "tp", 6, 6}},
       "behind:3"},
      {"its GPU stopped, though it enqueued as much",
       {{0, "a", 9, 7}, {1, "a", 9, 4, "", "", 1}, {1, "b", 3, 2, "", "", 2}, {2, "b", 3, 2}},
       "behind:1"},
      {"it has nothing pending",
       {{0, "a", 9, 8, "[0, 1, 2]"}, {1, "a", 9, 8, "[0, 1, 2]"}, {2, "", 0, 0}},
       "behind:2"},
      {"it left no dump", {{0, "a", 9, 8, "[0, 1, 2]"}, {2, "a", 9, 8, "[0, 1, 2]"}}, "missing:1"},
      {"most left no dump",
       {{0, "a", 9, 8, "[0, 1, 2, 3, 4]"}, {2, "a", 9, 8, "[0, 1, 2, 3, 4]"}},
       "all wait:"},
      {"a pipeline's receives lead to its last stage",
       {{4, "pp", 0, 0, "[4, 5, 6]", "recv", 0, 1},
        {5, "pp", 0, 0, "[4, 5, 6]", "recv", 0, 2},
        {6, "pp", 0, 0}},
       "behind:6"},
      {"one made another call",
       {{0, "a", 9, 8, "", "reduce"}, {1, "a", 9, 8, "", "gather"}, {2, "a", 9, 8, "", "reduce"}},
       "mismatch:1"},
      {"two disagree", {{0, "a", 9, 8, "", "reduce"}, {1, "a", 9, 8, "", "gather"}}, "mismatch:"},
      {"a circle", {{0, "a", 9, 8}, {0, "b", 4, 4}, {1, "a", 8, 8}, {1, "b", 5, 4}}, "mismatch:"},
      {"one enqueued less after it",
       {{0, "a", 12, 7}, {1, "a", 8, 7}, {2, "a", 12, 7}},
       "behind:1"},
      {"all in one call", {{0, "a", 9, 8}, {1, "a", 9, 8}}, "all wait:"},
  };
  for (const auto& [name, places, found] : cases) EXPECT_EQ(HoldUpOf(places), found) << name;
}

}  // namespace
}  // namespace tracectl
