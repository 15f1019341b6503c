#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/nsight/sqlite_reader.h"

namespace tracectl {

// The row of each string whose id is not its row's. There are none unless a tool copied the table.
using MovedStrings = absl::flat_hash_map<int64_t, int64_t>;
MovedStrings FindMovedStrings(SqliteReader& reader);

// The table StringIds, which holds most names. It also holds the job's output and command line, so
// only the strings that are asked for are read. What it returns is valid UTF-8 of a bounded length,
// and lasts until its next call. Repairs go to the reader's diagnostics. Not thread-safe.
class StringTable {
 public:
  StringTable(SqliteReader& reader, const MovedStrings& moved) : reader_(reader), moved_(moved) {}

  absl::string_view Find(int64_t id);

  // For text that stands in a row itself.
  absl::string_view Clean(absl::string_view text);

 private:
  struct Entry {
    std::string text;
    const DiagnosticKind* repair = nullptr;
  };

  static Entry Repair(absl::string_view text);
  absl::string_view Use(const Entry& entry);

  SqliteReader& reader_;
  const MovedStrings& moved_;
  absl::flat_hash_map<int64_t, Entry> cache_;
  size_t cached_bytes_ = 0;
  Entry cleaned_;
};

}  // namespace tracectl
