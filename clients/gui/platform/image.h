#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace tracectl::gui {

// Pixels that someone else owns, each 0x00RRGGBB, in rows from the top.
struct Image {
  uint32_t* Row(int y) const { return pixels + static_cast<ptrdiff_t>(y) * stride; }

  uint32_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  int stride = 0;  // In pixels.
};

absl::Status WritePng(const Image& image, const std::string& path);

}  // namespace tracectl::gui
