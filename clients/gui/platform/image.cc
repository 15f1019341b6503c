#include "clients/gui/platform/image.h"

#include <fcntl.h>

#include <cstdint>
#include <string>
#include <vector>

#include "stb_image_write.h"
#include "util/system/file.h"

namespace tracectl::gui {

absl::Status WritePng(const Image& image, const std::string& path) {
  std::vector<uint8_t> rgb;
  rgb.reserve(size_t{3} * image.width * image.height);
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      for (const int shift : {16, 8, 0}) rgb.push_back(image.Row(y)[x] >> shift);
    }
  }
  // stb's own file writer does not notice a full disk.
  std::string png;
  const auto append = [](void* text, void* bytes, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  };
  if (stbi_write_png_to_func(append, &png, image.width, image.height, 3, rgb.data(), 0) == 0) {
    return absl::ResourceExhaustedError(path + ": out of memory; choose a smaller --size");
  }
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return file.valid() ? WriteAll(file.get(), png, path) : ErrnoStatus(path);
}

}  // namespace tracectl::gui
