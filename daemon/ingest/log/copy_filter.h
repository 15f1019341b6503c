#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// Keeps one family from reading what is only a copy of a log of another family in its run, as `cp`
// and logrotate's olddir leave them. Of two such files the longer is read, whichever came first: it
// takes over the other's source, and reads on. HeadIndex says which logs are compared.
class CopyFilter {
 public:
  // Removes the copies from `files`, which are new to the family. If one goes on with another
  // family's source, returns that instead. Sets `visit.next.again` if it cannot tell in this turn.
  absl::StatusOr<std::optional<ResumedSource>> Sift(Visit& visit,
                                                    std::vector<const TextFile*>& files);
  // Call once the files that were left have had their first checkpoint.
  void EndVisit() { claim_ = nullptr; }

  // The path of the log that the file `name` is a copy of, or null.
  const std::string* OriginalOf(const std::string& name) const;
  bool empty() const { return copies_.empty(); }

 private:
  struct Copy {
    FileStamp stamp;
    std::string original;
    bool read = false;  // Whether the original has been read as far as the copy goes.
  };

  struct Ruling {
    std::optional<ResumedSource> taken;
    bool erased = false;  // The source is gone, and the family is to read its text afresh.
  };

  // `file` is one of `new_files`.
  absl::StatusOr<Ruling> Judge(Visit& visit, const TextFile& file,
                               std::span<const TextFile* const> new_files, uint64_t source_id);

  std::map<std::string, Copy> copies_;
  std::shared_ptr<const void> claim_;
};

}  // namespace tracectl
