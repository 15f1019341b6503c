#include "clients/cli/row_writer.h"

#include <fcntl.h>

#include <cmath>
#include <random>

#include "absl/strings/str_split.h"
#include "clients/cli/event_rows.h"
#include "gmock/gmock.h"
#include "present/display_text.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

class RowWriterTest : public testing::Test {
 protected:
  // Returns all that is new in the file after `rows`.
  std::string Written(RowWriter& writer, const std::vector<std::vector<Cell>>& rows) {
    for (const std::vector<Cell>& row : rows) EXPECT_OK(writer.Write(row));
    EXPECT_OK(writer.Flush());
    return TakeText();
  }

  std::string TakeText() {
    std::string text = dir.Read("out");
    dir.Write("out", "");
    return text;
  }

  const TempDir dir;
  const UniqueFd file{open(dir.Write("out", "").c_str(), O_WRONLY | O_APPEND)};
  const std::vector<OutputColumn> columns = {{"name", "NAME", ColumnType::kName},
                                             {"dur_ns", "TIME", ColumnType::kDuration},
                                             {"", "SHARE", ColumnType::kShare},
                                             {"rank", "RANK", ColumnType::kInteger, true},
                                             {"args", "", ColumnType::kJson}};
  const std::vector<std::vector<Cell>> rows = {
      {"数据加载", 1'500'000, 0.5, std::nullopt, R"({"a":1})"},
      {"void ns::gemm<1>(float*)", -7, 0.25, std::nullopt, "{}"},
      {"=\x1b[2J\"\n", std::nullopt, std::nullopt, std::nullopt, "{}"}};
};

TEST_F(RowWriterTest, TablesAreForPeople) {
  EXPECT_EQ(Written(*NewTableWriter(columns, {}, file.get()), rows),
            "NAME            TIME  SHARE\n"
            "数据加载     1.50 ms  50.0%\n"
            "gemm           -7 ns  25.0%\n"
            "=\\x1b[2J\"\\n\n");
}

TEST_F(RowWriterTest, JsonlKeepsValuesWhole) {
  EXPECT_EQ(Written(*NewJsonlWriter(columns, file.get()), rows),
            R"json({"name":"数据加载","dur_ns":1500000,"rank":null,"args":{"a":1}}
{"name":"void ns::gemm<1>(float*)","dur_ns":-7,"rank":null,"args":{}}
{"name":"=\u001b[2J\"\n","dur_ns":null,"rank":null,"args":{}}
)json");
  EXPECT_EQ(Written(*NewJsonlWriter({{"v"}}, file.get()), {{NAN}, {true}, {0.1}}),
            "{\"v\":null}\n{\"v\":true}\n{\"v\":0.1}\n");
}

TEST_F(RowWriterTest, CsvQuotesTextAndRunsNoFormula) {
  EXPECT_EQ(Written(*NewCsvWriter(columns, file.get()), rows),
            "name,dur_ns,rank,args\n"
            "数据加载,1500000,,\"{\"\"a\"\":1}\"\n"
            "void ns::gemm<1>(float*),-7,,{}\n"
            "\"'=\x1b[2J\"\"\n\",,,{}\n");
  EXPECT_EQ(Written(*NewCsvWriter({{"v"}}, file.get()), {{"+1"}, {"-1"}, {"@a"}, {"a;=1"}}),
            "v\n'+1\n'-1\n'@a\n\"a;=1\"\n");
}

TEST_F(RowWriterTest, ATableGainsAnOptionalColumnWhenItsFirstValueComes) {
  const auto table = NewTableWriter(columns, {}, file.get());
  EXPECT_EQ(Written(*table, {}), "");
  EXPECT_EQ(Written(*table, {{"a", 1, 1.0, {}, {}}}), "NAME  TIME   SHARE\na     1 ns  100.0%\n");
  EXPECT_EQ(Written(*table, {{"b", 2, 0.0, {}, {}}}), "b     2 ns    0.0%\n");
  EXPECT_EQ(Written(*table, {{"c", 3, 0.0, 7, {}}}),
            "NAME  TIME   SHARE  RANK\nc     3 ns    0.0%     7\n");
}

TEST_F(RowWriterTest, APipedTableStaysAlignedPastLongValues) {
  const std::string path(150, 'p');
  const auto table = NewTableWriter({{"a", "A", ColumnType::kPath}, {"b", "B"}}, {}, file.get());
  EXPECT_EQ(Written(*table, {{path, "x"}}), "A" + std::string(151, ' ') + "B\n" + path + "  x\n");
}

TEST_F(RowWriterTest, ALongTableStreams) {
  const auto table = NewTableWriter({{"n", "N", ColumnType::kCount}}, {}, file.get());
  for (int i = 0; i < 10'000; ++i) ASSERT_OK(table->Write({i}));
  EXPECT_THAT(TakeText(), testing::HasSubstr("\n7,000\n"));
}

TEST_F(RowWriterTest, TablesFitTheTerminalAndStayAligned) {
  std::mt19937 random(1);
  const auto random_text = [&] {
    std::string text = "x";
    for (int length = random() % 60; length > 0; --length) text += random() % 2 ? "a" : "训";
    return text;
  };
  for (int width = 30; width < 130; ++width) {
    const auto table =
        NewTableWriter({{"a", "A"}, {"b", "B", ColumnType::kPath}, {"c", "C", ColumnType::kCount}},
                       {.width = width}, file.get());
    for (int i = 0; i < 5; ++i) ASSERT_OK(table->Write({random_text(), random_text(), 1000 + i}));
    const std::vector<std::string> lines = absl::StrSplit(Written(*table, {}), '\n');
    ASSERT_EQ(lines.size(), 7);
    EXPECT_LE(DisplayWidth(lines[0]), width);
    for (int i = 1; i <= 5; ++i) EXPECT_EQ(DisplayWidth(lines[i]), DisplayWidth(lines[0]));
    EXPECT_TRUE(lines[5].ends_with("  1,004"));
  }
}

TEST_F(RowWriterTest, TheFastEventWriterMatchesThePlainOne) {
  v1::EventBatch batch;
  for (const v1::EventKind kind : {v1::EVENT_KIND_SLICE, v1::EVENT_KIND_COUNTER}) {
    batch.add_tracks()->set_kind(kind);
    batch.add_labels()->set_name(kind == v1::EVENT_KIND_SLICE ? "\"前向\"" : "loss");
  }
  batch.mutable_tracks(1)->set_rank(3);
  for (int i = 0; i < 6; ++i) {
    batch.add_ids(std::string(i + 1, 'i'));
    batch.add_track_indexes(i % 2);
    batch.add_label_indexes(i / 3);
    batch.add_starts_ns(1711964646'000'000'000 + i);
    batch.add_durs_ns(i - 1);
    batch.add_values(i / 4.0);
    batch.add_args(R"({"step":1})");
  }
  ASSERT_OK(CheckBatch(batch));
  std::vector<std::vector<Cell>> events(batch.ids_size());
  for (int i = 0; i < batch.ids_size(); ++i) AppendEventCells(EventAt(batch, i), &events[i]);
  const std::string plain = Written(*NewJsonlWriter(EventColumns(), file.get()), events);
  ASSERT_OK(EventJsonlWriter(file.get()).Write(batch));
  EXPECT_EQ(TakeText(), plain);

  batch.set_label_indexes(5, 2);
  EXPECT_FALSE(CheckBatch(batch).ok());
}

}  // namespace
}  // namespace tracectl
