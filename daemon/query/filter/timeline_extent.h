#pragma once

#include "daemon/model/time.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl {

// The extent of several sources, runs or nodes. Those with a relative clock count only if no other
// has events, because their times near 0 would put the origin in 1970.
class TimelineExtent {
 public:
  void Include(const Extent& extent, bool relative_clock) {
    (relative_clock ? relative_ : wall_).Include(extent);
  }

  // Both take any message with the fields `extent` and `relative_clock`.
  template <typename Message>
  void Include(const Message& message) {
    if (!message.has_extent()) return;
    Include({message.extent().first_ns(), message.extent().last_ns()}, message.relative_clock());
  }
  template <typename Message>
  void WriteTo(Message* message) const {
    message->set_relative_clock(relative_clock());
    WriteExtent(extent(), message);
  }

  Extent extent() const { return wall_.empty() ? relative_ : wall_; }
  bool relative_clock() const { return wall_.empty() && !relative_.empty(); }

  // Turns `range` into times. With no events, a relative end sets no limit.
  TimeRange Resolve(const v1::Range& range) const;

  template <typename Message>
  static void WriteExtent(const Extent& extent, Message* message) {
    if (extent.empty()) return;
    message->mutable_extent()->set_first_ns(extent.first_ns);
    message->mutable_extent()->set_last_ns(extent.last_ns);
  }

 private:
  Extent wall_;
  Extent relative_;
};

// The opposite of TimelineExtent::Resolve().
v1::Range AbsoluteRange(TimeRange range);

}  // namespace tracectl
