#pragma once

#include "absl/strings/string_view.h"

namespace tracectl {

// What kind of file system a file lies on.
struct Mount {
  // "NFS", "Lustre" and so on for one that several nodes share; else empty.
  absl::string_view network_name;
  // Whether every write to it passes through this kernel, so that inotify hears of it. One that is
  // neither local nor named, such as FUSE, may be either.
  bool local = false;
};

Mount MountOf(int fd);

// `magic` is the f_type of statfs(2).
Mount MountOfType(unsigned magic);

}  // namespace tracectl
