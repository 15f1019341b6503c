#include "daemon/ingest/rotation/read_plan.h"

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

// A file or a part. Each digit of its text is an event at that time, and "#" is a banner.
struct Text {
  std::string name;
  uint64_t inode;
  std::string text;
};

Likeness NaiveLikeness(const std::string& text, const std::string& other) {
  if (text == other) return Likeness::kSame;
  if (text.starts_with(other)) return Likeness::kLonger;
  return !text.empty() && other.starts_with(text) ? Likeness::kShorter : Likeness::kDifferent;
}

Extent DigitsOf(const std::string& text) {
  Extent times;
  for (const char c : text) {
    if (c != '#') times.Include({c, c});
  }
  return times;
}

// The parts are those of one source, and the base is called "log".
ReadPlan PlanFor(const std::vector<Text>& parts, const std::vector<Text>& files) {
  ReadHistory history{.has_newest = !parts.empty()};
  for (const Text& part : parts) {
    history.parts.push_back({part.inode, &part == &parts.back()});
    history.last_event_ns = std::max(history.last_event_ns, DigitsOf(part.text).last_ns);
  }
  std::vector<FileFacts> all;
  for (const Text& file : files) {
    FileFacts& facts = all.emplace_back(FileFacts{.name = file.name,
                                                  .is_base = file.name == "log",
                                                  .gzipped = file.name.ends_with(".gz"),
                                                  .inode = file.inode,
                                                  .head_bytes = 100 * file.text.size(),
                                                  .events = DigitsOf(file.text)});
    for (const Text& part : parts) facts.to_part.push_back(NaiveLikeness(file.text, part.text));
    for (const Text& other : files) {
      const Likeness likeness = NaiveLikeness(file.text, other.text);
      const bool left_out = &other == &file || likeness == Likeness::kLonger;
      facts.to_file.push_back(left_out ? Likeness::kDifferent : likeness);
    }
  }
  return PlanReads(history, all);
}

std::string Describe(const ReadPlan& plan, const std::vector<Text>& files) {
  std::vector<std::string> words;
  words.reserve(plan.holders.size());
  for (const std::optional<size_t>& holder : plan.holders) {
    words.push_back(holder ? "in " + files[*holder].name : "lost");
  }
  if (plan.newest_is_cut) words.emplace_back("cut");
  if (plan.should_wait) words.emplace_back("wait");
  for (const size_t file : plan.next_files) {
    words.push_back((plan.continues ? "then " : "new ") + files[file].name);
  }
  for (const size_t file : plan.other_writers) words.push_back("writer " + files[file].name);
  return absl::StrJoin(words, ", ");
}

TEST(ReadPlanTest, TellsWhatBecameOfEachFile) {
  const struct {
    const char* what;
    std::vector<Text> parts, files;
    const char* plan;
  } cases[] = {
      {"grown", {{"", 1, "12"}}, {{"log", 1, "123"}}, "in log"},
      {"replaced by rsync", {{"", 1, "12"}}, {{"log", 2, "123"}}, "in log"},
      {"renamed", {{"", 1, "12"}}, {{"log", 2, "4"}, {"log.1", 1, "123"}}, "in log.1, then log"},
      {"renamed, no new log yet",
       {{"", 1, "12"}},
       {{"log", 2, ""}, {"log.1", 1, "12"}},
       "in log.1"},
      {"being copied", {{"", 1, "123"}}, {{"log", 1, "123"}, {"log.1", 2, "1"}}, "in log"},
      {"copied", {{"", 1, "12"}}, {{"log", 1, "123"}, {"log.1", 2, "12"}}, "in log"},
      {"copied and truncated",
       {{"", 1, "12"}},
       {{"log", 1, "4"}, {"log.1", 2, "123"}},
       "in log.1, then log"},
      {"a line fell between the two",
       {{"", 1, "123"}},
       {{"log", 1, "4"}, {"log.1", 2, "12"}},
       "in log.1, cut, then log"},
      {"overwritten", {{"", 1, "12"}}, {{"log", 1, "345"}}, "lost, new log"},
      {"being copied over itself", {{"", 1, "123"}}, {{"log", 1, "1"}}, "lost, wait, new log"},
      {"being gzipped", {{"", 1, "12"}}, {{"log.1", 1, "12"}, {"log.1.gz", 2, "1"}}, "in log.1"},
      {"gzipped",
       {{"", 1, "12"}},
       {{"log", 1, "3"}, {"log.1.gz", 2, "12"}},
       "in log.1.gz, then log"},
      {"rotated twice unseen",
       {{"", 1, "1"}},
       {{"log", 3, "56"}, {"log.1", 2, "34"}, {"log.2", 1, "12"}},
       "in log.2, then log.1, then log"},
      {"the oldest aged out", {{"", 1, "1"}, {"", 2, "2"}}, {{"log", 2, "23"}}, "lost, in log"},
      {"numbered upwards",
       {},
       {{"log", 3, "5"}, {"log.1", 1, "12"}, {"log.2", 2, "34"}},
       "new log.1, new log.2, new log"},
      {"a rotation and its gzip", {}, {{"log.1.gz", 2, "12"}, {"log.1", 1, "12"}}, "new log.1"},
      {"each run opens with a banner",
       {{"", 1, "#"}},
       {{"log", 1, "#3"}, {"log.1", 2, "#12"}},
       "in log.1, then log"},
      {"overwritten, and being copied",
       {{"", 1, "#12"}},
       {{"log", 1, "#345"}, {"log.1", 2, "#"}},
       "lost, new log"},
      {"lines a little out of order",
       {},
       {{"log", 2, "489"}, {"log.1", 1, "135"}},
       "new log.1, new log"},
      {"numbered writers",
       {},
       {{"log", 1, "159"}, {"log.1", 2, "269"}, {"log.2", 3, "13"}},
       "new log, writer log.1, writer log.2"},
      {"a writer starts late",
       {{"", 1, "12"}},
       {{"log", 1, "12"}, {"log.1", 2, "3"}},
       "in log, writer log.1"},
  };
  for (const auto& [what, parts, files, plan] : cases) {
    EXPECT_EQ(Describe(PlanFor(parts, files), files), plan) << what;
  }
}

// A log is written, rotated both ways and gzipped, and is looked at between any two steps of that.
// No threads take part, so a seed replays.
TEST(ReadPlanTest, FollowingThePlansReadsEachLineOnceAndInOrder) {
  for (int seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::vector<Text> files = {{"log", 1, ""}};
    std::vector<Text> parts;
    std::string written;
    std::string read;
    uint64_t inodes = 1;
    const auto look = [&](bool surely = false) {
      if (!surely && random() % 3 != 0) return;
      const ReadPlan plan = PlanFor(parts, files);
      ASSERT_TRUE(plan.other_writers.empty() && (parts.empty() || plan.continues)) << seed;
      for (size_t part = 0; part < parts.size(); ++part) {
        const Text& holder = files[plan.holders[part].value()];
        read += holder.text.substr(parts[part].text.size());
        parts[part] = holder;
      }
      for (const size_t file : plan.next_files) read += parts.emplace_back(files[file]).text;
    };
    const auto copy = [&](size_t file, const std::string& name) {
      files.push_back({name, ++inodes, files[file].text.substr(0, 1)});
      look();
      files.back().text = files[file].text;
      look();
    };
    for (int rotation = 1; rotation <= 6; ++rotation) {
      for (int lines = 1 + random() % 4; lines > 0; --lines) {
        written += static_cast<char>('0' + written.size());
        files[0].text += written.back();
        look();
      }
      const std::string name = absl::StrCat("log.", rotation);
      if (random() % 2 == 0) {
        copy(0, name);
      } else {
        files.push_back({name, std::exchange(files[0].inode, ++inodes), files[0].text});
      }
      files[0].text.clear();
      look();
      if (random() % 2 == 0) continue;
      copy(files.size() - 1, name + ".gz");
      files.erase(files.end() - 2);
    }
    look(/*surely=*/true);
    ASSERT_EQ(read, written) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tracectl
