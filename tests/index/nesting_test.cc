#include "daemon/index/nesting.h"

#include <optional>
#include <random>
#include <set>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

struct Nested {
  std::optional<uint64_t> parent;
  int64_t self_ns = 0;

  bool operator==(const Nested&) const = default;
};

std::vector<Nested> NestNaively(const std::vector<Row>& rows) {
  std::vector<Nested> nested(rows.size());
  std::vector<std::set<int64_t>> covered(rows.size());
  for (const Row& child : rows) {
    const Row* parent = nullptr;
    for (const Row& row : rows) {
      if (!NestsBefore(row, child) || SliceEnd(row) < SliceEnd(child)) continue;
      if (parent == nullptr || NestsBefore(*parent, row)) parent = &row;
    }
    if (parent == nullptr) continue;
    nested[child.ordinal].parent = parent->ordinal;
    for (int64_t t = 0; t < child.payload; ++t) covered[parent->ordinal].insert(child.start_ns + t);
  }
  for (const Row& row : rows) {
    if (row.payload > 0) nested[row.ordinal].self_ns = row.payload - covered[row.ordinal].size();
  }
  return nested;
}

TEST(NestingTest, AgreesWithPairwiseContainment) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<Row> rows(30);
    for (size_t i = 0; i < rows.size(); ++i) {
      const int64_t dur_ns = random() % 50 == 0 ? kOpenDuration : random() % (2 << random() % 6);
      rows[i] = {static_cast<int64_t>(random() % 60), dur_ns, i};
    }
    std::ranges::sort(rows, StartsBefore);

    using Slice = Nesting<int>::Slice;
    std::vector<Nested> nested(rows.size());
    const auto done = [&](const Slice& slice, const Slice* parent) {
      if (parent != nullptr) nested[slice.row.ordinal].parent = parent->row.ordinal;
      if (slice.row.payload > 0) nested[slice.row.ordinal].self_ns = slice.self_ns();
    };
    Nesting<int> nesting;
    for (const Row& row : rows) nesting.Add(row, 0, done);
    nesting.Finish(done);
    ASSERT_EQ(nested, NestNaively(rows)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tracectl
