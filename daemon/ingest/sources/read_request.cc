#include "daemon/ingest/sources/read_request.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/files/file_names.h"
#include "util/stable_hash.h"
#include "util/system/file.h"
#include "util/text/utf8.h"

namespace tracectl {

void ReadRequest::Describe(absl::string_view real_path, SourceInfo& info) const {
  // A named link has a name of its own.
  const bool is_link = origin.named && SplitPath(origin.root).first != location.folder.shown;
  info.path = ToValidUtf8(is_link ? origin.root : location.folder.Show(real_path));
  info.run = origin.run;
  info.named = origin.named;
}

void ReadRequest::Describe(stored::ResumeState& state) const {
  state.set_family(family.path);
  state.set_scope(family.scope);
  state.set_watch(origin.watch->path);
  state.set_run_path(origin.watch->run.empty() ? origin.root : "");
}

// Nodes may mount a file at different paths, but agree on its inode; its text tells two servers
// apart. A local file is shared only with the daemons under the same kernel.
std::string ReadRequest::SharedKey(uint64_t inode, uint64_t hash) const {
  static const std::string boot =
      ReadWholeFile("/proc/sys/kernel/random/boot_id", 64).value_or(host);
  const std::string disk = location.local_disk ? absl::StrCat(boot, location.device) : "";
  return absl::StrCat(absl::Hex(StableHash(absl::StrCat(disk, "/", inode, "/", hash))));
}

std::shared_ptr<const Layout> WithPathHints(Layout layout, absl::string_view path) {
  const PathHints hints = HintsFromPath(path);
  for (Process& process : layout.processes) {
    if (!process.origin.empty()) continue;  // It was exported, and this path is not its own.
    // Lines that give local ranks come from many processes, and the path cannot name them all.
    if (!process.rank && !process.local_rank) process.rank = hints.rank;
    if (!process.local_rank) process.local_rank = hints.local_rank;
    if (process.host.empty()) process.host = hints.host;
  }
  return std::make_shared<Layout>(std::move(layout));
}

}  // namespace tracectl
