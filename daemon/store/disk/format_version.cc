#include "daemon/store/disk/format_version.h"

#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr absl::string_view kVersionPrefix = "tracectl store ";

}  // namespace

absl::StatusOr<int> ReadFormatVersion(FileSystem& file_system) {
  ASSIGN_OR_RETURN(const auto file, file_system.Open(kVersionFile, FileSystem::Mode::kExisting));
  ASSIGN_OR_RETURN(const MappedBytes mapped, file->Map());
  absl::string_view text = mapped.bytes;
  int version = 0;
  if (absl::ConsumePrefix(&text, kVersionPrefix) && absl::SimpleAtoi(text, &version))
    return version;
  return absl::FailedPreconditionError(absl::StrCat(
      "its ", kVersionFile, " file is not tracectl's; name another directory with --state-dir"));
}

absl::Status WritePresentFormat(FileSystem& file_system) {
  const std::string draft = absl::StrCat(kVersionFile, ".new");
  ASSIGN_OR_RETURN(const auto file, file_system.Open(draft, FileSystem::Mode::kCreateIfMissing));
  RETURN_IF_ERROR(file->Write(0, absl::StrCat(kVersionPrefix, kStoreFormatVersion, "\n")));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(file_system.Rename(draft, kVersionFile));
  return file_system.SyncNames();
}

absl::Status RequirePresentFormat(FileSystem& file_system) {
  const absl::StatusOr<int> version = ReadFormatVersion(file_system);
  if (absl::IsNotFound(version.status())) return WritePresentFormat(file_system);
  if (!version.ok() || *version == kStoreFormatVersion) return version.status();
  return absl::FailedPreconditionError(absl::StrCat(
      "it has format ", *version, ", and this release reads format ", kStoreFormatVersion,
      "; upgrade tracectld, or name another directory with --state-dir"));
}

}  // namespace tracectl
