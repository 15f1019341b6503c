#include "daemon/store/segment/detail_block.h"

#include <zstd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

// Inflated, a block is the size of its index, the index, then each event's args and lines. The
// index has three varints per event: its ordinal less the one before, and the two sizes.

namespace tracectl {
namespace {

constexpr size_t kTargetBlockBytes = 96 << 10;
// The text is gathered behind room for the index, so that it need not move. The room is also enough
// for the entry that passes the limit, and for the index's size.
constexpr size_t kMaxIndexBytes = 16 << 10;
constexpr size_t kIndexRoom = kMaxIndexBytes + 64;
constexpr size_t kMaxInflatedBytes = size_t{1} << 30;
// On real args, a quarter faster than level 1 and two fifths larger. Lower levels gain little.
constexpr int kCompressionLevel = -3;

inline void PutVarint(uint64_t value, std::string* out) {
  for (; value >= 0x80; value >>= 7) out->push_back(static_cast<char>(value | 0x80));
  out->push_back(static_cast<char>(value));
}

std::optional<uint64_t> TakeVarint(absl::string_view* in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !in->empty(); shift += 7) {
    const uint64_t byte = static_cast<unsigned char>(in->front());
    in->remove_prefix(1);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::optional<absl::string_view> TakeBytes(std::optional<uint64_t> size, absl::string_view* in) {
  if (!size || *size > in->size()) return std::nullopt;
  const absl::string_view bytes = in->substr(0, *size);
  in->remove_prefix(*size);
  return bytes;
}

}  // namespace

DetailBlockBuilder::DetailBlockBuilder() : compressor_(ZSTD_createCCtx()) {
  ZSTD_CCtx_setParameter(compressor_, ZSTD_c_compressionLevel, kCompressionLevel);
  // Args repeat in long stretches, which a table that fits the fastest cache finds as well.
  ZSTD_CCtx_setParameter(compressor_, ZSTD_c_hashLog, 11);
  ZSTD_CCtx_setParameter(compressor_, ZSTD_c_minMatch, 7);
}

DetailBlockBuilder::~DetailBlockBuilder() { ZSTD_freeCCtx(compressor_); }

void DetailBlockBuilder::Add(uint64_t ordinal, absl::string_view args, absl::string_view lines) {
  if (args.empty() && lines.empty()) return;
  if (index_.empty()) {
    block_.first_ordinal = block_.last_ordinal = ordinal;
    text_.resize(kIndexRoom);
  }
  PutVarint(ordinal - std::exchange(block_.last_ordinal, ordinal), &index_);
  PutVarint(args.size(), &index_);
  PutVarint(lines.size(), &index_);
  text_.append(args.data(), args.size());
  if (!lines.empty()) text_.append(lines.data(), lines.size());
  if (text_.size() >= kIndexRoom + kTargetBlockBytes || index_.size() >= kMaxIndexBytes) Seal();
}

std::vector<DetailBlock> DetailBlockBuilder::Take() {
  if (!index_.empty()) Seal();
  return std::exchange(sealed_, {});
}

void DetailBlockBuilder::Seal() {
  std::string index_size;
  PutVarint(index_.size(), &index_size);
  const size_t begin = kIndexRoom - index_size.size() - index_.size();
  std::ranges::copy(index_, std::ranges::copy(index_size, text_.begin() + begin).out);
  const absl::string_view block = absl::string_view(text_).substr(begin);
  scratch_.resize(std::max(scratch_.size(), ZSTD_compressBound(block.size())));
  const size_t size =
      ZSTD_compress2(compressor_, scratch_.data(), scratch_.size(), block.data(), block.size());
  // With room for the worst case, only running out of memory fails.
  if (ZSTD_isError(size)) std::abort();
  block_.compressed.assign(scratch_.data(), size);
  sealed_.push_back(std::exchange(block_, {}));
  index_.clear();
}

std::unique_ptr<InflatedDetails> InflatedDetails::Inflate(uint64_t first_ordinal,
                                                          absl::string_view compressed) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> inflater(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  auto block = std::make_unique<InflatedDetails>();
  block->size_ = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (block->size_ > kMaxInflatedBytes) return nullptr;
  block->text_ = std::make_unique_for_overwrite<char[]>(block->size_);
  if (ZSTD_decompressDCtx(inflater.get(), block->text_.get(), block->size_, compressed.data(),
                          compressed.size()) != block->size_) {
    return nullptr;
  }

  absl::string_view text(block->text_.get(), block->size_);
  std::optional<absl::string_view> index = TakeBytes(TakeVarint(&text), &text);
  if (!index) return nullptr;
  block->entries_.reserve(index->size() / 3);
  for (uint64_t ordinal = first_ordinal; !index->empty();) {
    const std::optional<uint64_t> step = TakeVarint(&*index);
    const auto args = TakeBytes(TakeVarint(&*index), &text);
    const auto lines = TakeBytes(TakeVarint(&*index), &text);
    if (!step || !args || !lines) return nullptr;
    ordinal += *step;
    block->entries_.push_back({ordinal, {*args, *lines}});
  }
  return block;
}

Details InflatedDetails::Find(uint64_t ordinal) const {
  // Where every event has details, as in PyTorch's traces, no search is needed.
  const uint64_t guess = entries_.empty() ? 0 : ordinal - entries_.front().ordinal;
  if (guess < entries_.size() && entries_[guess].ordinal == ordinal) return entries_[guess].details;
  const auto entry = std::ranges::lower_bound(entries_, ordinal, {}, &Entry::ordinal);
  return entry != entries_.end() && entry->ordinal == ordinal ? entry->details : Details{};
}

}  // namespace tracectl
