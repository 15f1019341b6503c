#include "daemon/ingest/rotation/fingerprint.h"

#include <algorithm>
#include <string>

#include "util/stable_hash.h"
#include "util/status_macros.h"

namespace tracectl {

stored::Digest DigestOf(absl::string_view text) {
  stored::Digest digest;
  digest.set_size(text.size());
  digest.set_hash(StableHash(text));
  for (size_t at = 0; (at = text.find('\0', at)) != absl::string_view::npos; ++at) {
    std::string& nuls = *digest.mutable_nuls();
    nuls.resize(at / 8 + 1);
    nuls.back() = static_cast<char>(nuls.back() | 1 << at % 8);
  }
  return digest;
}

bool Matches(const stored::Digest& digest, absl::string_view text) {
  std::string masked(text);
  for (size_t at = 0; at < std::min(text.size(), 8 * digest.nuls().size()); ++at) {
    if ((digest.nuls()[at / 8] >> at % 8 & 1) != 0) masked[at] = '\0';
  }
  return text.size() == digest.size() && StableHash(masked) == digest.hash();
}

void SetHead(absl::string_view text, stored::Part& part) {
  text = text.substr(0, kWindowBytes);
  *part.mutable_head() = DigestOf(text);
  *part.mutable_first_line() = DigestOf(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
}

void SetTail(absl::string_view text, stored::Part& part) {
  *part.mutable_tail() = DigestOf(text.substr(text.size() - std::min(text.size(), kWindowBytes)));
}

bool Unchanged(const InputFile& file, const stored::Part& part) {
  const FileStamp& stamp = file.stamp();
  return stamp.inode == part.inode() && stamp.size == part.size() &&
         stamp.modified_ns == part.modified_ns();
}

void NoteReadToEnd(const FileStamp& stamp, stored::Part& part) {
  part.set_size(stamp.size);
  part.set_modified_ns(stamp.modified_ns);
}

absl::StatusOr<Likeness> Compare(const InputFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const InputFile::Window head, file.head());
  const stored::Digest& start =
      head.text.size() < part.head().size() ? part.first_line() : part.head();
  if (head.start != part.start() || !Matches(start, head.text.substr(0, start.size()))) {
    return Likeness::kDifferent;
  }
  const size_t size = part.tail().size();
  ASSIGN_OR_RETURN(const std::string end, file.Read(part.offset() - size, size + 1));
  if (end.size() < size) return Likeness::kShorter;
  if (size > 0 && !Matches(part.tail(), end.substr(0, size))) return Likeness::kDifferent;
  return end.size() == size ? Likeness::kSame : Likeness::kLonger;
}

absl::StatusOr<Likeness> Compare(const InputFile& file, const InputFile& other) {
  ASSIGN_OR_RETURN(const InputFile::Window head, file.head());
  ASSIGN_OR_RETURN(const InputFile::Window other_head, other.head());
  if (head.start != other_head.start || !other_head.text.starts_with(head.text)) {
    return Likeness::kDifferent;
  }
  ASSIGN_OR_RETURN(const InputFile::Window tail, file.tail());
  ASSIGN_OR_RETURN(const std::string there, other.Read(tail.start, tail.text.size() + 1));
  if (!there.starts_with(tail.text)) return Likeness::kDifferent;
  return there.size() == tail.text.size() ? Likeness::kSame : Likeness::kShorter;
}

bool IsInPlace(const stored::Part& part) {
  const absl::StatusOr<InputFile> file = InputFile::At(part.path());
  return file.ok() && file->stamp().inode == part.inode() &&
         (Unchanged(*file, part) || HoldsAll(Compare(*file, part).value_or(Likeness::kDifferent)));
}

}  // namespace tracectl
