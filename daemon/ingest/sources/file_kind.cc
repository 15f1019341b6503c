#include "daemon/ingest/sources/file_kind.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/importers.h"
#include "daemon/formats/report_mark.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/readers/log/log_reader.h"
#include "daemon/ingest/sources/live_formats.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

FileKind Unread(std::string reason, bool deserves_warning = false) {
  return {.reason = std::move(reason), .deserves_warning = deserves_warning};
}

FileKind Live(const LiveFormat& format) {
  return {.type = FileKind::Type::kLive, .format = &format};
}

bool OpensWithText(absl::string_view head) {
  return std::ranges::none_of(head.substr(0, 64), [](unsigned char c) {
    return c < '\a' || (c > '\r' && c < ' ' && c != '\x1B');
  });
}

// Unset if no importer knows it.
std::optional<FileKind> KindOfTrace(absl::string_view head, const std::string& name, bool named) {
  Recognition recognition = RecogniseTrace(head, name);
  switch (recognition.verdict) {
    case Recognition::kBlank:
      if (head.size() >= kRecognitionBytes) break;
      if (!IsNamedLikeJson(name))
        return FileKind{.type = FileKind::Type::kEmpty, .reason = "the file is empty"};
      return FileKind{
          .type = FileKind::Type::kEmpty,
          .reason =
              "the file is empty; if it is to be a trace, see whether its export was killed or "
              "the disk is full",
          .deserves_warning = true};
    case Recognition::kNo:
      break;
    case Recognition::kRefused:
      return Unread(std::move(recognition.reason), PromisesEvents(name));
    case Recognition::kOwnOutput:
      if (!named) return Unread("tracectl wrote it from other files; name it to read it anyway");
      [[fallthrough]];
    case Recognition::kTrace:
      return FileKind{.type = FileKind::Type::kTrace};
  }
  return std::nullopt;
}

absl::StatusOr<FileKind> KindOfContent(FileReader& reader, const std::string& name,
                                       SniffHints hints) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(kRecognitionBytes);
  ASSIGN_OR_RETURN(const size_t size, reader.Read({buffer.get(), kRecognitionBytes}));
  const absl::string_view head(buffer.get(), size);
  if (head.empty() && !reader.damage().ok()) {
    return FileKind{.type = FileKind::Type::kEmpty,
                    .reason = absl::StrCat(reader.damage().message(), "; copy the file again"),
                    .deserves_warning = true};
  }
  if (absl::StartsWith(head, kReportMark)) return Unread("it is a report that tracectl wrote");
  if (const LiveFormat* format = RecogniseLiveFormat(head, name)) return Live(*format);
  if (auto kind = KindOfTrace(head, name, hints.named)) return *std::move(kind);
  // Truncation under its writer leaves a log that starts with NULs.
  if (OpensWithText(head) || IsNamedLikeLog(name) || (hints.was_log && head[0] == '\0')) {
    return Live(kTextLogFormat);
  }
  return Unread(
      "it is binary, and neither a trace nor a log; unpack it if it is compressed with anything "
      "but "
      "gzip, or convert it with `iconv -f UTF-16 -t UTF-8` if it is text in UTF-16",
      IsNamedLikeJson(name) || PromisesEvents(name));
}

// Unset if it takes a look inside.
std::optional<FileKind> KindOfEntry(const std::string& name, const FileStamp& stamp,
                                    SniffHints hints) {
  if (S_ISLNK(stamp.mode)) {
    return Unread("it is a symbolic link, which is followed only if a watch names it");
  }
  if (!stamp.regular()) return Unread("it is not a regular file; save its content to one");
  if (!hints.named && IsTemporaryName(name)) {
    if (!IsNamedLikeJson(name))
      return Unread("it is a hidden or temporary file; name it to read it anyway");
    return Unread(
        "it has not been given its final name, so its export may have been killed; name it to read "
        "what is there",
        /*deserves_warning=*/true);
  }
  return std::nullopt;
}

absl::StatusOr<KnownFile> Sniff(const std::string& path, const FileStamp& stamp, SniffHints hints) {
  const std::string name(SplitPath(path).second);
  const InputFile plain(path, stamp, /*gzipped=*/false);
  if (const auto kind = KindOfEntry(name, stamp, hints)) return KnownFile{plain, *kind};
  ASSIGN_OR_RETURN(const OpenFile file, plain.Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  ASSIGN_OR_RETURN(FileKind kind, KindOfContent(reader, name, hints));
  return KnownFile{{path, stamp, reader.gzipped()}, std::move(kind)};
}

}  // namespace

absl::StatusOr<KnownFile> Examine(const std::string& path, SniffHints hints,
                                  const KnownFile* before) {
  ASSIGN_OR_RETURN(const FileStamp stamp, StampOf(path));
  const InputFile plain(path, stamp, /*gzipped=*/false);
  if (before != nullptr && before->file.stamp() == stamp &&
      before->kind.type != FileKind::Type::kForbidden) {
    // The ends of a gzipped file are dear to read again, and those of a log may change unseen.
    return KnownFile{before->file.gzipped() ? before->file : plain, before->kind};
  }
  absl::StatusOr<KnownFile> known = Sniff(path, stamp, hints);
  if (!absl::IsPermissionDenied(known.status())) return known;
  const std::string reason =
      absl::StrCat(known.status().message(),
                   "; let the user that runs tracectld read it, with chmod or setfacl");
  return KnownFile{plain, {.type = FileKind::Type::kForbidden, .reason = reason}};
}

}  // namespace tracectl
