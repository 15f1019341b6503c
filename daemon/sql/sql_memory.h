#pragma once

#include <cstdint>

namespace tracectl {

// What all running queries may hold together, in SQLite and in the buffers of their scans.
inline constexpr int64_t kSqlMemoryBytes = 1'000'000'000;

// A part of that memory, which is given back when this goes.
class SqlMemoryShare {
 public:
  SqlMemoryShare() = default;
  SqlMemoryShare(const SqlMemoryShare&) = delete;
  SqlMemoryShare& operator=(const SqlMemoryShare&) = delete;
  ~SqlMemoryShare() { Resize(0); }

  // Returns false, and stays as it is, if too little is left.
  bool Resize(int64_t bytes);
  int64_t bytes() const { return bytes_; }

 private:
  int64_t bytes_ = 0;
};

// While it lives, what SQLite allocates on this thread comes out of that memory. SQLite's own limit
// is for the whole process, and would make the catalog fail too.
class SqliteMemoryLimit {
 public:
  SqliteMemoryLimit();
  SqliteMemoryLimit(const SqliteMemoryLimit&) = delete;
  SqliteMemoryLimit& operator=(const SqliteMemoryLimit&) = delete;
  ~SqliteMemoryLimit();

 private:
  SqlMemoryShare share_;
};

}  // namespace tracectl
