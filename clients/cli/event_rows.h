#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/output_buffer.h"
#include "clients/cli/row_writer.h"
#include "present/tables/json_members.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// The parts of an event, wherever a reply keeps them.
struct EventView {
  absl::string_view id;
  const v1::Label& label;
  const v1::Track& track;
  int64_t start_ns;
  int64_t dur_ns;  // Negative for an open slice.
  double value;
  Cell args;
};

// Event `index` of `batch`, which must have passed CheckBatch.
EventView EventAt(const v1::EventBatch& batch, int index);
// Fails unless the batch's columns and indexes fit together.
absl::Status CheckBatch(const v1::EventBatch& batch);

// The columns of query, search and show, and an event's cells for them.
std::vector<OutputColumn> EventColumns();
void AppendEventCells(const EventView& event, std::vector<Cell>* row);

// Writes the same text as a jsonl RowWriter with those columns, but encodes each track and label
// once per batch instead of once per event.
class EventJsonlWriter {
 public:
  explicit EventJsonlWriter(int fd);

  // Holds nothing back.
  absl::Status Write(const v1::EventBatch& batch);

 private:
  const JsonMembers time_members_;
  const JsonMembers label_members_;
  const JsonMembers track_members_;
  const JsonMembers last_members_;
  OutputBuffer out_;
};

}  // namespace tracectl
