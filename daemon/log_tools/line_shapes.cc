#include "daemon/log_tools/line_shapes.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kMaxShapeBytes = 120;
constexpr size_t kMaxExampleBytes = 400;
constexpr size_t kMaxShapes = 20'000;

void AppendShapeOfWord(absl::string_view word, std::string* shape) {
  if (word.size() > 1 && (word[0] == '/' || absl::StartsWith(word, "./"))) {
    shape->append("PATH");
    return;
  }
  for (size_t at = 0; at < word.size();) {
    if (!absl::ascii_isdigit(word[at])) {
      shape->push_back(word[at++]);
      continue;
    }
    const bool is_hex = absl::StartsWith(word.substr(at), "0x");
    at = word.find_first_not_of(is_hex ? "0123456789abcdefABCDEFx" : "0123456789.", at);
    shape->push_back('#');
  }
}

std::string ShapeOfLine(absl::string_view message) {
  std::string shape;
  for (const absl::string_view word : absl::StrSplit(message, ' ', absl::SkipWhitespace())) {
    if (shape.size() >= kMaxShapeBytes) break;
    if (!shape.empty()) shape.push_back(' ');
    AppendShapeOfWord(word, &shape);
  }
  return std::string(Utf8Prefix(shape, kMaxShapeBytes));
}

}  // namespace

v1::LogLine DescribeLine(absl::string_view path, uint64_t number, absl::string_view text) {
  v1::LogLine line;
  line.set_path(std::string(path));
  line.set_number(number);
  line.set_text(std::string(Utf8Prefix(text, kMaxExampleBytes)));
  return line;
}

void LineShapeCounter::Add(absl::string_view path, uint64_t number, const Record& record) {
  const absl::string_view line = record.subject.text;
  const std::string shape = ShapeOfLine(line.substr(record.prefix_bytes));
  if (shape.empty()) return;
  if (shapes_.size() >= kMaxShapes) {
    std::vector<v1::LineShape> kept = Top(kMaxShapes / 2);
    shapes_.clear();
    for (v1::LineShape& entry : kept) shapes_[entry.shape()].Swap(&entry);
  }
  v1::LineShape& entry = shapes_[shape];
  if (entry.lines() == 0) {
    entry.set_shape(shape);
    *entry.mutable_first_line() = DescribeLine(path, number, line);
  }
  entry.set_lines(entry.lines() + 1);
}

std::vector<v1::LineShape> LineShapeCounter::Top(size_t count) const {
  std::vector<const v1::LineShape*> order;
  order.reserve(shapes_.size());
  for (const auto& [shape, entry] : shapes_) order.push_back(&entry);
  std::ranges::sort(order, {}, [](const v1::LineShape* entry) {
    return std::tuple(~entry->lines(), entry->first_line().number(),
                      absl::string_view(entry->shape()));
  });
  std::vector<v1::LineShape> top(std::min(count, order.size()));
  for (size_t i = 0; i < top.size(); ++i) top[i] = *order[i];
  return top;
}

}  // namespace tracectl
