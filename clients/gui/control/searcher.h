#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/state/event_name.h"
#include "tracectl/v1/events.pb.h"
#include "util/text/pattern.h"

namespace tracectl::gui {

// Counts the events whose name or category holds a text or matches a regular expression,
// and steps through them.
class Searcher {
 public:
  Searcher();

  void SetText(std::string text);
  void SetRegex(bool regex);
  // Asks for the next hit (1) or the previous one (-1), wrapping around. Steps queue up.
  void Step(int direction);

  // Call it once a frame. The first step counts from `from_ns`. Returns a hit as it arrives.
  std::optional<v1::Event> Update(Calls& calls, const v1::Filter& filter, uint64_t version,
                                  int64_t from_ns);

  const std::string& text() const { return text_; }
  bool regex() const { return search().regex(); }
  // Whether there is something to look for: not nothing, nor a bad regular expression.
  bool active() const { return pattern_.ok(); }
  const v1::Search& search() const { return request_.search(); }
  // Whether the events of that name are hits. All are, unless it is active.
  bool Matches(const EventName& name) const;
  // Unset until it is known.
  std::optional<uint64_t> total() const;
  // Of the current hit, from 1; 0 if there is none.
  uint64_t position() const { return position_; }
  absl::Status status() const;

 private:
  void Restart();
  void StartStep(Calls& calls, int64_t from_ns);

  std::string text_;
  absl::StatusOr<Pattern> pattern_;
  v1::CountRequest request_;
  std::string request_key_;
  int queued_steps_ = 0;
  std::string hit_id_;
  uint64_t position_ = 0;
  std::optional<v1::Event> arrived_;
  absl::Status step_status_;
  Remote<v1::CountRequest, v1::CountResponse> count_;
  Call step_;
};

}  // namespace tracectl::gui
