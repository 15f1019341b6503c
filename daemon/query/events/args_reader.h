#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "daemon/query/events/found_event.h"
#include "daemon/store/segment/detail_reader.h"

namespace tracectl {

// Reads the args and the log lines of events. Args are stored as their producer wrote them and
// repaired here, so that queries and analyses see the same values. Fastest for events in time
// order. Not thread-safe.
class ArgsReader {
 public:
  // Appends all of the args, as a valid JSON object on one line.
  void AppendJson(const FoundEvent& event, std::string* out);

  // A value as JSON, with no spaces outside its strings. Unset if the args have no such key.
  std::optional<std::string> Json(const FoundEvent& event, absl::string_view key);
  // A string's text, or any other value as JSON. Unset if the args have no such key.
  std::optional<std::string> Text(const FoundEvent& event, absl::string_view key);
  // The same for several keys, in one pass, with an empty text for a key that is missing.
  template <typename... Keys>
  std::array<std::string, sizeof...(Keys)> Texts(const FoundEvent& event, Keys... keys) {
    std::array<std::string, sizeof...(Keys)> texts;
    Read(event, {keys...}, Strings::kAsText,
         [&](size_t key, absl::string_view text) { texts[key].assign(text.data(), text.size()); });
    return texts;
  }
  // These two also read a string, which is what a log rule captures. A number may be NaN.
  std::optional<int64_t> Integer(const FoundEvent& event, absl::string_view key);
  std::optional<double> Number(const FoundEvent& event, absl::string_view key);

  // As valid UTF-8. A line of more than `max_bytes` is cut there, and ends in "...".
  std::vector<std::string> Lines(const FoundEvent& event, size_t max_bytes = 1000);

 private:
  enum class Strings { kAsText, kAsJson };

  Details DetailsOf(const FoundEvent& event);
  std::optional<std::string> Value(const FoundEvent& event, absl::string_view key, Strings strings);
  void Read(const FoundEvent& event, absl::Span<const absl::string_view> keys, Strings strings,
            absl::FunctionRef<void(size_t key, absl::string_view value)> found);

  DetailReader details_;
  std::string json_;
};

}  // namespace tracectl
