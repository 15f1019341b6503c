#include "daemon/formats/chrome_json/sniff.h"

#include <utility>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(SniffTest, TellsTracesFromOtherJsonAndLogs) {
  const std::pair<absl::string_view, JsonKind> cases[] = {
      {"", JsonKind::kBlank},
      {"\xEF\xBB\xBF \r\n", JsonKind::kBlank},
      {"[", JsonKind::kTrace},
      {"[]", JsonKind::kTrace},
      {R"([,{"ph":"X","ts)", JsonKind::kTrace},
      {R"([{}, {"name":"a","ph":"i","ts":1}, oops)", JsonKind::kTrace},
      {"\xEF\xBB\xBF{\"a\":{\"b\":1},\"traceEvents\":[]}", JsonKind::kTrace},
      {R"({"INFO":["a "b" c"],"traceEvents":[)", JsonKind::kTrace},
      {R"({"metadata":{"a long header":[1,2,)", JsonKind::kTrace},
      {R"({"tracectl":{"version":"1"},"traceEvents":[]})", JsonKind::kOwnOutput},
      {R"({"model":"gpt","eps":NaN,"nested":{"traceEvents":[]}})", JsonKind::kOtherJson},
      {R"({"schema":"1.0.1","nodes":[{"id":)", JsonKind::kOtherJson},
      {"[[1,2],[3,", JsonKind::kOtherJson},
      {R"([{"loss":1},{"loss":2}])", JsonKind::kOtherJson},
      {"step 1\n", JsonKind::kNotJson},
      {"[rank0]: step 1\n", JsonKind::kNotJson},
      {"[2025-01-01 10:00:00,123] [INFO] start\n", JsonKind::kNotJson},
      {"[1] step\n", JsonKind::kNotJson},
      {"[INFO]\n", JsonKind::kNotJson},
      {"{'loss': 1.5}\n", JsonKind::kNotJson},
      {"{\"step\":1}\n{\"step\":2}\n", JsonKind::kNotJson},
      {"{\"config\":1}\nstep 1\n", JsonKind::kNotJson},
  };
  for (const auto& [head, kind] : cases) EXPECT_EQ(SniffJson(head), kind) << head;
}

}  // namespace
}  // namespace tracectl
