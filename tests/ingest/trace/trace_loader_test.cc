#include "daemon/ingest/trace/trace_loader.h"

#include <fcntl.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/formats/chrome_json/trace_event.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Each event as "name start+duration", "name start" or "name start=value", then any args.
std::string Listing(const LoadedText& loaded) {
  return absl::StrJoin(loaded.events, "; ", [&](std::string* out, const StoredEvent& event) {
    absl::StrAppend(out, event.name, " ", event.row.start_ns);
    const EventKind kind = loaded.TrackOf(event).kind;
    if (kind == EventKind::kSlice) absl::StrAppend(out, "+", event.row.payload);
    if (kind == EventKind::kCounter) absl::StrAppend(out, "=", event.row.value());
    if (event.args != "{}") absl::StrAppend(out, " ", event.args);
  });
}

std::string Slices(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, R"({"ph":"X","dur":1,"ts":)", i, "},");
  return text;
}

TEST(TraceLoaderTest, StoresEachKindOfEvent) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"traceEvents":[{"ph":"X","name":"a","ts":"1.5","dur":2e-3,"args":{"k":inf}}],
           "baseTimeNanoseconds":1700000000000000001})",
       R"(a 1700000000000001501+2 {"k":"inf"})"},
      {R"([{"ph":"X","name":"a","ts":1,"dur":-5},{"ph":"X","name":"b","ts":1,"args":null},
           {"ph":"X","name":"c","ts":1e15,"dur":9e15},{"ph":"X","name":"d","ts":-1,"dur":0},
           {"ph":"N","name":"unknown"}])",
       "a 1000+-1; b 1000+-1; c 1000000000000000000+-1; d -1000+0"},
      {R"({"baseTimeNanoseconds":2e18,"traceEvents":[{"ph":"X","name":"a","ts":0,"dur":8e15}]})",
       "a 2000000000000000000+-1"},
      {R"([{"ph":"i","name":"i","ts":1},{"ph":"I","name":"I","ts":1},{"ph":"R","name":"R","ts":1},
           {"ph":"n","name":"n","ts":1,"args":[7]}])",
       R"(i 1000; I 1000; R 1000; n 1000 {"args":[7]})"},
      {R"([{"args":{"x":1,"":"2.5","y":nan,"z":null,"w":{"v":1},},"name":"c","ph":"C","ts":1},
           {"ph":"C","name":"d","id":7,"ts":2,"args":{"value":3}}])",
       "c x 1000=1; c 1000=2.5; d[7] 2000=3"},
      {R"([{"ph":"i","name":"[memory]","ts":1,"args":{"Total Reserved":8,"Total Allocated":4,"Device Id":3,"Device Type":1}}])",
       R"([memory] 1000 {"Total Reserved":8,"Total Allocated":4,"Device Id":3,"Device Type":1}; )"
       "GPU 3 allocated 1000=4; GPU 3 reserved 1000=8"},
      {R"([{"ph":"X","cat":"cpu_instant_event","name":"[memory]","ts":1,"dur":9,"args":{"Total Allocated":4,"Device Type":0}}])",
       R"([memory] 1000 {"Total Allocated":4,"Device Type":0}; CPU allocated 1000=4)"},
      {R"({"tracectl":{},"traceEvents":[{"ph":"i","name":"[memory]","ts":1,"args":{"Total Reserved":8,"Device Type":0}}]})",
       R"([memory] 1000 {"Total Reserved":8,"Device Type":0})"},
      {R"([{"ph":"S","name":"a","id":1,"ts":1},{"ph":"S","name":"b","id":1,"ts":2},
           {"ph":"T","name":"a","id":1,"ts":3},{"ph":"F","name":"a","id":"1","ts":4,"pid":2}])",
       "a 1000+3000; b 2000+-1"},
      {R"([{"ph":"b","name":"a","id2":{"local":"0x1"},"pid":1,"ts":1},
           {"ph":"b","name":"b","id2":{"global":"0x1"},"pid":1,"ts":1},
           {"ph":"e","id2":{"local":"0x1"},"pid":2,"ts":2},{"ph":"e","id":"0x1","pid":2,"ts":3}])",
       "a 1000+-1; b 1000+2000"},
  };
  for (const auto& [text, listing] : cases) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(text));
    EXPECT_EQ(Listing(loaded), listing) << text;
    EXPECT_EQ(loaded.trace.state, SourceState::kComplete) << text;
  }
}

TEST(TraceLoaderTest, DescribesProcessesAndTracks) {
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(R"({"host_name":"node1","traceEvents":[
      {"ph":"X","cat":"kernel","pid":0,"tid":7,"ts":1,"dur":1},
      {"ph":"X","pid":"0","tid":"07","ts":2,"dur":1},
      {"ph":"i","pid":0,"tid":7,"ts":1},
      {"ph":"X","cat":"python_function","pid":0,"tid":-7,"ts":1,"dur":1},
      {"ph":"b","cat":"net","pid":"Spans","id":1,"ts":1},
      {"ph":"E","pid":5,"tid":5,"ts":1},
      {"ph":"M","name":"process_name","pid":0,"args":{"name":"python"}},
      {"ph":"M","name":"process_labels","pid":0,"args":{"labels":"GPU 0"}},
      {"ph":"M","name":"process_sort_index","pid":0,"args":{"sort_index":9}},
      {"ph":"M","name":"process_name","pid":"Spans","args":{"rank":5,"host":"node2"}},
      {"ph":"M","name":"thread_name","pid":0,"tid":7,"args":{"name":"old"}},
      {"ph":"M","name":"thread_name","pid":0,"tid":7,"args":{"name":"stream 7 "}},
      {"ph":"M","name":"thread_sort_index","pid":0,"tid":7,"args":{"sort_index":-2}}
      ],"distributedInfo":{"rank":2},"traceName":"t"})"));
  const Layout expected = {
      .processes =
          {{.pid = "0", .name = "python (GPU 0)", .host = "node1", .rank = 2, .sort_index = 9},
           {.pid = "Spans", .host = "node2", .rank = 5}},
      .tracks = {{0, EventKind::kSlice, Device::kGpu, false, "7", "stream 7", -2},
                 {0, EventKind::kInstant, Device::kGpu, false, "7", "stream 7", -2},
                 {.tid = "-7"},
                 {.process = 1, .async = true, .name = "net"}}};
  EXPECT_TRUE(loaded.trace.layout == expected);
  EXPECT_EQ(loaded.trace.reader, "kineto");
}

TEST(TraceLoaderTest, TellsAcceleratorsFromCpus) {
  const auto named = [](const char* process) {
    return absl::StrCat(R"({"ph":"M","name":"process_name","args":{"name":")", process, "\"}}");
  };
  const std::pair<std::string, Device> cases[] = {
      {named("/device:GPU:0"), Device::kGpu},
      {named("/device:TPU:1"), Device::kGpu},
      {named("/host:CPU"), Device::kCpu},
      {named("Ascend Hardware"), Device::kGpu},
      {named("Communication"), Device::kGpu},
      {named("CANN"), Device::kCpu},
      {named("GPU2"), Device::kGpu},
      {named("GPU Process"), Device::kCpu},
      {R"({"ph":"M","name":"process_labels","args":{"labels":"NPU"}})", Device::kGpu},
      {R"({"ph":"f","cat":"async_npu","id":1,"ts":1})", Device::kGpu},
      {R"({"ph":"s","cat":"async_npu","id":1,"ts":1})", Device::kCpu},
      {R"({"ph":"M","name":"thread_name","args":{"name":"x","device":"gpu"}})", Device::kGpu},
      {R"({"ph":"M","name":"thread_name","args":{"name":"stream 1","device":"cpu"}})",
       Device::kCpu},
  };
  for (const auto& [clue, device] : cases) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText("[" + Slices(1) + clue));
    EXPECT_EQ(loaded.trace.layout.tracks.at(0).device, device) << clue;
  }
}

TEST(TraceLoaderTest, GivesEventsTheRolesThatTheirNamesImply) {
  const struct {
    const char* pid;
    const char* category;
    const char* name;
    Role role;
  } cases[] = {
      {"0", "kernel", "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevComm*)",
       Role::kCommunication},
      {"0", "kernel", "ncclDevKernel_SendRecv(ncclDevComm*)", Role::kPointToPoint},
      {"0", "kernel", "rccl_main_kernel(ncclDevComm*)", Role::kCommunication},
      {"0", "kernel", "void deep_ep::internode_ll::combine<7168>(void*)", Role::kCommunication},
      {"0", "kernel", "void deep_ep::layout::get_dispatch_layout<256>(long*)", Role::kCompute},
      {"0", "kernel", "void vllm::cross_device_reduce_1stage<half, 8>()", Role::kCommunication},
      {"0", "kernel", "void quickreduce::allreduce_prototype_twoshot<half>()",
       Role::kCommunication},
      {"0", "kernel", "void barrier_on_stream_kernel_threadgroup<1>(int)", Role::kCommunication},
      {"0", "kernel", "nvshmemi_proxy_rma_entrypoint(void*)", Role::kPointToPoint},
      {"0", "kernel", "oneccl_allreduce_pcie<half>", Role::kCommunication},
      {"0", "kernel", "void at::native::reduce_kernel<512, 1>()", Role::kCompute},
      {"0", "kernel", "void softmax<WarpAllReduce<float>>()", Role::kCompute},
      {"0", "gpu_memcpy", "Memcpy HtoD", Role::kCopy},
      {"0", "gpu_user_annotation", "ProfilerStep#3", Role::kNone},
      {"0", "gpu_user_annotation", "nccl:all_reduce", Role::kNone},
      {"Communication", "", "hcom_allReduce__503_0_1", Role::kCommunication},
      {"HCCL", "", "hcom_send__12_0_1", Role::kPointToPoint},
      {"HCCL", "", "Notify_Wait", Role::kNone},
      {"Ascend Hardware", "", "aclnnMatmul_MatMulCommon_MatMulV2", Role::kCompute},
      {"Ascend Hardware", "", "EVENT_WAIT_SQE", Role::kNone},
      {"Ascend Hardware", "", "MEMCPY_ASYNC", Role::kCopy},
      {"Overlap Analysis", "", "Computing", Role::kNone},
      {"1", "user_annotation", "ProfilerStep#3", Role::kStep},
      {"1", "", "step", Role::kStep},
      {"1", "python_function", "step", Role::kNone},
      {"1", "user_annotation", "gloo:all_reduce", Role::kCommunication},
      {"1", "user_annotation", "forward", Role::kPhase},
      {"1", "user_annotation", "保存模型", Role::kPause},
      {"1", "cpu_op", "aten::gather", Role::kNone},
  };
  std::string text = "[";
  for (const auto& [pid, category, name, role] : cases) {
    absl::StrAppend(&text, R"({"ph":"X","ts":1,"dur":1,"pid":")", pid, R"(","cat":")", category,
                    R"(","name":")", name, "\"},");
  }
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(text));
  ASSERT_EQ(loaded.events.size(), std::size(cases));
  for (size_t i = 0; i < std::size(cases); ++i) {
    EXPECT_EQ(RoleName(loaded.events[i].role), RoleName(cases[i].role)) << cases[i].name;
  }
}

TEST(TraceLoaderTest, ARoleComesFromTheFileThenFromTheUsersNames) {
  ASSERT_OK_AND_ASSIGN(
      const RoleNames names,
      RoleNames::Parse(YAML::Load("[{role: wait, name: ^train$, track: ^main$}]")));
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(R"([
      {"ph":"X","name":"train","tid":"main","ts":1,"dur":1,"args":{"step_num":"7"}},
      {"ph":"X","name":"train","tid":"main","ts":2,"dur":1,"role":"pause"},
      {"ph":"X","name":"train","tid":"main","ts":3,"dur":1},
      {"ph":"X","name":"train","tid":"other","ts":3,"dur":1}])",
                                                         {.role_names = names}));
  std::vector<Role> roles;
  roles.reserve(loaded.events.size());
  for (const StoredEvent& event : loaded.events) roles.push_back(event.role);
  EXPECT_THAT(roles, ElementsAre(Role::kStep, Role::kPause, Role::kWait, Role::kNone));
}

TEST(TraceLoaderTest, LeavesStrayTimesOutOfTheExtent) {
  ASSERT_OK_AND_ASSIGN(const LoadedText kineto, LoadText(R"([{"ph":"X","ts":0,"dur":5},
      {"ph":"X","ts":1700000000000000,"dur":9},{"ph":"B","ts":1700000000000002},
      {"ph":"i","name":"Record Window End","ts":1700100000000000}])"));
  EXPECT_EQ(kineto.events.size(), 4);
  EXPECT_EQ(kineto.trace.extent, (Extent{1'700'000'000'000'000'000, 1'700'000'000'000'009'000}));
  EXPECT_EQ(kineto.trace.clock, Clock::kWall);

  ASSERT_OK_AND_ASSIGN(const LoadedText clang, LoadText(R"([{"ph":"X","ts":0,"dur":5},
      {"ph":"X","ts":300,"dur":9},{"ph":"i","name":"Record Window End","ts":400}])"));
  EXPECT_EQ(clang.trace.extent, (Extent{0, 400'000}));
  EXPECT_EQ(clang.trace.clock, Clock::kRelative);
}

TEST(TraceLoaderTest, SaysWhereAndWhyATraceIsPartial) {
  const std::string whole = "[" + Slices(2) + "]";
  const std::string gzip = Gzip(whole);
  const std::pair<std::string, const char*> cases[] = {
      {"[" + Slices(2) + "{\"ph", "byte 53: the trace ends early"},
      {"[x" + Slices(1) + "y" + Slices(1), "byte 1 (first of 2): text that is no whole event"},
      {R"([{"ph":"X","ts":null},)" + Slices(2), "byte 1: an event was skipped"},
      {R"({"baseTimeNanoseconds":2e18,"traceEvents":[{"ph":"i","ts":8e15},)" + Slices(2) + "]}",
       "byte 0: an event was skipped"},
      {gzip.substr(0, gzip.size() - 1), "byte 54: the trace ends early"},
      {gzip.substr(0, gzip.size() - 8) + "12345678", "byte 54: the gzip stream is corrupt"},
  };
  for (const auto& [bytes, message] : cases) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes));
    EXPECT_EQ(loaded.events.size(), 2) << message;
    EXPECT_EQ(loaded.trace.state, SourceState::kPartial);
    EXPECT_THAT(loaded.trace.message, StartsWith(message));
  }
}

TEST(TraceLoaderTest, RefusesWhatIsNoTrace) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"}, {Gzip(" "), "empty"}, {"\x1f\x8b\x08", "cut short"}, {"{}", "traceEvents"}};
  for (const auto& [bytes, cause] : cases) {
    const absl::Status status = LoadText(bytes).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr(cause));
  }
}

TEST(TraceLoaderTest, SkipsOnlyWhatIsTooLarge) {
  const auto event = [](const char* name, size_t bytes) {
    return absl::StrCat(R"({"ph":"i","ts":1,"name":")", name, R"(","args":{"k":")",
                        std::string(bytes, 'x'), "\"}},");
  };
  ASSERT_OK_AND_ASSIGN(
      const LoadedText loaded,
      LoadText(absl::StrCat(R"({"traceEvents":[)", event("large", 3 << 20),
                            event("huge", kMaxEventBytes), event("after", 1), R"(],"source":")",
                            std::string(kMaxEventBytes, 'y'), R"(","baseTimeNanoseconds":5})")));
  ASSERT_EQ(loaded.events.size(), 2);
  EXPECT_EQ(loaded.events[0].args.size(), (3 << 20) + 8);
  EXPECT_EQ(loaded.events[1].row.start_ns, 1005);
  EXPECT_THAT(loaded.trace.message, HasSubstr("larger than 32 MiB"));
}

TEST(TraceLoaderTest, SkipsACounterWhoseSeriesNamesWouldFillTheHeap) {
  std::string text = R"([{"ph":"C","ts":1,"name":")" + std::string(100'000, 'x') + R"(","args":{)";
  for (int i = 0; i < 100'000; ++i) absl::StrAppend(&text, "\"", i, "\":1,");
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(text + "}}," + Slices(1)));
  EXPECT_EQ(loaded.events.size(), 1);
  EXPECT_EQ(loaded.trace.diagnostics.all().at(0).name, "too_many_series");
}

TEST(TraceLoaderTest, ClosesManySlicesOutermostFirst) {
  constexpr int kCount = 20'000;
  std::string text = "[";
  for (int i = 0; i < 2 * kCount; ++i) {
    absl::StrAppend(&text, R"({"ph":")", i < kCount ? "B" : "E", R"(","name":")", i % kCount,
                    R"(","ts":)", i, "},");
  }
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(text));
  ASSERT_EQ(loaded.events.size(), kCount);
  for (const StoredEvent& event : loaded.events) ASSERT_EQ(event.row.payload, kCount * 1000);
  EXPECT_EQ(loaded.events.back().lane, kMaxLanes - 1);
}

TEST(TraceLoaderTest, AnnotationsGetLanesOfTheirOwn) {
  std::string text = "[";
  const auto add = [&](int pid, const char* category, const char* name, int start, int end) {
    absl::StrAppend(&text, R"({"ph":"X","tid":1,"pid":)", pid, R"(,"cat":")", category,
                    R"(","name":")", name, R"(","ts":)", start, R"(,"dur":)", end - start, "},");
  };
  add(0, "kernel", "before", 1, 9);
  add(0, "gpu_user_annotation", "forward", 10, 30);
  add(0, "kernel", "covered", 10, 20);
  add(0, "kernel", "after", 30, 40);
  add(1, "python_function", "main", 1, 100);
  add(1, "python_function", "__enter__", 2, 5);
  add(1, "user_annotation", "ProfilerStep#1", 3, 90);
  add(1, "cpu_op", "allreduce_", 10, 20);
  add(1, "user_annotation", "nccl:all_reduce", 11, 19);
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(text));
  std::string lanes;
  for (const StoredEvent& event : loaded.events) {
    absl::StrAppend(&lanes, event.name, " ", event.lane, ", ");
  }
  EXPECT_EQ(lanes,
            "before 1, forward 0, covered 1, after 1, "
            "main 1, __enter__ 2, ProfilerStep#1 0, allreduce_ 2, nccl:all_reduce 3, ");
}

TEST(TraceLoaderTest, ReportsProgressAndStopsWhenCancelled) {
  const std::string text = "[" + Slices(1000);
  std::vector<uint64_t> progress;
  TraceLoadOptions options = {.progress = [&](uint64_t bytes) { progress.push_back(bytes); },
                              .chunk_bytes = 15'000};
  ASSERT_OK(LoadText(text, options));
  EXPECT_THAT(progress, ElementsAre(15'000, text.size()));

  progress.clear();
  options.cancellation = Cancellation([&] { return !progress.empty(); });
  EXPECT_TRUE(absl::IsCancelled(LoadText(text, options).status()));
}

TEST(TraceLoaderTest, GivesUpOnAFileThatShrinks) {
  const TempDir dir;
  const std::string path = dir.Write("trace", "[" + Slices(1000));
  const UniqueFd file(open(path.c_str(), O_RDONLY));
  const TraceLoadOptions options = {
      .progress = [&](uint64_t) { std::filesystem::resize_file(path, 100); },
      .chunk_bytes = 15'000};
  SegmentWriter writer([](absl::string_view) { return absl::OkStatus(); });
  EXPECT_TRUE(absl::IsAborted(LoadTrace(file.get(), options, writer).status()));
}

TEST(TraceLoaderTest, NeedsTheScratchDirectoryOnlyToSpill) {
  const TraceLoadOptions options = {.scratch_dir = "/no/such/directory", .run_bytes = 1000};
  EXPECT_OK(LoadText("[" + Slices(10), options));
  const absl::Status status = LoadText("[" + Slices(100), options).status();
  EXPECT_TRUE(absl::IsNotFound(status)) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr("/no/such/directory"));
}

}  // namespace
}  // namespace tracectl
