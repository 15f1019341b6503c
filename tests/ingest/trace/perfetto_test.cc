#include <zlib.h>
#include <zstd.h>

#include <bit>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/importers.h"
#include "daemon/formats/perfetto/interned_names.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"
#include "tests/support/wire_bytes.h"

namespace tracectl::wire_bytes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Begin(uint64_t time, uint64_t track, absl::string_view name,
                  const std::string& more = "") {
  return EventPacket(time, 1, track, Bytes(23, name) + more);
}
std::string End(uint64_t time, uint64_t track) { return EventPacket(time, 2, track); }
std::string Slice(uint64_t time, uint64_t track, absl::string_view name,
                  const std::string& more = "") {
  return Begin(time, track, name, more) + End(time + 5, track);
}
std::string Descriptor(uint64_t uuid, const std::string& fields) {
  return Packet(Bytes(60, Number(1, uuid) + fields));
}
std::string Reading(uint64_t clock, uint64_t time, const std::string& more = "") {
  return Bytes(1, Number(1, clock) + Number(2, time) + more);
}
// Track 1 is thread 11 of process 10, which is track 2.
std::string MainThread() {
  return Descriptor(1, Number(5, 2) + Bytes(4, Number(1, 10) + Number(2, 11) + Bytes(5, "main"))) +
         Descriptor(2, Bytes(3, Number(1, 10) + Bytes(2, "python") + Bytes(2, "--token=secret")));
}

std::string ZlibPacket(const std::string& packets) {
  uLongf size = compressBound(packets.size());
  std::string packed(size, '\0');
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
            reinterpret_cast<const Bytef*>(packets.data()), packets.size(), Z_BEST_SPEED);
  return Bytes(1, Bytes(50, packed.substr(0, size)));
}
std::string ZstdPacket(const std::string& packets) {
  std::string packed(ZSTD_compressBound(packets.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), packets.data(), packets.size(), 1));
  return Bytes(1, Bytes(133, packed));
}

std::vector<std::string> PacketEvents(const LoadedText& loaded, int64_t base_ns = 0) {
  std::vector<std::string> events;
  for (const StoredEvent& event : loaded.events) {
    const Track& track = loaded.TrackOf(event);
    std::string text = absl::StrCat(loaded.ProcessOf(event).name, "/", track.name, " ");
    if (track.kind == EventKind::kCounter) {
      absl::StrAppend(&text, event.row.start_ns - base_ns, "=",
                      std::bit_cast<double>(event.row.payload));
    } else {
      absl::StrAppend(&text, event.name, " ", event.row.start_ns - base_ns, "+", event.row.payload);
    }
    if (event.role != Role::kNone) absl::StrAppend(&text, " ", RoleName(event.role));
    events.push_back(std::move(text));
  }
  return events;
}

std::vector<std::string> Counts(const LoadedText& loaded) {
  std::vector<std::string> counts;
  for (const Diagnostic& one : loaded.trace.diagnostics.all()) {
    counts.push_back(absl::StrCat(one.name, " ", one.count));
  }
  return counts;
}

TEST(PerfettoTest, FollowsASequencesNamesDefaultsAndClockHoweverItIsPacked) {
  constexpr int64_t kBootNs = 1'750'000'000'000'000'001;
  const auto event = [](uint64_t delta_us, const std::string& fields) {
    return Packet(Number(8, delta_us) + Number(13, 2) + Bytes(11, fields));
  };
  const auto clear = [](uint64_t boot_ns, absl::string_view name) {
    return Packet(Number(13, 1) + Bytes(59, Number(58, 64) + Bytes(11, Number(11, 1))) +
                  Bytes(6, Reading(6, boot_ns) + Reading(64, 7, Number(3, 1) + Number(4, 1000))) +
                  Bytes(12, InternedName(2, 1, name)));
  };
  const std::string packets =
      Packet(Bytes(6, Reading(6, 500) + Reading(1, kBootNs + 500))) + MainThread() +
      clear(1000, "ProfilerStep#1") + event(1, Number(9, 1) + Number(10, 1)) +
      Packet(Number(8, 2500) + Number(58, 6) + Bytes(11, Number(9, 3) + Bytes(23, "标记"))) +
      event(2, Number(9, 2)) + clear(9000, "second") + event(0, Number(9, 1) + Number(10, 1)) +
      event(1, Number(9, 2));
  for (const std::string& bytes :
       {packets, Gzip(packets), ZlibPacket(packets), ZstdPacket(packets)}) {
    for (const size_t chunk_bytes : {1, 100, 1 << 20}) {
      ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes, {.chunk_bytes = chunk_bytes}));
      EXPECT_THAT(PacketEvents(loaded, kBootNs),
                  ElementsAre("python/main ProfilerStep#1 2000+2000 step",
                              "python/main 标记 2500+0", "python/main second 9000+1000"));
      EXPECT_EQ(loaded.trace.clock, Clock::kWall);
      EXPECT_THAT(Counts(loaded), ElementsAre());
    }
  }
}

TEST(PerfettoTest, SiblingsOfOneNameShareATrackButPairApart) {
  const std::string lane = Number(5, 2) + Bytes(2, "io");
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded,
                       LoadText(MainThread() + Descriptor(3, lane) + Descriptor(4, lane) +
                                End(30, 3) + Begin(10, 3, "a") + Begin(20, 4, "b") + End(45, 4)));
  EXPECT_THAT(PacketEvents(loaded), ElementsAre("python/io a 10+20", "python/io b 20+25"));
  EXPECT_EQ(loaded.trace.layout.tracks.size(), 1);
}

TEST(PerfettoTest, AnnotationsBecomeArgs) {
  const auto arg = [](absl::string_view name, const std::string& value) {
    return Bytes(4, Bytes(10, name) + value);
  };
  const std::string args = arg("n", Number(4, -3)) + arg("on", Number(2, 1)) +
                           arg("json", Bytes(9, "[1,2]")) + arg("torn", Bytes(9, "[1")) +
                           arg("deep", Bytes(11, Bytes(10, "list") + Bytes(12, Real(5, 0.5)) +
                                                     Bytes(12, Bytes(6, "x"))));
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(Slice(1, 1, "a", args)));
  EXPECT_EQ(loaded.events.at(0).args,
            R"({"n":-3,"on":true,"json":[1,2],"torn":"[1","deep":{"list":[0.5,"x"]}})");
}

TEST(PerfettoTest, CountersScaleAndAddUp) {
  const auto counter = [](uint64_t uuid, absl::string_view name, const std::string& fields) {
    return Descriptor(uuid, Number(5, 2) + Bytes(2, name) + Bytes(8, fields));
  };
  ASSERT_OK_AND_ASSIGN(
      const LoadedText loaded,
      LoadText(MainThread() + counter(3, "bytes", Number(4, 1024) + Number(5, 1)) +
               counter(4, "watts", "") + counter(5, "cpu", Number(1, 1)) +
               EventPacket(1, 4, 3, Number(30, 2)) + EventPacket(2, 4, 4, Real(44, 0.5)) +
               Slice(3, 1, "a", Number(31, 3) + Number(31, 5) + Bytes(12, "\x01\x07"))));
  EXPECT_THAT(PacketEvents(loaded), ElementsAre("python/bytes 1=2048", "python/watts 2=0.5",
                                                "python/bytes 3=3072", "python/main a 3+5"));
  EXPECT_THAT(Counts(loaded), ElementsAre("unread_thread_time 1"));
}

TEST(PerfettoTest, FlowsLinkInTimeOrderUntilTheyEnd) {
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded,
                       LoadText(Slice(20, 1, "b", Fixed(47, 9)) + Slice(10, 1, "a", Fixed(47, 9)) +
                                Slice(30, 1, "c", Fixed(48, 9)) + Slice(40, 1, "d", Fixed(47, 9)) +
                                Slice(50, 1, "e", Fixed(47, 9))));
  EXPECT_THAT(loaded.arrows, ElementsAre("a>b", "b>c", "d>e"));
  EXPECT_THAT(Counts(loaded), ElementsAre());
}

TEST(PerfettoTest, ReadsTheGpuEventsOfPyTorchsExporter) {
  const std::string names =
      InternedName(24, 1, "Kernel") + InternedName(24, 2, "Memcpy") +
      InternedName(24, 4, "Annotation") + InternedName(24, 100, "stream 7") +
      InternedName(2, 1, "forward") + Bytes(1000, Number(1, 1) + Bytes(3, "ncclKernel_AllReduce")) +
      Bytes(47, Number(1, 1) + Bytes(2, Bytes(1, Number(1, 0) + Bytes(2, "Power"))) + Number(3, 1));
  const auto work = [](uint64_t time, uint64_t stage, const std::string& fields) {
    return Packet(
        Number(8, time) + Number(13, 2) +
        Bytes(53, Number(2, 5) + Number(11, 1) + Number(13, 100) + Number(14, stage) + fields));
  };
  ASSERT_OK_AND_ASSIGN(
      const LoadedText loaded,
      LoadText(MainThread() + Packet(Number(13, 1) + Bytes(12, names)) +
               Slice(1, 1, "launch", Bytes(3000, Number(1, 8))) +
               work(10, 1,
                    Number(1, 8) + Number(19, 1) +
                        Bytes(21, Bytes(1, Number(1, 4) + Number(2, 2) + Number(3, 1))) +
                        Bytes(6, Bytes(1, "Collective name") + Bytes(2, "allreduce"))) +
               work(20, 2, "") + work(30, 4, Number(20, 1)) +
               Packet(Number(8, 40) + Bytes(52, Number(4, 1) + Bytes(2, Real(3, 260.5))))));
  EXPECT_THAT(PacketEvents(loaded),
              ElementsAre("python/main launch 1+5",
                          "GPU 1/stream 7 ncclKernel_AllReduce 10+5 communication",
                          "GPU 1/stream 7 Memcpy 20+5 copy", "GPU 1/stream 7 forward 30+5",
                          "GPU 1/Power 40=260.5"));
  EXPECT_EQ(loaded.events[1].args, R"({"grid":[4,2,1],"Collective name":"allreduce"})");
  EXPECT_THAT(loaded.arrows, ElementsAre("launch>ncclKernel_AllReduce"));
}

TEST(PerfettoTest, EachOfAmdsGpusIsAProcess) {
  const std::string kernel = Bytes(22, "kernel_dispatch");
  ASSERT_OK_AND_ASSIGN(
      const LoadedText loaded,
      LoadText(MainThread() + Descriptor(3, Number(5, 2) + Bytes(2, "COMPUTE AGENT [1] QUEUE")) +
               Descriptor(4, Number(5, 2) + Bytes(2, "GPU Kernel Dispatch [2] Queue 1")) +
               Slice(1, 3, "a", kernel) + Slice(1, 4, "b", kernel)));
  EXPECT_THAT(PacketEvents(loaded),
              ElementsAre("GPU 1/COMPUTE AGENT [1] QUEUE a 1+5 compute",
                          "GPU 2/GPU Kernel Dispatch [2] Queue 1 b 1+5 compute"));
}

TEST(PerfettoTest, SaysWhatItLeftOut) {
  const std::string needs_names =
      Packet(Number(8, 1) + Number(13, 2) + Number(42, 1) + Bytes(11, Number(9, 3)));
  const struct {
    std::string between;
    std::vector<std::string> counts;
    SourceState state;
  } cases[] = {{Packet(Bytes(1, "")) + Packet(Bytes(1, "")),
                {"unread_ftrace_events 2"},
                SourceState::kComplete},
               {needs_names, {"lost_packets 2"}, SourceState::kPartial},
               {std::string("\0\n\n junk", 8), {"damaged_message 1"}, SourceState::kPartial},
               {Packet("\x0F"), {"damaged_message 1"}, SourceState::kPartial},
               {Bytes(1, Bytes(50, "\x78\x01junk")), {"damaged_message 1"}, SourceState::kPartial},
               {Packet(Bytes(11, Number(9, 3))), {"bad_time 1"}, SourceState::kPartial}};
  for (const auto& [between, counts, state] : cases) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded,
                         LoadText(Slice(1, 1, "a") + between + Slice(9, 1, "b")));
    EXPECT_EQ(loaded.events.size(), 2);
    EXPECT_EQ(Counts(loaded), counts);
    EXPECT_EQ(loaded.trace.state, state);
  }
}

TEST(PerfettoTest, AFileThatTheServiceHasNotFinishedIsPartial) {
  const auto service = [](uint32_t event) { return Packet(Bytes(69, Number(event, 1))); };
  const std::string slice = Slice(1, 1, "a");
  const std::string stats = Packet(Bytes(35, ""));
  const std::pair<std::string, SourceState> cases[] = {
      {service(5) + slice + service(4), SourceState::kComplete},
      {slice + service(4) + stats, SourceState::kComplete},
      {service(5) + slice, SourceState::kPartial},
      {slice + service(4), SourceState::kPartial},
      {stats + slice, SourceState::kPartial}};
  for (const auto& [packets, state] : cases) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(service(2) + packets));
    EXPECT_EQ(loaded.trace.state, state);
  }
}

TEST(PerfettoTest, ACutPacketLeavesTheOthers) {
  const std::string last = Begin(9, 1, "b");
  for (size_t size = 1; size < last.size(); ++size) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded,
                         LoadText(Slice(1, 1, "a") + last.substr(0, size)));
    EXPECT_EQ(loaded.events.size(), 1);
    EXPECT_THAT(loaded.trace.message, HasSubstr("ends early")) << size;
  }
}

TEST(PerfettoTest, RefusesADecompressionBomb) {
  const std::string packet = ZstdPacket(Packet(Bytes(36, std::string(30 << 20, '\0'))));
  const auto loaded = LoadText(packet + packet + packet + packet);
  EXPECT_THAT(std::string(loaded.status().message()), HasSubstr("250 times"));
}

TEST(PerfettoTest, TakesNoOtherFileForATrace) {
  const std::string graph_node = Bytes(1, "conv") + Bytes(2, "Conv2D") + Bytes(4, "/device:GPU:0");
  std::vector<std::string> others = {
      Bytes(1, graph_node) + Bytes(1, graph_node),              // A TensorFlow graph.
      Bytes(1, Bytes(1, "<unk>") + Real(2, 0) + Number(3, 2)),  // A tokenizer.
      Number(1, 8) + Bytes(2, "pytorch"),                       // An ONNX model.
      std::string("\n\x01\0\0\0\0\0\0{\"weight\":{}}", 21),     // Safetensors.
      "\n\nZ starting\n",
      "\n\n\n\n\n\n\n\n\n\n\n\n\n\n",
      "\n2025-01-01 step 1 /host:CPU\n"};
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string& bytes = others.emplace_back("\n");
    for (int j = 0; j < 300; ++j) bytes.push_back(i % 2 == 0 ? random() : ' ' + random() % 95);
  }
  for (const std::string& bytes : others) {
    EXPECT_EQ(&ImporterOf(bytes, "file.pb"), &ImporterOf("[]", "file.pb"))
        << testing::PrintToString(bytes);
  }
}

TEST(InternedNamesTest, EachLayerKeepsSeeingWhatAMapSaw) {
  std::mt19937 random(1);
  std::vector<std::pair<std::shared_ptr<perfetto::InternedNames>, std::map<int, std::string>>> all;
  all.emplace_back();
  for (int layer = 0; layer < 100; ++layer) {
    auto [names, model] = all.back();
    names = std::make_shared<perfetto::InternedNames>(names);
    for (int left = random() % 8; left > 0; --left) {
      const int iid = random() % 100;
      names->Add(1, iid, model[iid] = absl::StrCat(random()));
    }
    all.emplace_back(names, model);
  }
  all.erase(all.begin());
  for (auto& [names, model] : all) {
    for (int iid = 0; iid < 100; ++iid) ASSERT_EQ(names->Find(1, iid).value_or(""), model[iid]);
  }
}

}  // namespace
}  // namespace tracectl::wire_bytes
