#pragma once

#include <string>

namespace tracectl {

inline constexpr char kSocketName[] = "tracectld.sock";

// Where the system service listens.
inline constexpr char kSystemSocket[] = "/run/tracectl/tracectld.sock";

// A user's own daemon keeps its state and its socket in /var/tmp/tracectl-UID: on the node's own
// disk, unlike most home directories, and the same in a login shell and in a batch job, unlike
// $XDG_RUNTIME_DIR. Anyone could have made that directory, so check its owner before use.
std::string UserStateDir();
std::string UserSocket();

// Where a private daemon keeps its unnamed files: $TMPDIR, else /var/tmp.
std::string ScratchDir();

}  // namespace tracectl
