#include "daemon/sql/sent_rows.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "daemon/sql/conditions.h"
#include "daemon/sql/packed_rows.h"
#include "daemon/sql/schema.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

bool IsOffered(const v1::TableScan& scan) {
  const TableSchema* schema = SchemaOf(scan.table());
  if (schema == nullptr) return false;
  const auto exists = [&](int column) { return std::ranges::count(schema->columns, column) > 0; };
  const auto is_read = [&](const auto& part) { return Reads(scan, part.column()); };
  return std::ranges::all_of(scan.columns(), exists) && CanOrder(scan.table(), scan.order()) &&
         std::ranges::all_of(scan.conditions(), is_read) &&
         std::ranges::all_of(scan.order(), is_read);
}

class SentRowMerger final : public RowCursor {
 public:
  SentRowMerger(const v1::TableScan& scan, std::vector<SentBatches> nodes, absl::Status* status)
      : scan_(scan), status_(status) {
    for (SentBatches& batches : nodes) inputs_.emplace_back().batches = std::move(batches);
  }

  bool Next() override {
    const auto after = [this](Input* a, Input* b) { return Before(*b, *a); };
    const auto wait = [&](Input* input) {
      waiting_.push_back(input);
      std::ranges::push_heap(waiting_, after);
    };
    if (current_ == nullptr) {
      for (Input& input : inputs_) {
        if (Advance(input)) wait(&input);
      }
    } else if (Advance(*current_)) {
      if (waiting_.empty() || !Before(*waiting_.front(), *current_)) return true;
      wait(current_);
    }
    if (waiting_.empty()) return false;
    std::ranges::pop_heap(waiting_, after);
    current_ = waiting_.back();
    waiting_.pop_back();
    return true;
  }

  Datum Get(TableColumn column) override { return current_->row[column]; }

 private:
  struct Input {
    SentBatches batches;
    std::unique_ptr<v1::TableRows> batch;
    std::vector<Datum> texts;
    absl::string_view unread;
    uint32_t unread_rows = 0;
    UnpackedRow row;
  };

  bool Before(Input& a, Input& b) const {
    for (const v1::TableScan::Order& by : scan_.order()) {
      const auto order = a.row[by.column()] <=> b.row[by.column()];
      if (order != 0) return (order < 0) != by.descending();
    }
    return false;
  }

  bool Advance(Input& input) {
    while (input.unread_rows == 0) {
      input.batch = input.batches();
      if (input.batch == nullptr) return false;
      input.texts.clear();
      for (const std::string& text : input.batch->texts()) input.texts.push_back(Datum::Text(text));
      input.unread = input.batch->packed();
      input.unread_rows = input.batch->count();
    }
    --input.unread_rows;
    if (input.row.Read(scan_.columns(), input.texts, &input.unread)) return true;
    *status_ = absl::DataLossError("a peer sent malformed rows; compare its version with ours");
    return false;
  }

  const v1::TableScan& scan_;
  absl::Status* const status_;
  std::deque<Input> inputs_;
  Input* current_ = nullptr;
  std::vector<Input*> waiting_;  // A heap.
};

}  // namespace

absl::Status SendRows(Tables& tables, const v1::TableScan& scan, const Cancellation& cancellation,
                      ReplyStream<v1::TableRows> reply) {
  // Small, since the daemon that asked holds two batches of every node.
  constexpr size_t kBatchBytes = 64 << 10;
  constexpr uint32_t kRowsPerCheck = 1 << 15;
  if (!IsOffered(scan)) {
    return absl::InvalidArgumentError("no table offers this scan; compare the daemons' versions");
  }
  v1::TableRows batch;
  RowPacker packer;
  const auto send = [&] {
    for (const Datum& listed : packer.texts())
      batch.add_texts(listed.text.data(), listed.text.size());
    RETURN_IF_ERROR(cancellation.Check());
    RETURN_IF_ERROR(reply(batch));
    batch.Clear();
    packer = {};
    return absl::OkStatus();
  };
  const std::unique_ptr<RowCursor> rows = tables.Scan(scan);
  const auto is_untested = [&](TableColumn column) {
    return scan.table() != v1::TableScan::TABLE_EVENTS || !IsShared(column);
  };
  const auto get = [&](TableColumn column) { return rows->Get(column); };
  for (uint32_t seen = 1; rows->Next(); ++seen) {
    if (PassesConditions(scan, is_untested, get)) {
      packer.Append(*rows, scan.columns(), batch.mutable_packed());
      batch.set_count(batch.count() + 1);
    }
    if (batch.packed().size() >= kBatchBytes || seen % kRowsPerCheck == 0) RETURN_IF_ERROR(send());
  }
  RETURN_IF_ERROR(tables.status());
  tables.ReportGaps(batch.mutable_gaps());
  return send();
}

std::unique_ptr<RowCursor> MergeSentRows(const v1::TableScan& scan, std::vector<SentBatches> nodes,
                                         absl::Status* status) {
  return std::make_unique<SentRowMerger>(scan, std::move(nodes), status);
}

}  // namespace tracectl
