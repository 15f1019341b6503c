#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/panels/column_widths.h"
#include "clients/gui/panels/flame_graph.h"
#include "clients/gui/panels/table_rows.h"
#include "gmock/gmock.h"
#include "tests/gui/fixtures.h"
#include "tests/gui/test_screen.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(FitColumnsTest, CutsOtherTextBeforeNamesAndNumbersNever) {
  const ColumnNeed needs[] = {
      {ColumnType::kName, 40, 900}, {ColumnType::kText, 30, 140}, {ColumnType::kDuration, 50, 70}};
  EXPECT_THAT(FitColumns(needs, 2000), ElementsAre(900, 140, 70));
  EXPECT_THAT(FitColumns(needs, 700), ElementsAre(490, 140, 70));
  EXPECT_THAT(FitColumns(needs, 450), ElementsAre(316, 64, 70));
  EXPECT_THAT(FitColumns(needs, 100), ElementsAre(200, 64, 70));
}

TEST(TableRowsTest, SortsNumbersExactlyTextsAsShownAndBlanksLast) {
  const TableRows rows(OutputTable{
      {{"", "Time", ColumnType::kEventTime}, {"", "Name", ColumnType::kName}}, [](RowSink add) {
        add({{kFixtureStartNs + 1, "void z::Beta<1>(int)"}});
        add({{Cell(), "gamma"}});
        add({{kFixtureStartNs, "alpha"}});
        add({{2.5, ""}});
      }});
  EXPECT_THAT(rows.Sorted("Time", false), ElementsAre(3, 2, 0, 1));
  EXPECT_THAT(rows.Sorted("Time", true), ElementsAre(0, 2, 3, 1));
  EXPECT_THAT(rows.Sorted("Name", false), ElementsAre(2, 0, 1, 3));
  EXPECT_THAT(rows.Sorted("", true), ElementsAre(0, 1, 2, 3));
}

TEST(TableViewTest, KeepsAKernelsNameWholeOnASmallScreenAndSortsByAClick) {
  const std::string kernel = "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64";
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("trace.json", FixtureTrace(kernel))}, .panel = "Stats"});
  EXPECT_THAT(screen.PanelText(), HasSubstr(kernel + " kernel 10 3.00 ms"));
  EXPECT_THAT(screen.PanelText(), testing::ContainsRegex("step cpu_op .* launch cuda_runtime"));
  screen.Click("Total");
  EXPECT_THAT(screen.PanelText(), testing::ContainsRegex("launch cuda_runtime .* step cpu_op"));
  screen.Click("launch", ImGuiMouseButton_Right);
  screen.Click("Copy the table");
  EXPECT_THAT(ImGui::GetClipboardText(),
              testing::ContainsRegex("^Name\tCat\tCount.*\nlaunch\tcuda_runtime\t10\t1.00 ms"));
}

// Appends a random subtree in the daemon's order, and returns its total.
int64_t AddRandomCalls(uint32_t depth, uint32_t name, std::mt19937& random, v1::CallTree* tree) {
  v1::CallTree::Node& node = *tree->add_nodes();
  node.set_depth(depth);
  node.set_name(name);
  node.set_self_ns(random() % 3 == 0 ? 0 : 1 + random() % 100);
  node.set_total_ns(node.self_ns());
  for (uint32_t callee = 0; depth < 6 && callee < 4; ++callee) {
    if (random() % 3 == 0)
      node.set_total_ns(node.total_ns() + AddRandomCalls(depth + 1, callee, random, tree));
  }
  return node.total_ns();
}

TEST(FlameGraphTest, LosesNoTimeAndNestsItsBoxesWhateverIsLeftOut) {
  size_t omitted = 0;
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    v1::CallTree tree;
    for (const char* name :
         {"aten::mm", "torch/a.py(1): f", "train.py(2): g", "<built-in function h>"})
      tree.add_names(name);
    tree.set_total_ns(AddRandomCalls(0, seed % 4, random, &tree));
    const FlameGraph graph = FlameGraph::Of(tree, static_cast<FlameGraph::Omit>(seed % 3));
    omitted += tree.nodes_size() + 1 - graph.nodes.size();
    for (const FlameGraph::Node& node : graph.nodes) {
      int64_t sum_ns = node.self_ns;
      for (const int child : node.children) sum_ns += graph.nodes[child].total_ns;
      ASSERT_EQ(sum_ns, node.total_ns) << "seed " << seed;
    }
    const int focus = static_cast<int>(random() % graph.nodes.size());
    ASSERT_EQ(graph.NodeAt(graph.PathTo(focus)), focus) << "seed " << seed;
    std::vector<FlameGraph::Box> placed(graph.nodes.size(), {0, -1, 0, 1});
    for (const FlameGraph::Box& box : graph.LayOut(focus, 0.01)) {
      const FlameGraph::Box& parent = placed[graph.nodes[box.node].parent];
      ASSERT_EQ(box.depth, parent.depth + 1) << "seed " << seed;
      ASSERT_GE(box.left, parent.left) << "seed " << seed;
      ASSERT_LE(box.left + box.width, parent.left + parent.width + 1e-9) << "seed " << seed;
      placed[box.node] = box;
    }
  }
  EXPECT_GT(omitted, 100U);
}

}  // namespace
}  // namespace tracectl::gui
