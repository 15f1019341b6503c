#include "clients/gui/state/event_name.h"

#include <cstdint>
#include <string>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "present/display_text.h"
#include "present/short_name.h"
#include "util/stable_hash.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

// A viewport has only this much of a name.
constexpr size_t kViewportNameBytes = 512;

// Leaves out what changes from one step or one run to the next.
uint32_t ColorSeed(absl::string_view name) {
  absl::ConsumePrefix(&name, "nn.Module: ");
  name = name.substr(0, name.find("0x", 1));
  for (size_t at = name.find('#', 1); at != name.npos && at + 1 < name.size();
       at = name.find('#', at + 1)) {
    if (absl::StrContains("0123456789*", name[at + 1])) name = name.substr(0, at + 1);
  }
  name = name.substr(0, name.find_last_not_of("0123456789*_") + 1);
  // These bits of the hash keep the usual phases of a training step far apart in hue.
  return static_cast<uint32_t>(StableHash(name) >> 6);
}

// "forward" of "torch/nn/modules/linear.py(124): forward" and of "linear.py:124 forward", "mm" of
// "aten::mm", and "copy_" of
// "<built-in method copy_ of Tensor object at 0x7ed6e00c44a0>".
absl::string_view Essence(absl::string_view name) {
  if (absl::ConsumePrefix(&name, "<built-in method ") ||
      absl::ConsumePrefix(&name, "<built-in function ")) {
    return name.substr(0, name.find_first_of(" >"));
  }
  if (const size_t colon = name.rfind(": "); colon != name.npos) return name.substr(colon + 2);
  if (absl::StrContains(name, ".py:")) return name.substr(name.rfind(' ') + 1);
  const size_t scope = name.substr(0, name.find_first_of("<( ")).rfind("::");
  return scope == name.npos ? name : name.substr(scope + 2);
}

}  // namespace

EventName EventName::Of(absl::string_view name, absl::string_view category) {
  EventName result{.full = EscapeControls(name),
                   .brief = EscapeControls(ShortenName(name)),
                   .category = EscapeControls(category),
                   .id = absl::HashOf(name)};
  result.essence = std::string(Essence(result.brief));
  result.color_seed = ColorSeed(name.size() <= kViewportNameBytes
                                    ? result.brief
                                    : ShortenName(Utf8Prefix(name, kViewportNameBytes)));
  return result;
}

}  // namespace tracectl::gui
