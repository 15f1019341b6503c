// Text on its way in and out: names, args, and command lines.
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "clients/gui/app/gui_options.h"
#include "clients/gui/fetch/event_details.h"
#include "clients/gui/state/event_name.h"
#include "clients/gui/state/ranges.h"
#include "clients/gui/state/view_options.h"
#include "gtest/gtest.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"

namespace tracectl::gui {
namespace {

TEST(EventName, StepsShareAColourAndPhasesDoNot) {
  const auto seed = [](const char* name) { return EventName::Of(name, "").color_seed; };
  EXPECT_EQ(seed("ProfilerStep#9"), seed("ProfilerStep#10"));
  EXPECT_NE(seed("forward"), seed("backward"));
  EXPECT_NE(seed("## forward ##"), seed("## backward ##"));
  // As tables fold them.
  EXPECT_EQ(seed("ProfilerStep#9"), seed("ProfilerStep#*"));
  EXPECT_EQ(seed("Batch 12"), seed("Batch *"));
  EXPECT_EQ(seed("nn.Module: Linear_3"), seed("Linear"));
  EXPECT_EQ(seed("<function f 0x7ed6e00c44a0>"), seed("<function f 0x*>"));
}

TEST(EventName, KeepsWhatTellsItApartWhenRoomIsShort) {
  const std::pair<std::string, std::string> cases[] = {
      {"torch/nn/modules/linear.py(124): forward", "forward"},
      {"<built-in method copy_ of Tensor object at 0x7ed6e00c44a0>", "copy_"},
      {"autograd::engine::evaluate_function: MmBackward0", "MmBackward0"},
      {"linear.py:124 forward", "forward"},
      {"aten::mm", "mm"},
      {"Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)"},
  };
  for (const auto& [name, essence] : cases) EXPECT_EQ(EventName::Of(name, "").essence, essence);
}

TEST(SplitArgs, KeepsTheOrderAndEveryDigit) {
  EXPECT_EQ(
      SplitArgs(
          R"({"z": 18446744073709551615 ,"名":"a\n\u4e2d","dims":[[1,2],[]],"o":{"a":null}})"),
      (std::vector<EventArg>{{"z", "18446744073709551615"},
                             {"名", "a\n中"},
                             {"dims", "[[1,2],[]]"},
                             {"o", R"({"a":null})"}}));
  EXPECT_EQ(SplitArgs("{}"), std::vector<EventArg>());
  EXPECT_EQ(SplitArgs("[1"), (std::vector<EventArg>{{"args", "[1"}}));
}

TEST(ViewCommand, SurvivesAShellAndTheParser) {
  ViewOptions sent{.files = {"/data/it's 训练/a b.json"},
                   .selected_id = "1-2-3",
                   .search = "-$(reboot) `x` \"y\"",
                   .track_filter = "0-3 stream",
                   .pinned = {"rank 2/GPU 0", "rank 3"},
                   .measured = AbsoluteRange({-5, 7}),
                   .wall_time = true,
                   .all_flows = true,
                   .collapsed = true};
  v1::Filter& filter = sent.filter;
  filter.add_runs("gpt *");
  filter.add_hosts("gpu01");
  for (const int rank : {0, 1, 2, 9}) filter.add_ranks(rank);
  filter.set_device(v1::DEVICE_GPU);
  filter.add_kinds(v1::EVENT_KIND_SLICE);
  filter.add_categories("kernel");
  filter.add_names("void f<a, b>(int*)");
  filter.add_tracks("stream 7");
  filter.set_min_dur_ns(1500);
  *filter.mutable_range() = AbsoluteRange({1'711'964'646'000'000'001, 1'711'964'646'000'000'099});

  const Finished shell = RunProgram(
      {"sh", "-c", "tracectl() { shift; printf '%s\\n' \"$@\"; }; " + ViewCommand(sent)});
  GuiOptions parsed;
  ASSERT_OK(ParseGuiOptions(absl::StrSplit(shell.out, '\n', absl::SkipEmpty()), &parsed));
  EXPECT_EQ(parsed.view.filter.DebugString(), filter.DebugString());
  EXPECT_EQ(parsed.view.files, sent.files);
  EXPECT_EQ(parsed.view.search, sent.search);
  EXPECT_EQ(ViewCommand(parsed.view), ViewCommand(sent));
}

TEST(OptionsToOpen, OnlyWhatLooksLikeAnAddressIsDialled) {
  const ViewOptions before{.connection = {.server = "old:1", .rules_file = "perf.yaml"}};
  for (const std::string address : {"unix:/run/x.sock", "gpu01:7437", "[::1]:7437"}) {
    EXPECT_EQ(OptionsToOpen(address, before).connection.server, address);
  }
  for (const std::string path : {"trace.json", "gpu01", "logs/12:30", "a:b.log"}) {
    const ViewOptions opened = OptionsToOpen(" " + path + " ", before);
    EXPECT_EQ(opened.files, std::vector{path});
    EXPECT_EQ(opened.connection.server, "");
    EXPECT_EQ(opened.connection.rules_file, "perf.yaml");
  }
}

}  // namespace
}  // namespace tracectl::gui
