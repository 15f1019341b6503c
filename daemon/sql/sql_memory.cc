#include "daemon/sql/sql_memory.h"

#include <malloc.h>
#include <sqlite3.h>

#include <atomic>
#include <cstdlib>

namespace tracectl {
namespace {

std::atomic<int64_t> shared_bytes = 0;

// Of the query that this thread runs, if any.
thread_local SqlMemoryShare* sqlite_share = nullptr;
thread_local int64_t sqlite_bytes = 0;

int64_t FootprintOf(void* block) {
  return block == nullptr ? 0 : malloc_usable_size(block) + sizeof(size_t);
}

// The share grows in large steps, so that few allocations touch what all threads share.
bool HasRoomFor(int64_t bytes) {
  constexpr int64_t kStepBytes = 1 << 20;
  const int64_t needed = sqlite_bytes + bytes;
  return needed <= sqlite_share->bytes() || sqlite_share->Resize(needed + kStepBytes);
}

// NOLINTBEGIN(cppcoreguidelines-no-malloc): SQLite's allocator has the interface of C's.
void* ReallocateForSqlite(void* block, int bytes) {
  if (sqlite_share == nullptr) return std::realloc(block, bytes);
  const int64_t before = FootprintOf(block);
  void* const moved = HasRoomFor(bytes - before) ? std::realloc(block, bytes) : nullptr;
  if (moved != nullptr) sqlite_bytes += FootprintOf(moved) - before;
  return moved;
}

void FreeForSqlite(void* block) {
  if (sqlite_share != nullptr) sqlite_bytes -= FootprintOf(block);
  std::free(block);
}
// NOLINTEND(cppcoreguidelines-no-malloc)

// SQLite takes an allocator only before its first use, which may be anywhere.
[[gnu::constructor]] void InstallSqliteAllocator() {
  const sqlite3_mem_methods methods = {
      .xMalloc = [](int bytes) { return ReallocateForSqlite(nullptr, bytes); },
      .xFree = FreeForSqlite,
      .xRealloc = ReallocateForSqlite,
      .xSize = [](void* block) { return static_cast<int>(malloc_usable_size(block)); },
      .xRoundup = [](int bytes) { return (bytes + 7) / 8 * 8; },
      .xInit = [](void*) { return SQLITE_OK; },
      .xShutdown = [](void*) {}};
  sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
  // Its own count takes a lock for each allocation.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

}  // namespace

bool SqlMemoryShare::Resize(int64_t bytes) {
  const int64_t more = bytes - bytes_;
  if (shared_bytes.fetch_add(more) + more > kSqlMemoryBytes && more > 0) {
    shared_bytes -= more;
    return false;
  }
  bytes_ = bytes;
  return true;
}

SqliteMemoryLimit::SqliteMemoryLimit() {
  sqlite_share = &share_;
  sqlite_bytes = 0;
}

SqliteMemoryLimit::~SqliteMemoryLimit() {
  constexpr int64_t kWorthReturningBytes = 32 << 20;
  sqlite_share = nullptr;
  // A sort is millions of small blocks, which malloc would keep.
  if (share_.bytes() > kWorthReturningBytes) malloc_trim(0);
}

}  // namespace tracectl
