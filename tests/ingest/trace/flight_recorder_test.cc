#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/job_files.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> DumpedEvents(const LoadedText& dump) {
  std::vector<std::string> events;
  events.reserve(dump.events.size());
  for (const StoredEvent& event : dump.events) {
    events.push_back(event.role == Role::kCollectiveStatus
                         ? event.args
                         : event.name + (event.row.payload == kOpenDuration ? " open" : ""));
  }
  return events;
}

TEST(FlightRecorderTest, APickleGivesItsCallsAndHowFarEachGroupCame) {
  const LoadedText dump =
      LoadText(PickledDump({{"0", 8}, {"0", 9, "nccl:broadcast", false}, {"5", 3}}),
               {.file_name = "nccl_trace_rank_12"})
          .value();
  EXPECT_EQ(dump.trace.state, SourceState::kComplete);
  EXPECT_EQ(dump.trace.layout.processes.at(0).rank, 12);
  EXPECT_THAT(
      DumpedEvents(dump),
      ElementsAre("nccl:all_reduce", "nccl:broadcast open",
                  R"({"group":"0","last_enqueued":9,"last_completed":8,"op":"broadcast",)"
                  R"("since_ns":1750000000002000000,"members":"[0, 1, 2, 3]",)"
                  R"("stack":"train.py:7 train\ntrain.py:7 all_reduce","shape":"Float[256]"})",
                  "nccl:all_reduce", R"({"group":"5","last_enqueued":3,"last_completed":3})"));
}

TEST(FlightRecorderTest, JsonCountsSendsApartFromCollectives) {
  const std::string entry =
      R"({"collective_seq_id":4,"is_p2p":true,"p2p_seq_id":70,"process_group":["3","pp"],)"
      R"("profiling_name":"nccl:recv 0<-1","retired":false,"time_created_ns":1750000000000000000})";
  const std::string json = absl::StrCat(R"({"entries":[)", entry, ",", entry,
                                        R"(],"pg_config":{"3":{"ranks":"[2, 6]"}}})");
  EXPECT_THAT(DumpedEvents(LoadText(json).value()).back(),
              testing::AllOf(HasSubstr(R"("last_enqueued":0,"last_completed":0,"op":"recv")"),
                             HasSubstr(R"("members":"[2, 6]")"), HasSubstr(R"("peer":1)")));

  const LoadedText cut = LoadText(json.substr(0, entry.size() + 40)).value();
  EXPECT_EQ(cut.trace.state, SourceState::kPartial);
  EXPECT_THAT(DumpedEvents(cut), ElementsAre("nccl:recv 0<-1 open"));
}

TEST(FlightRecorderTest, ACutPickleKeepsItsWholeCallsAndClaimsNoProgress) {
  const std::string whole = PickledDump({{"0", 1}, {"0", 2}, {"0", 3}});
  size_t calls = 0;
  for (size_t size = whole.find("entries"); size < whole.size(); ++size) {
    const LoadedText cut = LoadText(whole.substr(0, size)).value();
    ASSERT_EQ(cut.trace.state, SourceState::kPartial) << size;
    ASSERT_THAT(DumpedEvents(cut), testing::Each("nccl:all_reduce")) << size;
    ASSERT_GE(cut.events.size(), std::exchange(calls, cut.events.size())) << size;
  }
  EXPECT_EQ(calls, 3);
}

TEST(FlightRecorderTest, APickleOfTooManyValuesIsRefused) {
  std::string dump = PickledDump({{"0", 1}});
  dump.insert(dump.size() - 1, 4'100'000, 'N');
  EXPECT_THAT(std::string(LoadText(dump).status().message()), HasSubstr("4 million values"));
}

TEST(FlightRecorderTest, APickleThatWouldRunCodeIsRefused) {
  std::string dump = PickledDump({{"0", 1}});
  dump.insert(dump.size() - 1, "cos\ngetcwd\n)R");
  EXPECT_THAT(std::string(LoadText(dump).status().message()), HasSubstr("would run code"));
}

}  // namespace
}  // namespace tracectl
