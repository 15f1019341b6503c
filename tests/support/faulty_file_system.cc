#include "tests/support/faulty_file_system.h"

#include <algorithm>
#include <optional>
#include <random>
#include <utility>

namespace tracectl {
namespace {

constexpr size_t kSectorBytes = 512;

absl::Status InjectedFault() { return absl::UnavailableError("injected I/O error"); }

// A write, or with no bytes a truncation.
struct FileChange {
  uint64_t offset = 0;
  std::optional<std::string> bytes;

  void ApplyTo(std::string& content) const {
    if (!bytes) return content.resize(offset);
    content.resize(std::max(content.size(), offset + bytes->size()));
    content.replace(offset, bytes->size(), *bytes);
  }
};

void ApplySomeSectors(const FileChange& change, std::mt19937& random, std::string& content) {
  if (random() % 4 == 0) return;
  if (!change.bytes || random() % 4 != 0) return change.ApplyTo(content);
  for (size_t at = 0; at < change.bytes->size(); at += kSectorBytes) {
    if (random() % 2 == 0) continue;
    FileChange{change.offset + at, change.bytes->substr(at, kSectorBytes)}.ApplyTo(content);
  }
}

}  // namespace

struct FaultyFileSystem::Inode {
  std::string content;
  std::string synced;
  std::vector<FileChange> unsynced;
};

class FaultyFileSystem::File final : public DatabaseFile {
 public:
  File(FaultyFileSystem* owner, std::shared_ptr<Inode> inode)
      : owner_(owner), inode_(std::move(inode)) {}

  absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> buffer) override {
    const std::scoped_lock lock(owner_->mu_);
    const std::string& content = inode_->content;
    return offset < content.size() ? content.copy(buffer.data(), buffer.size(), offset) : 0;
  }

  absl::Status Write(uint64_t offset, absl::string_view bytes) override {
    const std::scoped_lock lock(owner_->mu_);
    if (offset + bytes.size() > inode_->content.size() + owner_->Free()) {
      return absl::ResourceExhaustedError("No space left on device");
    }
    const Outcome outcome = owner_->NextChange();
    if (outcome == Outcome::kTorn) bytes = bytes.substr(0, bytes.size() / 2);
    if (outcome != Outcome::kFailed) Change({offset, std::string(bytes)});
    return outcome == Outcome::kDone ? absl::OkStatus() : InjectedFault();
  }

  absl::Status Truncate(uint64_t size) override {
    const std::scoped_lock lock(owner_->mu_);
    if (owner_->NextChange() != Outcome::kDone) return InjectedFault();
    Change({size, std::nullopt});
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> Size() override {
    const std::scoped_lock lock(owner_->mu_);
    return inode_->content.size();
  }

  absl::Status Sync() override {
    const std::scoped_lock lock(owner_->mu_);
    const Outcome outcome = owner_->NextChange();
    if (outcome != Outcome::kDone && owner_->fault_ == Fault::kPowerCut) return InjectedFault();
    for (const FileChange& change : std::exchange(inode_->unsynced, {})) {
      if (outcome != Outcome::kFailed) change.ApplyTo(inode_->synced);
    }
    return outcome == Outcome::kDone ? absl::OkStatus() : InjectedFault();
  }

  absl::StatusOr<MappedBytes> Map() override {
    const std::scoped_lock lock(owner_->mu_);
    const auto copy = std::make_shared<std::string>(inode_->content);
    return MappedBytes{*copy, copy};
  }

 private:
  void Change(FileChange change) {
    change.ApplyTo(inode_->content);
    inode_->unsynced.push_back(std::move(change));
  }

  FaultyFileSystem* const owner_;
  const std::shared_ptr<Inode> inode_;
};

void FaultyFileSystem::FailAt(int call, Fault fault) {
  const std::scoped_lock lock(mu_);
  calls_to_fault_ = call;
  fault_ = fault;
  fault_happened_ = false;
}

bool FaultyFileSystem::fault_happened() const {
  const std::scoped_lock lock(mu_);
  return fault_happened_;
}

void FaultyFileSystem::SetCapacity(uint64_t bytes) {
  const std::scoped_lock lock(mu_);
  capacity_ = bytes;
}

FaultyFileSystem::Outcome FaultyFileSystem::NextChange() {
  if (fault_happened_ && fault_ == Fault::kPowerCut) return Outcome::kFailed;
  if (--calls_to_fault_ != 0) return Outcome::kDone;
  fault_happened_ = true;
  return fault_ == Fault::kError ? Outcome::kFailed : Outcome::kTorn;
}

uint64_t FaultyFileSystem::Free() const {
  uint64_t used = 0;
  for (const auto& [name, inode] : names_.back()) used += inode->content.size();
  return capacity_ - std::min(used, capacity_);
}

std::shared_ptr<FaultyFileSystem> FaultyFileSystem::AfterCrash(Survivors survivors,
                                                               uint32_t seed) const {
  const std::scoped_lock lock(mu_);
  std::mt19937 random(seed);
  auto disk = std::make_shared<FaultyFileSystem>();
  const Names& names = survivors == Survivors::kNone  ? names_.front()
                       : survivors == Survivors::kAll ? names_.back()
                                                      : names_[random() % names_.size()];
  for (const auto& [name, inode] : names) {
    std::string content = survivors == Survivors::kAll ? inode->content : inode->synced;
    for (const FileChange& change : inode->unsynced) {
      if (survivors == Survivors::kSome) ApplySomeSectors(change, random, content);
    }
    disk->SetContent(name, content);
  }
  return disk;
}

std::map<std::string, std::string> FaultyFileSystem::Contents() const {
  const std::scoped_lock lock(mu_);
  std::map<std::string, std::string> contents;
  for (const auto& [name, inode] : names_.back()) contents[name] = inode->content;
  return contents;
}

void FaultyFileSystem::SetContent(const std::string& name, const std::string& content) {
  const std::scoped_lock lock(mu_);
  const auto inode = std::make_shared<Inode>(content, content);
  for (Names& names : names_) names[name] = inode;
}

absl::StatusOr<std::unique_ptr<StoreFile>> FaultyFileSystem::Open(const std::string& name,
                                                                  Mode mode) {
  const std::scoped_lock lock(mu_);
  if (!names_.back().contains(name)) {
    if (mode == Mode::kExisting) return absl::NotFoundError(name);
    if (NextChange() != Outcome::kDone) return InjectedFault();
    names_.emplace_back(Names(names_.back()))[name] = std::make_shared<Inode>();
  }
  return std::make_unique<File>(this, names_.back()[name]);
}

absl::Status FaultyFileSystem::Remove(const std::string& name) { return Rename(name, ""); }

absl::Status FaultyFileSystem::Rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mu_);
  if (!names_.back().contains(from)) return absl::NotFoundError(from);
  if (NextChange() != Outcome::kDone) return InjectedFault();
  Names& names = names_.emplace_back(Names(names_.back()));
  if (!to.empty()) names[to] = names[from];
  names.erase(from);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> FaultyFileSystem::List() {
  const std::scoped_lock lock(mu_);
  std::vector<std::string> list;
  for (const auto& [name, inode] : names_.back()) list.push_back(name);
  return list;
}

absl::Status FaultyFileSystem::SyncNames() {
  const std::scoped_lock lock(mu_);
  if (NextChange() != Outcome::kDone) return InjectedFault();
  names_.erase(names_.begin(), names_.end() - 1);
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> FaultyFileSystem::FreeBytes() {
  const std::scoped_lock lock(mu_);
  return Free();
}

}  // namespace tracectl
