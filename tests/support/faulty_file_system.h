#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/store/disk/file_system.h"
#include "tests/support/sqlite_vfs.h"

namespace tracectl {

// A store's directory in memory. It knows what has been synced, and fails where it is told to.
class FaultyFileSystem final : public FileSystem {
 public:
  enum class Fault : uint8_t {
    kError,     // The call does nothing, and fails. A sync that fails loses its writes for good.
    kTorn,      // As kError, but a write gets half done, and a sync all done.
    kPowerCut,  // As kTorn, and every later call fails too.
  };
  // What a crash leaves of what was not synced.
  enum class Survivors : uint8_t { kNone, kSome, kAll };

  // Makes the `call`th change from now fail, counting each creation, write, truncation, sync,
  // renaming and removal from 1.
  void FailAt(int call, Fault fault);
  bool fault_happened() const;
  // Writes fail once the files take this much.
  void SetCapacity(uint64_t bytes);

  // What would be on the disk after a crash now. `seed` picks among the unsynced sectors and names.
  std::shared_ptr<FaultyFileSystem> AfterCrash(Survivors survivors, uint32_t seed = 0) const;

  // Reach around the store. Neither counts as a change.
  std::map<std::string, std::string> Contents() const;
  void SetContent(const std::string& name, const std::string& content);

  absl::StatusOr<std::unique_ptr<StoreFile>> Open(const std::string& name, Mode mode) override;
  absl::Status Remove(const std::string& name) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::StatusOr<std::vector<std::string>> List() override;
  absl::Status SyncNames() override;
  absl::StatusOr<uint64_t> FreeBytes() override;
  DatabasePlace PlaceOfDatabase(const std::string& name) override { return {name, vfs_.name()}; }

 private:
  class File;
  struct Inode;
  using Names = std::map<std::string, std::shared_ptr<Inode>>;
  enum class Outcome : uint8_t { kDone, kTorn, kFailed };

  Outcome NextChange();
  uint64_t Free() const;

  mutable std::mutex mu_;
  // Names reach the disk in order: the first is durable, and the last is current.
  std::vector<Names> names_ = {{}};
  int calls_to_fault_ = 0;
  Fault fault_ = Fault::kError;
  bool fault_happened_ = false;
  uint64_t capacity_ = uint64_t{1} << 40;
  SqliteVfs vfs_{this};
};

}  // namespace tracectl
