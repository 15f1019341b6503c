#include "clients/gui/web/frame_encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

namespace tracectl::gui {
namespace {

// Corners lie between pixels, and are sent in these parts of one.
constexpr float kCornerSteps = 256;
// Past this it starts afresh, so that a page that stays open for weeks does not grow.
constexpr size_t kMaxLooks = 200'000;
// A reference to fewer shapes is no shorter than they are.
constexpr size_t kShortestRun = 4;
constexpr int kRunTableBits = 16;

// A zigzag varint.
void AppendNumber(int64_t number, std::string* out) {
  auto rest = static_cast<uint32_t>(number << 1 ^ number >> 63);
  for (; rest >= 0x80; rest >>= 7) out->push_back(static_cast<char>(rest | 0x80));
  out->push_back(static_cast<char>(rest));
}

int32_t CornerPosition(float pixels) {
  return std::lround(std::clamp(pixels, -kFarthestPixel, kFarthestPixel) * kCornerSteps);
}

size_t HashOfRun(const std::array<int32_t, 4>* shapes) {
  uint64_t words[2 * kShortestRun];
  std::memcpy(words, shapes, sizeof(words));
  uint64_t hash = 0;
  for (const uint64_t word : words) hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15;
  return hash >> (64 - kRunTableBits);
}

}  // namespace

std::string FrameEncoder::Encode(const ImDrawData& frame, const GlyphAtlas& atlas, float scale,
                                 int width, int height) {
  if (look_numbers_.size() > kMaxLooks) *this = {};
  const bool fresh = display_.empty();
  const size_t first = shapes_.size();
  const PixelRect display_before = std::exchange(display_, {0, 0, width, height});
  pen_ = corner_pen_ = {};
  clip_ = {};
  ShapeReader(atlas, scale, this).Read(frame, display_);

  std::string message;
  const std::span<const Shape> all(shapes_);
  if (display_ != display_before || !std::ranges::equal(all.first(first), all.subspan(first))) {
    for (const int number : {fresh ? 1 : 0, width, height, atlas.width()}) {
      AppendNumber(number, &message);
    }
    AppendNumber(std::ssize(new_looks_), &message);
    for (const Look& look : std::exchange(new_looks_, {})) {
      for (const int32_t number : look) AppendNumber(number, &message);
    }
    AppendShapes(first, &message);
    for (; atlas_rows_sent_ < atlas.height(); ++atlas_rows_sent_) {
      message.append(reinterpret_cast<const char*>(atlas.Row(atlas_rows_sent_)), atlas.width());
    }
  }
  shapes_.erase(shapes_.begin(), shapes_.begin() + first);
  return message;
}

void FrameEncoder::FillRect(const PixelRect& rect, ImU32 color) {
  const int32_t look = NumberOf({kRect, static_cast<int32_t>(color), 0, rect.height()});
  shapes_.push_back({look, rect.left - pen_.x, rect.top - pen_.y, rect.width()});
  pen_ = {rect.right, rect.top};
}

void FrameEncoder::DrawGlyph(const PixelRect& rect, int u, int v, ImU32 color) {
  const int32_t look =
      NumberOf({kGlyph, static_cast<int32_t>(color), rect.width(), rect.height(), u, v});
  shapes_.push_back({look, rect.left - pen_.x, rect.top - pen_.y});
  pen_ = {rect.right, rect.top};
}

void FrameEncoder::FillTriangle(const Triangle& corners, const PixelRect& clip) {
  if (std::exchange(clip_, clip) != clip) {
    shapes_.push_back({NumberOf({kClip, 0, clip.width(), clip.height(), clip.left, clip.top})});
  }
  for (const ImDrawVert& corner : corners) {
    const Pen at{CornerPosition(corner.pos.x), CornerPosition(corner.pos.y)};
    const int32_t look = NumberOf({kCorner, static_cast<int32_t>(corner.col)});
    shapes_.push_back({look, at.x - corner_pen_.x, at.y - corner_pen_.y});
    corner_pen_ = at;
  }
}

int32_t FrameEncoder::NumberOf(const Look& look) {
  const auto [entry, added] = look_numbers_.try_emplace(look, look_numbers_.size());
  if (added) new_looks_.push_back(look);
  return entry->second;
}

// LZ77, with shapes for bytes. The shapes that are spelled out go in columns, which deflate better.
void FrameEncoder::AppendShapes(size_t first, std::string* message) const {
  const size_t end = shapes_.size();
  std::vector<uint32_t> last_seen(size_t{1} << kRunTableBits);
  size_t indexed = 0;
  const auto run_length = [&](size_t at, size_t distance) {
    if (distance == 0) return size_t{0};
    const auto begin = shapes_.begin() + at;
    return static_cast<size_t>(std::mismatch(begin, shapes_.end(), begin - distance).first - begin);
  };
  std::string steps;
  std::array<std::string, std::tuple_size_v<Shape>> columns;
  int64_t spelled = 0;
  int64_t all_spelled = 0;
  const auto add_step = [&](int64_t length, int64_t distance) {
    for (const int64_t number : {spelled, length, distance}) AppendNumber(number, &steps);
    all_spelled += std::exchange(spelled, 0);
  };
  for (size_t at = first, distance = first; at < end;) {
    size_t length = run_length(at, distance);
    if (at + kShortestRun <= end) {
      for (; indexed < at; ++indexed) last_seen[HashOfRun(&shapes_[indexed])] = indexed;
      const size_t other = at - last_seen[HashOfRun(&shapes_[at])];
      if (const size_t longer = run_length(at, other); longer > length && longer >= kShortestRun) {
        length = longer;
        distance = other;
      }
    }
    if (length >= kShortestRun) {
      add_step(length, distance);
      at += length;
    } else {
      for (size_t i = 0; i < columns.size(); ++i) AppendNumber(shapes_[at][i], &columns[i]);
      ++spelled;
      ++at;
    }
  }
  if (spelled > 0) add_step(0, 0);
  AppendNumber(end - first, message);
  AppendNumber(all_spelled, message);
  for (const std::string& column : columns) *message += column;
  *message += steps;
}

}  // namespace tracectl::gui
