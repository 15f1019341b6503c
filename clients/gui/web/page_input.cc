#include "clients/gui/web/page_input.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "imgui.h"

namespace tracectl::gui {
namespace {

constexpr float kLargestPage = 16384;

// By the names of the browser's KeyboardEvent.key.
constexpr std::pair<absl::string_view, int> kPageKeys[] = {
    {"Backspace", kKeyBackspace},
    {"Tab", kKeyTab},
    {"Enter", kKeyEnter},
    {"Escape", kKeyEscape},
    {"Delete", kKeyDelete},
    {"ArrowLeft", kKeyLeft},
    {"ArrowRight", kKeyRight},
    {"ArrowUp", kKeyUp},
    {"ArrowDown", kKeyDown},
    {"PageUp", kKeyPageUp},
    {"PageDown", kKeyPageDown},
    {"Home", kKeyHome},
    {"End", kKeyEnd},
    {"Insert", kKeyInsert},
    {"F1", kKeyF1},
};

void SetPageKey(absl::string_view name, bool down) {
  if (name.size() == 1) return SetKey(name[0] & 0x7F, down);
  for (const auto& [known, key] : kPageKeys) {
    if (known == name) SetKey(key, down);
  }
}

// Those that are missing or unreadable are 0.
std::array<float, 3> NumbersIn(absl::string_view text) {
  std::array<float, 3> numbers{};
  size_t count = 0;
  for (const absl::string_view word : absl::StrSplit(text, absl::MaxSplits(' ', 2))) {
    float number = 0;
    if (!absl::SimpleAtof(word, &number) || std::isnan(number)) number = 0;
    numbers[count++] = std::clamp(number, -kLargestPage, kLargestPage);
  }
  return numbers;
}

void HandleNumbers(absl::string_view verb, const std::array<float, 3>& numbers) {
  ImGuiIO& io = ImGui::GetIO();
  const auto [a, b, c] = numbers;
  if (verb == "move") {
    io.MousePos = {a, b};
  } else if (verb == "leave") {
    io.MousePos = {-FLT_MAX, -FLT_MAX};
  } else if (verb == "buttons") {
    // The bits of the browser's MouseEvent.buttons are in ImGui's order.
    for (int i = 0; i < ImGuiMouseButton_COUNT; ++i) io.MouseDown[i] = static_cast<int>(a) >> i & 1;
  } else if (verb == "wheel") {
    io.MouseWheelH += a;
    io.MouseWheel += b;
  } else if (verb == "modifiers") {
    SetModifiers(a != 0, b != 0, c != 0);
  } else if (verb == "release") {
    ReleaseAll();
  }
}

}  // namespace

void SetPageSize(absl::string_view size, PageInput* input) {
  const auto [width, height, scale] = NumbersIn(size);
  input->width = std::max(width, 640.0F);
  input->height = std::max(height, 360.0F);
  input->scale = std::clamp(scale, 1.0F, 4.0F);
}

void UsePageClipboard(PageInput* input) {
  ImGuiIO& io = ImGui::GetIO();
  io.ClipboardUserData = input;
  io.SetClipboardTextFn = [](void* page, const char* text) {
    static_cast<PageInput*>(page)->copied = text;
  };
  io.GetClipboardTextFn = [](void* page) { return static_cast<PageInput*>(page)->pasted.c_str(); };
}

bool IsPress(absl::string_view message) {
  return std::ranges::any_of(std::array{"down ", "up ", "buttons ", "modifiers ", "release"},
                             [&](const char* verb) { return absl::StartsWith(message, verb); });
}

void HandlePageMessage(absl::string_view message, PageInput* input) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(message, absl::MaxSplits(' ', 1));
  const auto [verb, rest] = parts;
  if (verb == "down" || verb == "up") {
    SetPageKey(rest, verb == "down");
  } else if (verb == "text") {
    TypeText(rest);
  } else if (verb == "compose") {
    input->composition = std::string(rest);
  } else if (verb == "paste") {
    input->pasted = std::string(rest);
  } else if (verb == "size") {
    SetPageSize(rest, input);
  } else {
    HandleNumbers(verb, NumbersIn(rest));
  }
}

}  // namespace tracectl::gui
