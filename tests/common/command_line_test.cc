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

struct Tool {
  absl::StatusOr<std::string> Parse(const std::vector<std::string>& arguments) {
    const auto program = NewProgram("tool", "A tool");
    program->add_option("--server", server, "Where");
    CLI::App& find = *program->add_subcommand("find", "Find things");
    find.add_option("TEXT", text, "What")->required();
    AddList(find, "FILE", files, "Files");
    AddList(find, "--peer", peers, "Peers");
    find.add_flag("-c,--count", count, "Count");
    find.add_option("--limit", limit, "Limit")->type_name("N")->transform(WholeNumber(0, 10));
    AddFilterFlags(FilterScope::kEvents, &filter, find);
    program->add_subcommand("rules", "Rules")->add_subcommand("test", "Try rules");
    return ParseCommandLine(*program, arguments);
  }

  std::string server;
  std::string text;
  std::vector<std::string> files;
  std::vector<std::string> peers;
  bool count = false;
  std::optional<int64_t> limit;
  v1::Filter filter;
};

class CommandLineTest : public testing::Test, public Tool {};

TEST_F(CommandLineTest, FlagsAndPositionalsMix) {
  ASSERT_OK(Parse({"find",         "--rank",   "1-2",        "rules",    "--range", "-1ns..",
                   "--peer",       "[::1]",    "[a,b]",      "--server", "s",       "-c",
                   "--name",       "[memory]", "--name=a,b", "find",     "--kind",  "Counter",
                   "--device=gpu", "--limit",  "010",        "--cat",    ""}));
  EXPECT_THAT(peers, ElementsAre("[::1]"));
  EXPECT_EQ(text, "rules");
  EXPECT_THAT(files, ElementsAre("[a,b]", "find"));
  EXPECT_EQ(server, "s");
  EXPECT_TRUE(count);
  EXPECT_EQ(limit, 10);
  EXPECT_EQ(filter.ShortDebugString(),
            R"(ranks: 1 ranks: 2 device: DEVICE_GPU kinds: EVENT_KIND_COUNTER categories: "" )"
            R"(names: "[memory]" )"
            R"(names: "a,b" range { begin { before_last_ns: 1 } })");
}

TEST_F(CommandLineTest, TwoDashesEndTheOptions) {
  ASSERT_OK(Parse({"find", "a", "b", "--", "--count", "-x"}));
  EXPECT_THAT(files, ElementsAre("b", "--count", "-x"));
  EXPECT_FALSE(count);
}

TEST_F(CommandLineTest, HelpWinsOverMistakes) {
  ASSERT_OK_AND_ASSIGN(const std::string help, Parse({"find", "--bogus", "-h"}));
  EXPECT_THAT(help, HasSubstr("Usage: tool find [OPTIONS] TEXT [FILE...]\n"));
}

TEST_F(CommandLineTest, MistakesAreUsageErrors) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{}, "a command is missing\nSee 'tool --help'"},
      {{"fnid"}, "unknown command 'fnid'; did you mean 'find'?"},
      {{"version"}, "did you mean '--version'?"},
      {{"frobnicate"}, "unknown command 'frobnicate'\n"},
      {{"find", "a", "--ranks=3"}, "unexpected option --ranks; did you mean '--rank'?"},
      {{"find", "a", "--gpu"}, "did you mean '--device gpu'?"},
      {{"find", "a", "-x"}, "unexpected option -x\n"},
      {{"rules"}, "a command is missing\nSee 'tool rules --help'"},
      {{"rules", "test", "x"}, "unexpected argument 'x'"},
      {{"--count", "find", "a"}, "unexpected option --count"},
      {{"find"}, "TEXT is required\nSee 'tool find --help'"},
      {{"find", ""}, "TEXT: the value is empty"},
      {{"find", "a", "--token=secret"}, "unexpected option --token\n"},
      {{"find", "a", "--limit"}, "--limit: 1 required N missing"},
      {{"find", "a", "--limit", "11"}, "--limit: '11' is not a whole number from 0 to 10"},
      {{"find", "a", "--limit", "1", "--limit", "2"}, "--limit: At Most 1"},

      {{"find", "a", "--device", "tpu"}, "--device: 'tpu' is not one of cpu, gpu"},
      {{"find", "a", "--min-dur", "5"}, "--min-dur: '5' needs a unit"},
  };
  for (const auto& [arguments, message] : cases) {
    const absl::Status status = Tool().Parse(arguments).status();
    EXPECT_TRUE(IsUsageError(status)) << message;
    EXPECT_THAT(status.ToString(), AllOf(HasSubstr(message), Not(HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace tracectl
