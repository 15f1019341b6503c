#include "daemon/ingest/files/file_kind.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/importers.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/files/file_reader.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

FileKind Unread(std::string reason, bool disappoints = false) {
  return {.reason = std::move(reason), .disappoints = disappoints};
}

// Why a file that starts so cannot be read.
std::optional<std::string> ForeignFormat(absl::string_view head) {
  constexpr std::pair<absl::string_view, absl::string_view> kCompressors[] = {
      {"\xFD"
       "7zXZ",
       "xz"},
      {"\x28\xB5\x2F\xFD", "zstd"},
      {"BZh91AY", "bzip2"},
      {"\x04\x22\x4D\x18", "lz4"}};
  for (const auto& [magic, tool] : kCompressors) {
    if (!absl::StartsWith(head, magic)) continue;
    return absl::StrCat("it is compressed with ", tool, ", and only gzip is read; unpack it with `",
                        tool, " -d`");
  }
  if (absl::StartsWith(head, "PK\x03\x04")) {
    return "it is a zip archive or a PyTorch checkpoint; unpack any trace or log in it";
  }
  if (absl::StartsWith(head, "\xFF\xFE") || absl::StartsWith(head, "\xFE\xFF")) {
    return "it is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`";
  }
  return std::nullopt;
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
          .disappoints = true};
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

absl::Status ReadUpTo(FileReader& reader, size_t size, std::string& text) {
  const size_t had = text.size();
  text.resize(size);
  ASSIGN_OR_RETURN(const size_t read, reader.Read(std::span(text).subspan(had)));
  text.resize(had + read);
  return absl::OkStatus();
}

absl::StatusOr<FileKind> KindOfContent(FileReader& reader, const std::string& name,
                                       SniffHints hints) {
  std::string head;
  RETURN_IF_ERROR(ReadUpTo(reader, kRecognitionBytes, head));
  if (head.empty() && !reader.damage().ok()) {
    return FileKind{.type = FileKind::Type::kEmpty,
                    .reason = absl::StrCat(reader.damage().message(), "; copy the file again"),
                    .disappoints = true};
  }
  if (auto kind = KindOfTrace(head, name, hints.named)) return *std::move(kind);
  if (const auto reason = ForeignFormat(head)) return Unread(*reason, PromisesEvents(name));
  // Truncation under its writer leaves a log that starts with NULs.
  if (OpensWithText(head) || IsNamedLikeLog(name) || (hints.was_log && head[0] == '\0')) {
    return FileKind{.type = FileKind::Type::kLog};
  }
  return Unread("it is binary, and so neither a Chrome trace in JSON nor a log",
                IsNamedLikeJson(name));
}

}  // namespace

absl::StatusOr<FileKind> Sniff(int directory, const std::string& name, const FileStamp& stamp,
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
        /*disappoints=*/true);
  }
  ASSIGN_OR_RETURN(const OpenFile file, OpenRegularAt(directory, name));
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  ASSIGN_OR_RETURN(FileKind kind, KindOfContent(reader, name, hints));
  kind.gzipped = reader.gzipped();
  return kind;
}

}  // namespace tracectl
