#include "daemon/ingest/jobs/notice.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace tracectl {

Notice::Notice(Store* store, SourceRegistry* registry, absl::string_view path)
    // Not the id that the file would get as a source, which must not depend on this one.
    : store_(store), registry_(registry), id_(registry->NewId(absl::StrCat(path, "/"))) {}

void Notice::Show(SourceInfo info) {
  info.id = id_;
  store_->Update({.info = std::move(info)});
}

}  // namespace tracectl
