#include "clients/cli/output_file.h"

#include <csignal>
#include <filesystem>
#include <random>

#include "gmock/gmock.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

namespace fs = std::filesystem;

absl::Status WriteOutput(const std::string& path, absl::string_view text,
                         const std::vector<std::string>& inputs = {}) {
  ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path, inputs));
  RETURN_IF_ERROR(file->Write(text.substr(0, text.size() / 3)));
  RETURN_IF_ERROR(file->Write(""));
  RETURN_IF_ERROR(file->Write(text.substr(text.size() / 3)));
  return file->Commit();
}

int EntriesIn(const TempDir& dir) { return std::distance(fs::directory_iterator(dir.path()), {}); }

TEST(OutputFile, GzipsByNameAndMakesDirectories) {
  const TempDir dir;
  std::mt19937 random(1);
  for (const size_t size : {0, 10, 2'000'000}) {
    std::string text(size, ' ');
    for (char& byte : text) byte = random();
    ASSERT_OK(WriteOutput(dir.Path("新/a/out.json.gz"), text));
    const Finished gunzip = RunProgram({"gzip", "-dc", dir.Path("新/a/out.json.gz")});
    EXPECT_EQ(gunzip.exit_code, 0);
    EXPECT_TRUE(gunzip.out == text) << size;
  }
}

TEST(OutputFile, ReplacesALinksTargetAndKeepsItsMode) {
  const TempDir dir;
  fs::permissions(dir.Write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", dir.Path("link"));
  ASSERT_OK(WriteOutput(dir.Path("link"), "new"));
  EXPECT_EQ(dir.Read("real"), "new");
  EXPECT_EQ(fs::status(dir.Path("real")).permissions() & fs::perms::others_all, fs::perms::none);
  EXPECT_EQ(EntriesIn(dir), 2);
}

TEST(OutputFile, NeverOverwritesAnInput) {
  const TempDir dir;
  const std::string input = dir.Write("in.log", "precious");
  fs::create_symlink(input, dir.Path("soft"));
  fs::create_hard_link(input, dir.Path("hard"));
  for (const char* name : {"in.log", "soft", "hard", "new/../in.log", "new/../soft"}) {
    WriteOutput(dir.Path(name), "x", {dir.Path("missing.log"), input}).IgnoreError();
    EXPECT_EQ(dir.Read("in.log"), "precious") << name;
  }
  EXPECT_THAT(WriteOutput(dir.Path("hard"), "x", {input}).ToString(),
              testing::HasSubstr("would overwrite the input"));
}

TEST(OutputFile, ReportsWhatCannotBeWritten) {
  const TempDir dir;
  for (const std::string& path :
       {dir.path(), dir.Path("new/"), dir.Write("file", "") + "/below", std::string("/dev/full")}) {
    EXPECT_FALSE(WriteOutput(path, "text").ok()) << path;
  }
  EXPECT_EQ(EntriesIn(dir), 1);
}

TEST(OutputFileDeathTest, LeavesNoHalfFile) {
  const TempDir dir;
  const std::string path = dir.Write("out.json", "old");
  const auto write_half = [&](int signal) {
    std::signal(signal, SIG_DFL);
    const auto file = OutputFile::Create(path, {});
    ASSERT_OK((*file)->Write("half"));
    std::raise(signal);
  };
  write_half(SIGCONT);
  for (const int signal : {SIGINT, SIGTERM}) {
    EXPECT_EXIT(write_half(signal), testing::KilledBySignal(signal), "");
  }
  EXPECT_EQ(dir.Read("out.json"), "old");
  EXPECT_EQ(EntriesIn(dir), 1);
}

}  // namespace
}  // namespace tracectl
