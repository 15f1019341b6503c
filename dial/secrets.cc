#include "dial/secrets.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "util/status_macros.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

constexpr size_t kMaxSecretBytes = 4 << 20;
constexpr size_t kMinTokenLength = 16;

}  // namespace

absl::StatusOr<std::string> ReadPemFile(const std::string& path) {
  if (path.empty()) return "";
  ASSIGN_OR_RETURN(std::string text, ReadWholeFile(path, kMaxSecretBytes));
  if (!absl::StrContains(text, "-----BEGIN ")) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": not a PEM file; certificates and keys start with -----BEGIN"));
  }
  return text;
}

absl::StatusOr<std::string> ReadTokenFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(path, kMaxSecretBytes));
  if (struct stat file; stat(path.c_str(), &file) == 0 && (file.st_mode & S_IROTH) != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": every user can read this token; run: chmod 600 ", path));
  }
  const absl::string_view token = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\uFEFF"));
  if (token.size() < kMinTokenLength || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": a token is one word of at least ", kMinTokenLength,
                     " ASCII characters; make one with: openssl rand -hex 32"));
  }
  return std::string(token);
}

}  // namespace tracectl
