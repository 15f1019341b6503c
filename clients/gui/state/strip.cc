#include "clients/gui/state/strip.h"

#include <cstdint>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "clients/common/display_text.h"
#include "clients/common/short_name.h"

namespace tracectl::gui {
namespace {

// FNV-1a, because Abseil's and the standard library's hashes may differ between two processes.
uint32_t ColorSeed(absl::string_view name) {
  name = name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint32_t hash = 2166136261U;
  for (const char byte : name) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619U;
  return hash;
}

}  // namespace

EventName EventName::Of(absl::string_view name, absl::string_view category) {
  EventName result{.full = EscapeControls(name),
                   .brief = EscapeControls(ShortenName(name)),
                   .category = EscapeControls(category),
                   .search_text = absl::AsciiStrToLower(absl::StrCat(name, "\n", category)),
                   .id = absl::HashOf(name)};
  result.color_seed = ColorSeed(result.brief);
  return result;
}

}  // namespace tracectl::gui
