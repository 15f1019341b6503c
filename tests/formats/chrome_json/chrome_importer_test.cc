#include "daemon/formats/chrome_json/chrome_importer.h"

#include <utility>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(ChromeImporterTest, TellsTracesFromOtherJsonAndLogs) {
  const std::pair<absl::string_view, Recognition::Verdict> cases[] = {
      {"", Recognition::kBlank},
      {"\xEF\xBB\xBF \r\n", Recognition::kBlank},
      {"[", Recognition::kTrace},
      {"[]", Recognition::kTrace},
      {R"([,{"ph":"X","ts)", Recognition::kTrace},
      {R"([{}, {"name":"a","ph":"i","ts":1}, oops)", Recognition::kTrace},
      {"\xEF\xBB\xBF{\"a\":{\"b\":1},\"traceEvents\":[]}", Recognition::kTrace},
      {R"({"INFO":["a "b" c"],"traceEvents":[)", Recognition::kTrace},
      {R"({"metadata":{"a long header":[1,2,)", Recognition::kTrace},
      {R"({"tracectl":{"version":"1"},"traceEvents":[]})", Recognition::kOwnOutput},
      {R"({"model":"gpt","eps":NaN,"nested":{"traceEvents":[]}})", Recognition::kRefused},
      {R"({"schema":"1.0.1","nodes":[{"id":)", Recognition::kRefused},
      {"[[1,2],[3,", Recognition::kRefused},
      {R"([{"loss":1},{"loss":2}])", Recognition::kRefused},
      {"step 1\n", Recognition::kNo},
      {"[rank0]: step 1\n", Recognition::kNo},
      {"[2025-01-01 10:00:00,123] [INFO] start\n", Recognition::kNo},
      {"[1] step\n", Recognition::kNo},
      {"[INFO]\n", Recognition::kNo},
      {"{'loss': 1.5}\n", Recognition::kNo},
      {"{\"step\":1}\n{\"step\":2}\n", Recognition::kNo},
      {"{\"config\":1}\nstep 1\n", Recognition::kNo},
  };
  for (const auto& [head, kind] : cases)
    EXPECT_EQ(kChromeImporter.recognise(head, "").verdict, kind) << head;
}

}  // namespace
}  // namespace tracectl
