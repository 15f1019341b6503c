#include "daemon/ingest/visit.h"

#include <isa-l/crc.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/file_names.h"
#include "util/status_macros.h"
#include "util/utf8.h"

namespace tracectl {

bool Visit::MayDo(Workload workload) {
  if (turn.workload >= workload) return true;
  next.again = std::max(next.again.value_or(workload), workload);
  return false;
}

absl::Status Visit::Check() const {
  RETURN_IF_ERROR(turn.cancellation.Check());
  return context.CheckWritable().ok() ? absl::OkStatus() : absl::CancelledError("paused");
}

void Visit::Describe(absl::string_view name, SourceInfo& info) const {
  const Origin& origin = place.origin;
  // A named link has a name of its own.
  const bool is_root = origin.named && SplitPath(origin.root).first != place.folder.shown;
  info.path = ToValidUtf8(is_root ? origin.root : JoinPath(place.folder.shown, name));
  info.run = origin.run;
  info.named = origin.named;
}

void Visit::Describe(stored::ResumeState& state) const {
  state.set_family(family.path);
  state.set_scope(family.scope);
  state.set_watch(place.origin.watch->path);
  state.set_run_path(place.origin.watch->run.empty() ? place.origin.root : "");
}

// Nodes may mount it at different paths, but agree on inodes. The text tells two servers apart.
std::string Visit::SharedKey(const stored::Part& part) const {
  if (place.mount.local) return "";
  const std::string text = absl::StrCat(base(), "/", part.head().substr(0, 32));
  const uint32_t checksum =
      crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  return absl::StrCat(absl::Hex(part.inode()), "-", absl::Hex(checksum));
}

std::shared_ptr<const Layout> Visit::Locate(Layout layout, absl::string_view path) const {
  PathHints hints = HintsFromPath(path);
  if (hints.host.empty() && place.mount.local) hints.host = context.options().host;
  for (Process& process : layout.processes) {
    // Lines that give local ranks come from many processes, and the path cannot name them all.
    if (!process.rank && !process.local_rank) process.rank = hints.rank;
    if (!process.local_rank) process.local_rank = hints.local_rank;
    if (process.host.empty()) process.host = hints.host;
  }
  return std::make_shared<Layout>(std::move(layout));
}

}  // namespace tracectl
