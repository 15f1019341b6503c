#include "daemon/store/disk/mapped_segment.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "util/status_macros.h"

namespace tracectl {
namespace {

// Keeps bytes mapped, and known to the handler of SIGBUS.
class GuardedMapping {
 public:
  explicit GuardedMapping(MappedBytes mapped) : mapped_(std::move(mapped)) {
    const std::scoped_lock lock(Known().mutex);
    Known().by_end[mapped_.bytes.end()] = this;
  }
  GuardedMapping(const GuardedMapping&) = delete;
  GuardedMapping& operator=(const GuardedMapping&) = delete;
  ~GuardedMapping() {
    const std::scoped_lock lock(Known().mutex);
    Known().by_end.erase(mapped_.bytes.end());
  }

  absl::string_view bytes() const { return mapped_.bytes; }
  // Until then, a lost page fails a check in Segment::Open().
  void set_segment(const Segment* segment) { segment_ = segment; }

 private:
  struct Mappings {
    Mappings() {
      struct sigaction action{};
      action.sa_sigaction = OnBusError;
      action.sa_flags = SA_SIGINFO;
      sigaction(SIGBUS, &action, &earlier_action);
    }

    // The handler may take it, because no thread reads a mapping while it holds it.
    std::mutex mutex;
    std::map<const char*, const GuardedMapping*> by_end;
    struct sigaction earlier_action{};
  };

  static Mappings& Known() {
    static auto* mappings = new Mappings;
    return *mappings;
  }

  static void OnBusError(int signal, siginfo_t* info, void* /*context*/) {
    const bool from_kernel = info->si_code > 0;
    if (from_kernel && ReplacePage(static_cast<char*>(info->si_addr))) return;
    sigaction(signal, &Known().earlier_action, nullptr);
    raise(signal);
  }

  static bool ReplacePage(char* address) {
    const std::scoped_lock lock(Known().mutex);
    const auto found = Known().by_end.upper_bound(address);
    if (found == Known().by_end.end() || address < found->second->bytes().begin()) return false;
    // First, so that whoever sees the zeros learns of the damage.
    if (const Segment* segment = found->second->segment_) segment->MarkDamaged();
    const size_t size = getpagesize();
    return mmap(address - reinterpret_cast<uintptr_t>(address) % size, size, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
  }

  const MappedBytes mapped_;
  const Segment* segment_ = nullptr;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Segment>> MapSegment(StoreFile& file) {
  ASSIGN_OR_RETURN(MappedBytes mapped, file.Map());
  const auto mapping = std::make_shared<GuardedMapping>(std::move(mapped));
  absl::StatusOr<std::shared_ptr<const Segment>> segment = Segment::Open(mapping->bytes(), mapping);
  if (!segment.ok()) return absl::DataLossError(segment.status().message());
  mapping->set_segment(segment->get());
  return segment;
}

absl::StatusOr<std::shared_ptr<const Segment>> MapSegment(FileSystem& file_system,
                                                          const std::string& name) {
  ASSIGN_OR_RETURN(const auto file, file_system.Open(name, FileSystem::Mode::kExisting));
  return MapSegment(*file);
}

}  // namespace tracectl
