#include "daemon/store/catalog/patch.h"

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>

namespace tracectl {
namespace {

constexpr int kLeastWindowBits = 10;
constexpr int kMostWindowBits = 30;

}  // namespace

std::string MakePatch(absl::string_view base, absl::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const int window_bits = static_cast<int>(std::bit_width(base.size() + bytes.size()));
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_windowLog,
                         std::clamp(window_bits, kLeastWindowBits, kMostWindowBits));
  // The usual search forgets all but the end of a large base.
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_enableLongDistanceMatching, base.empty() ? 0 : 1);
  ZSTD_CCtx_refPrefix(zstd.get(), base.data(), base.size());
  const size_t room = ZSTD_compressBound(bytes.size());
  const auto patch = std::make_unique_for_overwrite<char[]>(room);
  const size_t size = ZSTD_compress2(zstd.get(), patch.get(), room, bytes.data(), bytes.size());
  // With room for the worst case, only running out of memory fails.
  if (ZSTD_isError(size)) std::abort();
  return {patch.get(), size};
}

std::optional<std::string> ApplyPatch(absl::string_view base, absl::string_view patch) {
  const uint64_t size = ZSTD_getFrameContentSize(patch.data(), patch.size());
  if (size > INT32_MAX) return std::nullopt;  // No message is larger.
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(zstd.get(), base.data(), base.size());
  std::string bytes(size, '\0');
  if (ZSTD_decompressDCtx(zstd.get(), bytes.data(), size, patch.data(), patch.size()) != size) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace tracectl
