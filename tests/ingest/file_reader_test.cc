#include "daemon/ingest/files/file_reader.h"

#include <fcntl.h>

#include <random>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

class FileReaderTest : public testing::Test {
 protected:
  FileReader Open(absl::string_view bytes) {
    file_ = UniqueFd(open(dir_.Write("file", bytes).c_str(), O_RDONLY));
    return *FileReader::Open(file_.get());
  }

  static std::string ReadRest(FileReader& reader, size_t step = 1000) {
    std::string text;
    std::string buffer(step, '\0');
    for (size_t size = step; size == step;) text.append(buffer, 0, size = *reader.Read(buffer));
    return text;
  }

  static std::string Numbers(int count) {
    std::mt19937 random(1);
    std::string text;
    for (int i = 0; i < count; ++i) absl::StrAppend(&text, random(), "\n");
    return text;
  }

  TempDir dir_;
  UniqueFd file_;
};

TEST_F(FileReaderTest, ReadsPlainAndGzipAlike) {
  const std::string text = Numbers(60'000);
  const std::string members =
      Gzip(text.substr(0, 7)) + Gzip("") + Gzip(text.substr(7)) + std::string(512, '\0');
  for (const std::string& bytes : {text, Gzip(text), members}) {
    FileReader reader = Open(bytes);
    ASSERT_OK(reader.Skip(300'000));
    EXPECT_EQ(ReadRest(reader), text.substr(300'000));
    EXPECT_OK(reader.damage());
    EXPECT_EQ(reader.offset(), text.size());
    EXPECT_EQ(reader.file_offset(), bytes.size());
  }
}

TEST_F(FileReaderTest, GzipCutAnywhereGivesAPrefixAndGoesOnWhenItGrows) {
  const std::string text = Numbers(20);
  std::string first = Gzip(text);
  first[3] = 4 | 8;  // An extra field and a file name.
  first.insert(10, std::string("\2\0BCname\0", 9));
  const std::string bytes = first + first;
  for (size_t cut = 2; cut < bytes.size(); ++cut) {
    FileReader reader = Open(bytes.substr(0, cut));
    const std::string before = ReadRest(reader, 16);
    EXPECT_EQ(absl::IsOutOfRange(reader.damage()), cut != first.size()) << cut;
    if (cut + 8 >= bytes.size()) EXPECT_EQ(before, text + text) << cut;
    dir_.Append("file", bytes.substr(cut));
    EXPECT_EQ(before + ReadRest(reader), text + text) << cut;
    EXPECT_OK(reader.damage()) << cut;
  }
}

TEST_F(FileReaderTest, CorruptGzipKeepsWhatCameBefore) {
  const std::string good = Gzip("whole\n");
  std::string bad_checksum = good;
  bad_checksum[good.size() - 6] ^= 1;
  std::string bad_block = good;
  bad_block[10] = 7;
  for (const std::string& bad : {bad_checksum, bad_block, std::string("some other text"),
                                 std::string("\x1f other text"), std::string("\n")}) {
    FileReader reader = Open(good + bad);
    EXPECT_TRUE(absl::StartsWith(ReadRest(reader), "whole\n"));
    EXPECT_TRUE(absl::IsDataLoss(reader.damage())) << reader.damage();
  }
}

TEST_F(FileReaderTest, ABadSymbolGivesNoTextThatWasNeverInflated) {
  const std::string numbers = Numbers(20'000);
  for (const size_t length : {1'000, 100'000, 130'700, 131'000}) {
    std::string bytes("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
    for (size_t at = 0; at < length; at += 50'000) {
      const uint16_t size = std::min<size_t>(length - at, 50'000);
      const uint16_t sizes[] = {size, static_cast<uint16_t>(~size)};
      bytes.append(1, '\0')
          .append(reinterpret_cast<const char*>(sizes), 4)
          .append(numbers, at, size);
    }
    // A block with the fixed codes: eight times "a", then 258 bytes at a distance that has no code.
    bytes.append("\x4a\x4c\x4c\x4c\x4c\x4c\x4c\x4c\x1c\x7d").append(50, '\0');
    FileReader reader = Open(bytes);
    const std::string text = ReadRest(reader, 128 << 10);
    EXPECT_TRUE((numbers.substr(0, length) + "aaaaaaaa").starts_with(text)) << length;
    EXPECT_GE(text.size() + 258, length);
    EXPECT_TRUE(absl::IsDataLoss(reader.damage())) << reader.damage();
  }
}

TEST_F(FileReaderTest, RefusesABomb) {
  const std::string member = GzipTightly(std::string(4 << 20, ' '));
  std::string bomb;
  for (int i = 0; i < 100; ++i) bomb += member;
  FileReader reader = Open(bomb);
  EXPECT_TRUE(absl::IsResourceExhausted(reader.Skip(400 << 20)));
  EXPECT_LT(reader.offset(), 2 * kGzipAllowanceBytes);
}

}  // namespace
}  // namespace tracectl
