#include "util/system/mount.h"

#include <sys/vfs.h>

namespace tracectl {

Mount MountOf(int fd) {
  struct statfs info{};
  return fstatfs(fd, &info) == 0 ? MountOfType(info.f_type) : Mount{};
}

// Out-of-tree file systems are missing from <linux/magic.h>, so all the numbers stand here.
Mount MountOfType(unsigned magic) {
  switch (magic) {
    case 0x6969:
      return {.network_name = "NFS"};
    case 0x0BD00BD0:
      return {.network_name = "Lustre"};
    case 0x47504653:
      return {.network_name = "GPFS"};
    case 0x19830326:
      return {.network_name = "BeeGFS"};
    case 0x00C36400:
      return {.network_name = "CephFS"};
    case 0xAAD7AAEA:
      return {.network_name = "PanFS"};
    case 0x5346414F:
      return {.network_name = "AFS"};
    case 0xFF534D42:
    case 0xFE534D42:
      return {.network_name = "SMB"};
    case 0xEF53:      // ext2, ext3, ext4
    case 0x58465342:  // XFS
    case 0x9123683E:  // Btrfs
    case 0x2FC12FC1:  // ZFS
    case 0xF2F52010:  // F2FS
    case 0x01021994:  // tmpfs
    case 0x858458F6:  // ramfs
    case 0x794C7630:  // overlayfs
      return {.local = true};
    default:
      return {};
  }
}

}  // namespace tracectl
