#include "clients/common/file_arguments.h"

#include <filesystem>

#include "gmock/gmock.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(PathForDaemon, MeansTheFileThatTheShellWould) {
  const TempDir dir;
  const std::string root = std::filesystem::canonical(dir.path());
  dir.Write("real/inner/x", "");
  std::filesystem::create_directory_symlink(dir.Path("real/inner"), dir.Path("link"));
  EXPECT_EQ(*PathForDaemon(root + "/./link//later/"), root + "/link/later");
  EXPECT_EQ(*PathForDaemon(root + "/link/../*.log"), root + "/real/*.log");
  EXPECT_EQ(*PathForDaemon("."), std::filesystem::current_path());
  EXPECT_THAT(PathForDaemon("/\xc8\xd5.log").status().ToString(), HasSubstr("not UTF-8"));
  EXPECT_EQ(RunNameFor({root + "/训练/", "other"}), "训练");
}

void AddListedSource(const std::string& path, v1::Source::State state, bool named,
                     v1::ListSourcesResponse* listed) {
  v1::Source& source = *listed->add_sources();
  source.set_path(path);
  source.set_state(state);
  source.set_named(named);
  source.set_message("why");
}

TEST(ReportOnFiles, OnlyNamedFilesAreErrors) {
  v1::ListSourcesResponse listed;
  AddListedSource("/named", v1::Source::STATE_REFUSED, true, &listed);
  AddListedSource("/pipe", v1::Source::STATE_SKIPPED, true, &listed);
  AddListedSource("/found", v1::Source::STATE_REFUSED, false, &listed);
  AddListedSource("/model.pt", v1::Source::STATE_SKIPPED, false, &listed);
  EXPECT_FALSE(ReportOnFiles(listed).any_read);

  AddListedSource("/cut", v1::Source::STATE_PARTIAL, true, &listed);
  const FileReport report = ReportOnFiles(listed);
  EXPECT_TRUE(report.any_read);
  EXPECT_THAT(report.errors, ElementsAre("/named: why", "/pipe: why"));
  EXPECT_THAT(report.warnings, ElementsAre("/found: why", "/cut: why", HasSubstr("1 other file;")));
}

TEST(ReportOnFiles, CountsWarningsPastTen) {
  v1::ListSourcesResponse listed;
  for (int i = 0; i < 500; ++i) AddListedSource("/cut", v1::Source::STATE_PARTIAL, false, &listed);
  const FileReport report = ReportOnFiles(listed);
  ASSERT_EQ(report.warnings.size(), 11);
  EXPECT_THAT(report.warnings.back(), HasSubstr("490 more"));
}

}  // namespace
}  // namespace tracectl
