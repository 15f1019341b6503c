#include "daemon/query/events/args_reader.h"

#include <cmath>

#include "gmock/gmock.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

class ArgsReaderTest : public testing::Test {
 protected:
  FoundEvent Store(absl::string_view args, absl::string_view lines = "") {
    SourceBuilder source;
    const EventKey key = source.Add({.track = source.AddTrack({}), .args = args, .lines = lines});
    return FindEvent(*sources_.emplace_back(source.Build()), key).value();
  }

  std::vector<std::shared_ptr<const Source>> sources_;
  ArgsReader reader_;
};

TEST_F(ArgsReaderTest, AnOddNeighbourCostsNoValue) {
  for (const char* args :
       {R"({"step": 7 })", R"({"loss": NaN, "step": 7})", R"({"step": "7", "x": -Infinity,})",
        R"({"x": 1e999, "y": 123456789012345678901234567890, "step": 7})",
        R"({"inner": {"step": 1}, "st\u0065p": 7})", "{\"x\": \"\xff\", \"step\": 7}"}) {
    EXPECT_EQ(reader_.Integer(Store(args), "step"), 7) << args;
  }
  for (const char* args : {"", "{}", R"({"name": "step"})", R"({"step": 1.5})", "step"}) {
    EXPECT_EQ(reader_.Integer(Store(args), "step"), std::nullopt) << args;
  }
}

TEST_F(ArgsReaderTest, ReadsEachKindOfValue) {
  const FoundEvent event =
      Store(R"({"\u635f\u5931": 2.5, "loss": NaN, "dims": [1,2], "op": "a\"b"})", "one\n数据数据");
  EXPECT_EQ(reader_.Number(event, "损失"), 2.5);
  EXPECT_TRUE(std::isnan(reader_.Number(event, "loss").value_or(0)));
  EXPECT_EQ(reader_.Text(event, "dims"), "[1,2]");
  EXPECT_EQ(reader_.Text(event, "op"), "a\"b");
  EXPECT_THAT(reader_.Lines(event, 7), testing::ElementsAre("one", "数据..."));
}

}  // namespace
}  // namespace tracectl
