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
#include "util/flags/command_line.h"

namespace tracectl::gui {
namespace {

constexpr char kGuiFooter[] =
    R"('tracectl view' runs this program. Press ? in the window for the keys.

Examples:
  tracectl view
  tracectl view trace.json.gz
  tracectl view runs/gpt --web
  tracectl view --server gpu01 --run gpt
  tracectl view runs/gpt --range 10s..12s --device gpu --screenshot step.png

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

void AddPanelFlag(ViewOptions* view, CLI::App& app) {
  std::vector<std::string> titles;
  std::vector<std::string> words;
  for (const std::unique_ptr<Panel>& panel : NewPanels()) {
    words.push_back(absl::AsciiStrToLower(titles.emplace_back(panel->title())));
  }
  AddChoice(app, "--panel", "Start with this panel open", words,
            [view, titles](int index) { view->panel = titles[index]; });
}

}  // namespace

absl::StatusOr<std::string> ParseGuiOptions(const std::vector<std::string>& arguments,
                                            GuiOptions* options) {
  const auto program = NewProgram("tracectl-gui", "Show traces and training logs on one timeline");
  CLI::App& app = *program->footer(kGuiFooter);
  app.add_option("--screenshot", "Write a picture instead of opening a window")
      ->type_name("FILE.png")
      ->check(Into([options](const std::string& path) { return SetScreenshot(path, options); }));
  app.add_option("--size", "The size of the window or the picture, before --scale")
      ->type_name("WxH")
      ->check(Into([options](const std::string& text) { return SetSize(text, options); }));
  app.add_option("--scale", "Enlarge everything, as for a HiDPI display")
      ->type_name("FACTOR")
      ->check(Into([options](const std::string& text) { return SetScale(text, options); }));
  CLI::Option* web =
      app.add_flag("--web", options->web, "Show it in a browser, here or through 'ssh -L'")
          ->excludes("--screenshot", "--size", "--scale");
  app.add_option("--port", options->port, "The port for --web; else it takes a free one")
      ->type_name("N")
      ->transform(WholeNumber(0, 65535))
      ->needs(web);
  AddChoice(app, "--theme", "The colours", {"dark", "light"},
            [options](int index) { options->dark = index == 0; });
  AddPanelFlag(&options->view, app);
  AddViewFlags(&options->view, app);
  return ParseCommandLine(app, arguments);
}

}  // namespace tracectl::gui
