#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/remote.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// Counts the events whose name or category holds a text, and steps through them.
class Searcher {
 public:
  Searcher();

  void SetText(std::string text);
  // Asks for the next hit (1) or the previous one (-1), wrapping around. Steps queue up.
  void Step(int direction);

  // Call it once a frame. The first step counts from `from_ns`. Returns a hit as it arrives.
  std::optional<v1::Event> Update(Calls& calls, const v1::Filter& filter, uint64_t version,
                                  int64_t from_ns);

  const std::string& text() const { return text_; }
  // In lower case, to look for in EventName::search_text.
  const std::string& needle() const { return needle_; }
  // Unset until it is known.
  std::optional<uint64_t> total() const;
  // Of the current hit, from 1; 0 if there is none.
  uint64_t position() const { return position_; }
  const absl::Status& status() const { return step_status_.ok() ? count_.status() : step_status_; }

 private:
  void Restart();
  void StartStep(Calls& calls, int64_t from_ns);

  std::string text_;
  std::string needle_;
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
