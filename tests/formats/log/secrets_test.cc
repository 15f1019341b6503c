#include "daemon/formats/log/secrets.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/formats/log/parsed_log.h"
#include "util/text/json_text.h"

namespace tracectl {
namespace {

std::string AsJsonArgs(absl::string_view text) {
  std::string json = R"({"message":)";
  AppendJsonString(text, &json);
  return json + R"(,"step":1})";
}

TEST(SecretsTest, MasksTheValueAndNothingElseAlsoWithinJson) {
  for (const char* form : {"train.py --hub_token $ --lr 1",
                           "--api-key=$ -v",
                           "--token $",
                           "--password '$'",
                           "['python', '--hub_token', '$', '--x']",
                           R"(["--wandb_key", "$"])",
                           "{'token': '$', 'a': 1}",
                           R"({"accessToken": "$"})",
                           "HF_TOKEN=$ python",
                           R"(export WANDB_API_KEY="$")",
                           "AWS_SECRET_ACCESS_KEY=$",
                           "JUDGE_KEY=$",
                           "Namespace(hub_token='$', lr=1)",
                           "  hub_token: $",
                           "  wandb_api_key ........ $",
                           "os.environ['HF_TOKEN'] = '$'",
                           "https://me:$@git.example/a",
                           "redis://:$@cache:6379",
                           "Authorization: Bearer $",
                           "'Authorization': 'Basic $'",
                           "数据库密码：$",
                           "a --token $ --api-key $"}) {
    for (const char* secret : {"x7Qp", "0f3a9c1d2b4e5f60718293a4b5c6d7e8f9012345"}) {
      const std::string line = absl::StrReplaceAll(form, {{"$", secret}});
      const std::string want = absl::StrReplaceAll(form, {{"$", "***"}});
      EXPECT_EQ(MaskSecrets(line), want);
      EXPECT_EQ(MaskSecrets(want), want);
      EXPECT_EQ(MaskSecrets(AsJsonArgs(line)), AsJsonArgs(want));
    }
  }
}

TEST(SecretsTest, KnowsTokensByTheirShape) {
  for (const char* start :
       {"hf_", "ghp_", "glpat-", "sk-", "sk-proj-", "eyJhbGciOiJI.eyJzdWIiOi."}) {
    EXPECT_EQ(MaskSecrets(absl::StrCat("using ", start, std::string(34, 'x'), " now")),
              "using *** now");
  }
}

TEST(SecretsTest, LeavesInnocentTextAlone) {
  for (const char* line : {"tokens: 4096",
                           "--tokenizer gpt2",
                           "--max_tokens 100",
                           "pad_token=endoftext",
                           "'video_token': '<|video_pad|>'",
                           "--eos_token END",
                           "image_token=[IMG]",
                           "eos_token_id=2",
                           "hub_token=None",
                           "use_auth_token=True",
                           "--use_auth_token --lr 1",
                           "#new-token: 12, x",
                           "first_token=23.5ms",
                           "ms/token: 0.25",
                           "loss_token:np.float64(0.5)",
                           "Unexpected token: else",
                           "token usage: 0.1",
                           "sort_key=name",
                           "num_key_value_heads=8",
                           "https://example.org:443/a@b",
                           "hf_hub_download(x)",
                           "task-0123456789abcdefghijklmnop",
                           "Bearer of news",
                           R"({"password":1,"text":"no password=","token":2})"}) {
    EXPECT_EQ(MaskSecrets(line), line);
  }
}

TEST(SecretsTest, NoneGetsIntoAnEventOrTheSavedState) {
  const ParsedLog log(CompileRulesOrFail(R"(
secrets: ['口令 ']
rules:
  - match: 'run (?P<command>.*)'
    do:
      - {begin: '{command}', track: '{command}', id: command, args: [command], fields: '(\w)(.*)'}
      - {set: {last: command}}
      - {instant: ran, once: '{command}'}
)"),
                      absl::StrCat("run a --token hunter2\nrun \xff 口令 hunter2\nrun ",
                                   std::string(20'000, 'b'), " HF_TOKEN=\x1b[1mhunter2\n"));
  ASSERT_EQ(log.sink.entries.size(), 6);
  EXPECT_EQ(log.sink.entries.at(0).lines, "run a --token ***");
  std::string all = log.parser.Save();
  for (const auto& [ordinal, entry] : log.sink.entries) {
    absl::StrAppend(&all, entry.name, entry.args, entry.lines);
  }
  EXPECT_EQ(all.find("hunter2"), std::string::npos);
}

}  // namespace
}  // namespace tracectl
