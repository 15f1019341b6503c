#pragma once

#include "daemon/model/event.h"

namespace tracectl {

// Receives what a log parser makes of its lines. An event's text lives only during the call.
class LogSink {
 public:
  virtual ~LogSink() = default;

  // A new event, with a higher ordinal than all before it. Its start may lie anywhere. A slice
  // whose end has not arrived has kOpenDuration.
  virtual void Add(const Event& event) = 0;

  // The end of the open slice with the same ordinal, track and start. The rest replaces it.
  virtual void Close(const Event& slice) = 0;

  // The open slice with this key will never be closed, and stays open for good.
  virtual void Abandon(const EventKey& slice) = 0;
};

}  // namespace tracectl
