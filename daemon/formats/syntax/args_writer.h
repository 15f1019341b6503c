#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "util/text/json_text.h"

namespace tracectl {

// Writes one event's args after another as a JSON object. Text need not be valid UTF-8, because
// args are repaired when they leave the daemon.
class ArgsWriter {
 public:
  // Past these, HasRoom() says no.
  static constexpr size_t kMaxBytes = 1 << 20;
  static constexpr int kMaxDepth = 64;

  // Begins the next object.
  void Start() {
    text_.assign(1, '{');
    cut_ = false;
  }
  // Empty if there are none. The text lasts until Start().
  absl::string_view Finish() {
    if (text_.size() == 1) return {};
    Close('}');
    return {text_.data(), text_.size() - 1};
  }

  // Where a file decides how many there are, ask before each member or element.
  bool HasRoom(int depth = 0) {
    const bool room = text_.size() < kMaxBytes && depth < kMaxDepth;
    cut_ |= !room;
    return room;
  }
  bool cut() const { return cut_; }

  ArgsWriter& Key(absl::string_view key) {
    AppendJsonString(key, &text_);
    text_.push_back(':');
    return *this;
  }
  void String(absl::string_view value) {
    AppendJsonString(value, &text_);
    text_.push_back(',');
  }
  template <typename Integer>
  void Whole(Integer value) {
    char digits[24];
    char* end = std::to_chars(digits, std::end(digits) - 1, value).ptr;
    *end++ = ',';
    text_.append(digits, end - digits);
  }
  void Real(double value) {
    if (!std::isfinite(value)) return String(absl::StrCat(value));
    AppendJsonNumber(value, &text_);
    text_.push_back(',');
  }
  // A value that is JSON already.
  void Json(absl::string_view value) { text_.append(value.data(), value.size()).push_back(','); }
  // All the members of what Finish() once gave.
  void Members(absl::string_view object) {
    if (!object.empty()) Json(object.substr(1, object.size() - 2));
  }

  void Open(char bracket) { text_.push_back(bracket); }
  void Close(char bracket) {
    if (text_.back() == ',') text_.pop_back();
    text_.push_back(bracket);
    text_.push_back(',');
  }

 private:
  std::string text_ = "{";  // Each value is followed by a comma.
  bool cut_ = false;
};

}  // namespace tracectl
