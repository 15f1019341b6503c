#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/model/source_info.h"
#include "daemon/store/store.h"

namespace tracectl {

// Lists a file that gives no events, with the reason, for as long as this object lives. It is never
// stored.
class Notice {
 public:
  Notice(Store* store, SourceRegistry* registry, absl::string_view path);
  Notice(const Notice&) = delete;
  Notice& operator=(const Notice&) = delete;
  ~Notice() { registry_->Erase(id_); }

  void Show(SourceInfo info);

 private:
  Store* const store_;
  SourceRegistry* const registry_;
  const uint64_t id_;
};

}  // namespace tracectl
