#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/time/stamp.h"

namespace tracectl {

// Who wrote a line, as far as the line says. Numbers are -1 and text is empty where it does not.
struct Author {
  int32_t task = -1;        // srun's or mpirun's: a rank, or a node if each task is a torchrun.
  int32_t local_rank = -1;  // torchrun's.
  int32_t rank = -1;        // In the whole job.
  // `rank` comes from a lone "[rank3]:", which is how PyTorch writes a global rank, but also how
  // `torchrun --role rank` writes a local one.
  bool rank_may_be_local = false;
  bool by_rule = false;  // A rule has added to what the prefixes say.
  int32_t pid = -1;      // Of a Ray actor or a vLLM process.
  absl::string_view name;
  absl::string_view host;
  absl::string_view node;  // The host, pod or container, within which local ranks and pids count.
  // A bare "7: " or "gpu07: " may be the program's own text.
  bool task_in_doubt = false;
  bool node_in_doubt = false;

  bool unknown() const {
    return (task & local_rank & rank & pid) < 0 && host.empty() && node.empty();
  }
  void ForgetNode() {
    if (host == node) host = {};
    node = {};
    node_in_doubt = false;
  }
  bool operator==(const Author&) const = default;
};

// Reads the prefixes that launchers stack on a line into `author`, and returns the rest. `relayed`
// gets the time that a container runtime added, if one did. docs/log-rules.md lists the prefixes.
absl::string_view StripLauncherPrefixes(absl::string_view line, Author* author,
                                        Stamp* relayed = nullptr);

}  // namespace tracectl
