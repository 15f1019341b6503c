#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace tracectl::perfetto {

// The texts that the packets of one sequence refer to by number.
//
// Other threads read the names of earlier chunks while later ones add more, so each chunk adds to a
// layer of its own. Layers of like size merge, which keeps their number logarithmic.
class InternedNames {
 public:
  // A layer on top of `older`, which may be null and must not change any more.
  explicit InternedNames(std::shared_ptr<const InternedNames> older) : older_(std::move(older)) {
    while (older_ && older_->older_ && 2 * older_->names_.size() > older_->older_->names_.size()) {
      auto merged = std::make_shared<InternedNames>(*older_->older_);
      for (const auto& [key, name] : older_->names_) merged->names_[key] = name;
      older_ = std::move(merged);
    }
  }

  void Add(uint32_t table, uint64_t iid, std::string name) {
    names_[{table, iid}] = std::move(name);
  }

  std::optional<absl::string_view> Find(uint32_t table, uint64_t iid) const {
    for (const InternedNames* layer = this; layer != nullptr; layer = layer->older_.get()) {
      const auto found = layer->names_.find(std::pair(table, iid));
      if (found != layer->names_.end()) return found->second;
    }
    return std::nullopt;
  }

 private:
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, std::string> names_;
  std::shared_ptr<const InternedNames> older_;
};

}  // namespace tracectl::perfetto
