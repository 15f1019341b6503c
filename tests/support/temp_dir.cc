#include "tests/support/temp_dir.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

std::string Put(std::string path, absl::string_view content, std::ios::openmode mode) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream file(path, mode | std::ios::binary);
  EXPECT_TRUE(file.write(content.data(), content.size()).flush()) << path;
  return path;
}

}  // namespace

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "tracectl-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) std::abort();
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Path(absl::string_view name) const { return absl::StrCat(path_, "/", name); }

std::string TempDir::Write(absl::string_view name, absl::string_view content) const {
  return Put(Path(name), content, std::ios::trunc);
}

std::string TempDir::Append(absl::string_view name, absl::string_view content) const {
  return Put(Path(name), content, std::ios::app);
}

std::string TempDir::Read(absl::string_view name) const {
  const absl::StatusOr<std::string> content = ReadWholeFile(Path(name), size_t{1} << 30);
  EXPECT_TRUE(content.ok()) << content.status();
  return content.value_or("");
}

}  // namespace tracectl
