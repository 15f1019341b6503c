#include "daemon/sql/join_cache.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/sql/conditions.h"
#include "daemon/sql/packed_rows.h"
#include "daemon/sql/schema.h"
#include "daemon/sql/sql_memory.h"

namespace tracectl {
namespace {

// Rows by the hash of one column. SQLite tests each row again, so equal hashes do no harm.
struct HeldRows {
  struct Entry {
    size_t hash;
    size_t offset;
  };

  int key = 0;  // The index of its condition.
  RowPacker packer;
  std::string packed;
  std::vector<Entry> entries;
  SqlMemoryShare memory;
};

class HeldRowCursor final : public RowCursor {
 public:
  HeldRowCursor(std::shared_ptr<const HeldRows> held, const v1::TableScan& scan)
      : held_(std::move(held)), scan_(scan) {
    const Datum key = DatumOf(scan.conditions(held_->key).any_of().values(0));
    unread_ =
        std::ranges::equal_range(held_->entries, absl::HashOf(key), {}, &HeldRows::Entry::hash);
  }

  bool Next() override {
    if (unread_.empty()) return false;
    absl::string_view bytes = absl::string_view(held_->packed).substr(unread_.front().offset);
    unread_ = unread_.subspan(1);
    return row_.Read(scan_.columns(), held_->packer.texts(), &bytes);
  }

  Datum Get(TableColumn column) override { return row_[column]; }

 private:
  const std::shared_ptr<const HeldRows> held_;
  const v1::TableScan& scan_;
  std::span<const HeldRows::Entry> unread_;
  UnpackedRow row_;
};

class JoinCache final : public Tables {
 public:
  JoinCache(std::unique_ptr<Tables> tables, int patience)
      : tables_(std::move(tables)), patience_(patience) {}

  std::unique_ptr<RowCursor> Scan(const v1::TableScan& scan) override {
    if (!scan.order().empty()) return tables_->Scan(scan);
    Join& join = joins_[ShapeOf(scan)];
    for (int i = 0; i < scan.conditions_size(); ++i) {
      if (join.scans == 0) join.constants.emplace_back(scan.conditions(i).SerializeAsString());
      std::optional<std::string>& constant = join.constants[i];
      if (!constant || *constant == scan.conditions(i).SerializeAsString()) continue;
      constant.reset();
      join.held.reset();
      join.scans = 1;
    }
    if (++join.scans == patience_) join.held = Fetch(scan, join);
    if (join.held == nullptr) return tables_->Scan(scan);
    return std::make_unique<HeldRowCursor>(join.held, scan);
  }

  absl::Status status() const override { return tables_->status(); }
  void ReportGaps(google::protobuf::RepeatedPtrField<v1::Gap>* gaps) const override {
    tables_->ReportGaps(gaps);
  }

 private:
  struct Join {
    int64_t scans = 0;  // Since a condition last turned out to vary.
    // Each condition, serialised, while it has been the same in all scans.
    std::vector<std::optional<std::string>> constants;
    std::shared_ptr<const HeldRows> held;
  };

  static bool IsLookUp(const v1::TableScan::Condition& condition) {
    return condition.any_of().values_size() == 1;
  }

  static std::string ShapeOf(const v1::TableScan& scan) {
    std::string shape = absl::StrCat(scan.table(), ":", absl::StrJoin(scan.columns(), ","));
    for (const v1::TableScan::Condition& condition : scan.conditions()) {
      absl::StrAppend(&shape, IsLookUp(condition) ? "=" : "~", condition.column());
    }
    return shape;
  }

  // The look-up that leaves the fewest rows. Unset where a peer's index of times would do better.
  static std::optional<int> ChooseKey(const v1::TableScan& scan, const Join& join) {
    std::optional<int> key;
    bool varies_otherwise = false;
    for (int i = 0; i < scan.conditions_size(); ++i) {
      const TableColumn column = scan.conditions(i).column();
      if (join.constants[i]) continue;
      varies_otherwise |= !IsLookUp(scan.conditions(i));
      if (!IsLookUp(scan.conditions(i))) continue;
      if (IsIdColumn(column)) return i;
      if (!key || IsOfTrack(scan.conditions(*key).column())) key = i;
    }
    return varies_otherwise ? std::nullopt : key;
  }

  // Null if it is of no use, or does not fit.
  std::shared_ptr<const HeldRows> Fetch(const v1::TableScan& scan, const Join& join) {
    const std::optional<int> key = ChooseKey(scan, join);
    if (!key) return nullptr;
    v1::TableScan all_keys = scan;
    all_keys.clear_conditions();
    for (int i = 0; i < scan.conditions_size(); ++i) {
      if (join.constants[i]) *all_keys.add_conditions() = scan.conditions(i);
    }
    auto held = std::make_shared<HeldRows>();
    held->key = *key;
    for (const std::unique_ptr<RowCursor> rows = tables_->Scan(all_keys); rows->Next();) {
      const size_t hash = absl::HashOf(rows->Get(scan.conditions(*key).column()));
      held->entries.push_back({hash, held->packed.size()});
      held->packer.Append(*rows, scan.columns(), &held->packed);
      const int64_t bytes =
          held->packed.capacity() + held->entries.capacity() * sizeof(HeldRows::Entry);
      if (bytes == held->memory.bytes()) continue;
      if (bytes > kSqlMemoryBytes / 2 || !held->memory.Resize(bytes)) return nullptr;
    }
    std::ranges::sort(held->entries, {}, &HeldRows::Entry::hash);
    return held;
  }

  const std::unique_ptr<Tables> tables_;
  const int patience_;
  absl::flat_hash_map<std::string, Join> joins_;  // By the shape of their scans.
};

}  // namespace

std::unique_ptr<Tables> WithJoinCache(std::unique_ptr<Tables> tables, int patience) {
  return std::make_unique<JoinCache>(std::move(tables), patience);
}

}  // namespace tracectl
