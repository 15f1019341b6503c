#include "daemon/ingest/rotation/file_facts.h"

#include <algorithm>

#include "util/status_macros.h"

namespace tracectl {
namespace {

// Returns the part that a rotated file is known to be without a look at it, or the end.
auto FindSettled(const InputFile& file, std::span<const stored::Part* const> parts) {
  return std::ranges::find_if(parts, [&](const auto* part) { return Unchanged(file, *part); });
}

absl::Status CompareWithParts(const InputFile& file, std::span<const stored::Part* const> parts,
                              FileFacts& facts) {
  ASSIGN_OR_RETURN(const InputFile::Window head, file.head());
  facts.head_bytes = head.text.size();
  facts.starts_with_nuls = head.start > 0;
  for (const stored::Part* part : parts) {
    ASSIGN_OR_RETURN(facts.to_part.emplace_back(), Compare(file, *part));
  }
  return absl::OkStatus();
}

bool IsKnown(const FileFacts& facts, std::span<const stored::Part* const> parts) {
  for (size_t part = 0; part < facts.to_part.size(); ++part) {
    if (facts.inode == parts[part]->inode() && HoldsAll(facts.to_part[part])) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<FileFacts>> GatherFacts(
    const std::string& base_path, std::span<const stored::Part* const> parts,
    std::span<const InputFile* const> files,
    absl::FunctionRef<absl::StatusOr<Extent>(size_t file)> events_of) {
  std::vector<FileFacts> all;
  std::vector<size_t> examined;
  bool times_matter = false;
  for (const InputFile* file : files) {
    FileFacts& facts = all.emplace_back(FileFacts{.name = std::string(file->name()),
                                                  .is_base = file->path() == base_path,
                                                  .gzipped = file->gzipped(),
                                                  .inode = file->stamp().inode,
                                                  .modified_ns = file->stamp().modified_ns});
    // The base may have been written anew, to the same size, within one tick of the clock.
    const auto settled = facts.is_base && !facts.gzipped ? parts.end() : FindSettled(*file, parts);
    if (settled == parts.end()) {
      examined.push_back(all.size() - 1);
      RETURN_IF_ERROR(CompareWithParts(*file, parts, facts));
    } else {
      facts.to_part.resize(settled - parts.begin());
      facts.to_part.push_back(Likeness::kSame);
    }
    const bool known = IsKnown(facts, parts);
    if (facts.is_base || (known && facts.inode != parts.back()->inode())) continue;
    for (const InputFile* other : files) {
      Likeness& likeness = facts.to_file.emplace_back();
      if (other == file || (known && other->path() != base_path)) continue;
      ASSIGN_OR_RETURN(likeness, Compare(*file, *other));
    }
    times_matter |= !known && facts.head_bytes > 0 &&
                    std::ranges::count(facts.to_file, Likeness::kShorter) == 0;
  }
  if (!times_matter || all.size() + parts.size() < 2) return all;
  for (const size_t file : examined) {
    ASSIGN_OR_RETURN(all[file].events, events_of(file));
  }
  return all;
}

}  // namespace tracectl
