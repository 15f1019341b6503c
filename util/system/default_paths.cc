#include "util/system/default_paths.h"

#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"

namespace tracectl {

std::string UserStateDir() { return absl::StrCat("/var/tmp/tracectl-", geteuid()); }

std::string UserSocket() { return absl::StrCat(UserStateDir(), "/", kSocketName); }

std::string ScratchDir() {
  const char* configured = std::getenv("TMPDIR");
  return configured != nullptr && *configured != '\0' ? configured : "/var/tmp";
}

}  // namespace tracectl
