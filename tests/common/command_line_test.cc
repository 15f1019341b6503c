#include "util/flags/command_line.h"

#include "clients/common/filter_flags.h"
#include "gmock/gmock.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class CommandLineTest : public testing::Test {
 protected:
  CommandLineTest() {
    program.flags.Add("--server ADDRESS", "Where", &server);
    Syntax find{.name = "find", .summary = "Find things"};
    find.flags.Add("TEXT", "What", &text).Required();
    find.flags.Add("FILE", "Files", &files);
    find.flags.Add("-c,--count", "Count", &count);
    find.flags.AddInteger("--limit N", "Limit", 0, 9, &limit);
    AddFilterFlags(FilterScope::kEvents, &filter, &find.flags);
    Syntax test{.name = "test", .summary = "Try rules"};
    test.flags.Add("--log FILE", "Logs", &files).Takes(Flag::Arity::kSeveral);
    program.commands = {find, {.name = "rules", .summary = "Rules", .commands = {test}}};
  }

  Syntax program{.name = "tool", .summary = "A tool"};
  std::string server;
  std::string text;
  std::vector<std::string> files;
  bool count = false;
  std::optional<int64_t> limit;
  v1::Filter filter;
};

TEST_F(CommandLineTest, FlagsAndPositionalsMix) {
  ASSERT_OK_AND_ASSIGN(
      const auto parsed,
      ParseCommandLine(program, {"find", "--rank", "1-2", "rules", "--range", "-1ns..", "[a,b]",
                                 "--server", "s", "-c", "--name", "[memory]", "--name=a,b", "find",
                                 "--kind", "Counter", "--device=gpu", "--limit", "0"}));
  EXPECT_EQ(parsed.command, "find");
  EXPECT_EQ(text, "rules");
  EXPECT_THAT(files, ElementsAre("[a,b]", "find"));
  EXPECT_EQ(server, "s");
  EXPECT_TRUE(count);
  EXPECT_EQ(limit, 0);
  EXPECT_EQ(filter.ShortDebugString(),
            R"(ranks: 1 ranks: 2 device: DEVICE_GPU kinds: EVENT_KIND_COUNTER names: "[memory]" )"
            R"(names: "a,b" range { begin { before_last_ns: 1 } })");
}

TEST_F(CommandLineTest, CommandsNest) {
  ASSERT_OK_AND_ASSIGN(const auto parsed, ParseCommandLine(program, {"rules", "test", "--log", "a",
                                                                     "b", "--server", "s"}));
  EXPECT_EQ(parsed.command, "rules test");
  EXPECT_THAT(files, ElementsAre("a", "b"));
  EXPECT_EQ(server, "s");
}

TEST_F(CommandLineTest, TwoDashesEndTheOptions) {
  ASSERT_OK(ParseCommandLine(program, {"find", "a", "--", "--count", "-x"}));
  EXPECT_THAT(files, ElementsAre("--count", "-x"));
  EXPECT_FALSE(count);
}

TEST_F(CommandLineTest, HelpWinsOverMistakes) {
  ASSERT_OK_AND_ASSIGN(const auto parsed, ParseCommandLine(program, {"find", "--bogus", "-h"}));
  EXPECT_THAT(parsed.reply, AllOf(HasSubstr("Usage: tool find [OPTION]... TEXT [FILE...]\n"),
                                  HasSubstr("  -c, --count             Count\n")));
}

TEST_F(CommandLineTest, MistakesAreUsageErrors) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "a command is missing\nSee 'tool --help'"},
      {{"fnid"}, "there is no command 'fnid'"},
      {{"rules"}, "a command is missing\nSee 'tool rules --help'"},
      {{"rules", "test", "x"}, "'x' is one argument too many"},
      {{"--count", "find", "a"}, "put --count after 'find'"},
      {{"find"}, "TEXT is missing\nSee 'tool find --help'"},
      {{"find", ""}, "TEXT: the value is empty"},
      {{"find", "a", "--token=secret"}, "there is no option --token\n"},
      {{"find", "a", "--limit"}, "--limit: its value N is missing"},
      {{"find", "a", "--limit", "10"}, "--limit: '10' is not a whole number from 0 to 9"},
      {{"find", "a", "--limit", "1", "--limit", "2"}, "--limit takes one value"},
      {{"find", "a", "--count=3"}, "count takes no value"},
      {{"find", "a", "--device", "tpu"}, "--device: 'tpu' is not one of cpu, gpu"},
      {{"find", "a", "--min-dur", "5"}, "--min-dur: '5' needs a unit"},
  };
  for (const auto& [arguments, message] : cases) {
    const absl::Status status = ParseCommandLine(program, arguments).status();
    EXPECT_TRUE(IsUsageError(status)) << message;
    EXPECT_THAT(status.ToString(), AllOf(HasSubstr(message), Not(HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace tracectl
