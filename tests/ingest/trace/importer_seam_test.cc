// Loads a format that exists only here, to show what an importer gets with no code elsewhere.

#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/trace/trace_importer.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr DiagnosticKind kToyLosses[] = {{"toy_verb", Severity::kSkipped, "an unknown verb"}};

// Lines of "VERB THREAD CATEGORY NAME TIME NUMBER", read by random access.
absl::Status ImportToy(TraceFile& file, TraceBuilder& builder) {
  std::string text(64 << 10, '\0');
  ASSIGN_OR_RETURN(const size_t size, file.ReadAt(0, text));
  std::istringstream lines(text.substr(0, size));
  builder.facts() = {.reader = "toy", .base_ns = 1000, .rank = file.name().back() - '0'};
  std::string verb, thread, category, name;
  for (int64_t time_ns = 0, number = 0, line = 0;
       lines >> verb >> thread >> category >> name >> time_ns >> number; ++line) {
    const ImportedEvent event = {.pid = "1",
                                 .tid = thread,
                                 .label = {name, category},
                                 .time_ns = time_ns,
                                 .offset = static_cast<uint64_t>(line)};
    TraceEvents& events = builder.events();
    if (verb == "slice") {
      events.AddSlice(event, number);
    } else if (verb == "begin") {
      events.AddBegin(event, 0);
    } else if (verb == "end") {
      events.AddEnd(event, 0);
    } else if (verb == "from" || verb == "to") {
      events.AddFlowPoint(event, number, verb == "to" ? FlowPart::kEnd : FlowPart::kStart,
                          FlowSlice::kEnclosing);
    } else {
      events.diagnostics().Add(kToyLosses[0], {event.offset});
    }
    RETURN_IF_ERROR(builder.status());
  }
  return absl::OkStatus();
}

constexpr TraceImporter kToyImporter = {.import = ImportToy, .losses = kToyLosses};

constexpr absl::string_view kToyTrace = R"(
    to    7 -            -             55 1
    slice 7 kernel       nccl_kernel   50 20
    end   1 -            launch        30 0
    from  1 -            -             25 1
    slice 1 -            step          10 90
    begin 1 cuda_runtime launch        20 0
)";

TEST(ImporterSeamTest, TheBuilderSortsPairsBindsAndGivesRoles) {
  for (const std::string& bytes : {std::string(kToyTrace), Gzip(kToyTrace)}) {
    for (const size_t chunk_bytes : {1, 300, 1 << 20}) {
      ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes, {.file_name = "toy_3",
                                                                     .importer = &kToyImporter,
                                                                     .chunk_bytes = chunk_bytes}));
      std::vector<std::string> events;
      events.reserve(loaded.events.size());
      for (const StoredEvent& event : loaded.events) {
        events.push_back(absl::StrCat(event.name, " ", event.row.start_ns, "+", event.row.payload,
                                      " lane ", event.lane, " ", RoleName(event.role)));
      }
      EXPECT_THAT(events,
                  testing::ElementsAre("nccl_kernel 1050+20 lane 0 communication",
                                       "step 1010+90 lane 0 step", "launch 1020+10 lane 1 "));
      EXPECT_THAT(loaded.arrows, testing::ElementsAre("launch>nccl_kernel"));
      EXPECT_EQ(loaded.trace.layout.processes.at(0).rank, 3);
      EXPECT_EQ(loaded.trace.reader, "toy");
      EXPECT_EQ(loaded.trace.state, SourceState::kComplete);
    }
  }
}

TEST(ImporterSeamTest, ItsOwnLossesAndCutGzipMakeATracePartial) {
  const std::string gzip = Gzip(kToyTrace);
  const std::pair<std::string, const char*> cases[] = {
      {absl::StrCat(kToyTrace, "hop 1 - - 1 1"), "an unknown verb"},
      {gzip.substr(0, gzip.size() - 1), "ends early"}};
  for (const auto& [bytes, cause] : cases) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded,
                         LoadText(bytes, {.file_name = "toy_0", .importer = &kToyImporter}));
    EXPECT_EQ(loaded.events.size(), 3);
    EXPECT_EQ(loaded.trace.state, SourceState::kPartial);
    EXPECT_THAT(loaded.trace.message, testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tracectl
