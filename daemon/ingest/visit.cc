#include "daemon/ingest/visit.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/files/file_names.h"
#include "util/stable_hash.h"
#include "util/status_macros.h"
#include "util/system/file.h"
#include "util/text/utf8.h"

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

// Nodes may mount a file at different paths, but agree on its inode; its text tells two servers
// apart. A local file is shared only with the daemons under the same kernel.
std::string Visit::SharedKey(const stored::Part& part) const {
  static const std::string boot =
      ReadWholeFile("/proc/sys/kernel/random/boot_id", 64).value_or(context.options().host);
  const std::string disk = place.mount.local ? absl::StrCat(boot, place.device) : "";
  return absl::StrCat(
      absl::Hex(StableHash(absl::StrCat(disk, "/", part.inode(), "/", part.head().substr(0, 32)))));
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
