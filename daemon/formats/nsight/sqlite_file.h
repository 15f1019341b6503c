#pragma once

#include <sqlite3.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

inline constexpr absl::string_view kSqliteMagic("SQLite format 3\0", 16);

// Shows SQLite a trace's file as an immutable database, and no other file: it can write nothing,
// lock nothing and open no journal. Thread-safe.
class SqliteFile {
 public:
  // InvalidArgument if the file is shorter than its header says.
  static absl::StatusOr<std::unique_ptr<SqliteFile>> Open(TraceFile& file);
  SqliteFile(const SqliteFile&) = delete;
  SqliteFile& operator=(const SqliteFile&) = delete;
  ~SqliteFile();

  // The caller closes the connection, before this object ends. Its pages may point at each other in
  // any way, so all connections together get an amount of work in proportion to the file's size.
  absl::StatusOr<sqlite3*> Connect();

  // The byte at which a connection last read a page.
  static uint64_t LastRead(sqlite3* connection);

  // The first reason why reading cannot go on. Damage is none.
  absl::Status status() const;
  void Fail(const absl::Status& status);

 private:
  struct Callbacks;

  SqliteFile(TraceFile& file, uint64_t size);

  // False, and a failure, once the allowance is used up.
  bool Spend(int64_t work);

  TraceFile& file_;
  const uint64_t size_;
  const std::string vfs_name_;
  sqlite3_vfs vfs_;
  std::atomic<int64_t> work_left_;
  mutable absl::Mutex mu_;
  absl::Status status_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
