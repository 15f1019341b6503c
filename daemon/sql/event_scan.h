#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/sql/store_view.h"

// What the ways of reading the table `events` share.

namespace tracectl {

// A scan's conditions, as the index applies them.
class EventTest {
 public:
  using Candidate = CandidateStrips::Candidate;

  EventTest(StoreView* view, const v1::TableScan& scan);

  // Those that may hold a row which passes. Those of a track are adjacent.
  const std::vector<Candidate>& strips() const { return strips_; }
  // Each row that passes overlaps it. It may end before it begins.
  TimeRange range() const { return range_; }
  // Of rows that overlap that range, moves those that pass to the front, and returns them.
  std::span<Row> Keep(const Candidate& strip, std::span<Row> rows) const;

 private:
  const Selection& selection_;
  const std::shared_ptr<const CandidateStrips> candidates_;
  TimeRange starts_;
  const TimeRange durations_;
  TimeRange range_;
  std::vector<Candidate> strips_;
};

// Reads the rows that pass a test a block at a time, track by track.
class EventBlocks {
 public:
  // `strips` are some of the test's, in its order. The rest is borrowed.
  EventBlocks(StoreView* view, const v1::TableScan& scan, const EventTest& test,
              std::vector<EventTest::Candidate> strips);

  // Returns the next rows, which last until the next call, or none at the end.
  std::span<const Row> Next();
  const SelectedStrip& strip() const { return *strip_->strip; }

 private:
  bool OpenNextStrip();
  bool EnterNextWindow();

  StoreView* const view_;
  const EventTest& test_;
  // Args lie in file order and nesting is worked out by time, so these want all lanes side by side.
  const bool by_window_;
  const std::vector<EventTest::Candidate> strips_;
  std::span<const EventTest::Candidate> later_tracks_;
  std::span<const EventTest::Candidate> track_;
  std::span<const TimeRange> later_windows_;
  TimeRange window_;
  std::span<const EventTest::Candidate> unread_;  // In this window.
  const EventTest::Candidate* strip_ = nullptr;
  std::optional<StripCursor> cursor_;
  uint32_t blocks_ = 0;
};

// Gives the columns of the event that it is at, and works out only those that are asked for.
class EventCursor : public RowCursor {
 public:
  Datum Get(TableColumn column) final;

  void MoveTo(const SelectedStrip& strip, const Row& row) {
    strip_ = &strip;
    row_ = &row;
  }

 protected:
  explicit EventCursor(StoreView* view) : view_(view) {}

 private:
  Datum WorkOut(TableColumn column);

  StoreView* const view_;
  const SelectedStrip* strip_ = nullptr;
  const Row* row_ = nullptr;
  std::string buffer_;
};

}  // namespace tracectl
