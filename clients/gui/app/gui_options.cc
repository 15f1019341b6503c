#include "clients/gui/app/gui_options.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "clients/gui/panels/panel.h"

namespace tracectl::gui {
namespace {

constexpr char kGuiFooter[] =
    R"(With no FILE it asks a daemon, and follows that daemon's newest run. Press ? in the window for the keys.

Examples:
  tracectl-gui trace.json.gz
  tracectl-gui --server gpu01 --run gpt
  tracectl-gui runs/gpt --range 10s..12s --device gpu --screenshot step.png

Exit codes: 0 done, 1 failed, 2 bad usage, 3 a peer is missing from the screenshot.)";

absl::Status SetScreenshot(const std::string& path, GuiOptions* options) {
  // Also keeps a forgotten name from overwriting the trace that follows the flag.
  if (!absl::EndsWithIgnoreCase(path, ".png")) {
    return absl::InvalidArgumentError("the picture is a PNG, so its name must end in .png");
  }
  options->screenshot = path;
  return absl::OkStatus();
}

absl::Status SetSize(const std::string& text, GuiOptions* options) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits(absl::ByAnyChar("xX"), 1));
  WindowSize size;
  if (!absl::SimpleAtoi(parts.first, &size.width) ||
      !absl::SimpleAtoi(parts.second, &size.height) || size.width < 640 || size.height < 360 ||
      size.width > 8192 || size.height > 8192) {
    return absl::InvalidArgumentError("write a size from 640x360 to 8192x8192, such as 1600x900");
  }
  options->size = size;
  return absl::OkStatus();
}

absl::Status SetScale(const std::string& text, GuiOptions* options) {
  float scale = 0;
  if (!absl::SimpleAtof(text, &scale) || !(scale >= 1 && scale <= 4)) {
    return absl::InvalidArgumentError("write a number from 1 to 4, such as 1.5");
  }
  options->scale = scale;
  return absl::OkStatus();
}

void AddPanelFlag(ViewOptions* view, Flags* flags) {
  std::vector<std::string> titles;
  std::vector<std::string> words;
  for (const std::unique_ptr<Panel>& panel : NewPanels()) {
    words.push_back(absl::AsciiStrToLower(titles.emplace_back(panel->title())));
  }
  flags->AddChoice("--panel", "Start with this panel open", words,
                   [view, titles](int index) { view->panel = titles[index]; });
}

}  // namespace

Syntax GuiSyntax(GuiOptions* options) {
  Syntax syntax{.name = "tracectl-gui",
                .summary = "Show traces and training logs on one timeline",
                .footer = kGuiFooter};
  Flags& flags = syntax.flags;
  flags.Add("--screenshot FILE.png", "Write a picture instead of opening a window",
            [options](const std::string& path) { return SetScreenshot(path, options); });
  flags.Add("--size WxH", "The size of the window or the picture, before --scale",
            [options](const std::string& text) { return SetSize(text, options); });
  flags.Add("--scale FACTOR", "Enlarge everything, as for a HiDPI display",
            [options](const std::string& text) { return SetScale(text, options); });
  flags.AddChoice("--theme", "The colours", {"dark", "light"},
                  [options](int index) { options->dark = index == 0; });
  AddPanelFlag(&options->view, &flags);
  AddViewFlags(&options->view, &flags);
  return syntax;
}

}  // namespace tracectl::gui
