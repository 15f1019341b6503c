#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/common/connection.h"
#include "clients/gui/app/gui_options.h"
#include "clients/gui/app/run.h"
#include "clients/gui/web/server.h"
#include "present/display_text.h"
#include "util/flags/usage_error.h"

namespace tracectl::gui {
namespace {

void Report(absl::string_view severity, absl::string_view message) {
  std::cerr << "tracectl-gui: " << severity << ": " << EscapeControlsInLines(message) << '\n';
}

int ExitCodeFor(const absl::Status& status) {
  if (status.ok()) return 0;
  Report("error", status.message());
  return IsUsageError(status) ? 2 : 1;
}

int Main(const std::vector<std::string>& arguments) {
  GuiOptions options;
  const auto reply = ParseGuiOptions(arguments, &options);
  if (!reply.ok()) return ExitCodeFor(reply.status());
  if (!reply->empty()) {
    std::cout << *reply;
    return 0;
  }
  if (ViewOptions& view = options.view; view.files.empty()) {
    if (const std::optional<std::string> latest = LatestRunIfNoDaemon(view.connection)) {
      std::cerr << kLatestRunNote << EscapeControls(*latest) << '\n';
      view.files = {*latest};
    }
  }
  if (options.web) return ExitCodeFor(ServeBrowsers(options));
  if (options.screenshot.empty()) return ExitCodeFor(RunWindow(options));
  const absl::StatusOr<ScreenshotReport> report = TakeScreenshot(options);
  if (!report.ok()) return ExitCodeFor(report.status());
  for (const std::string& line : report->warnings) Report("warning", line);
  for (const std::string& line : report->gaps) Report("warning", line);
  for (const std::string& line : report->errors) Report("error", line);
  if (!report->errors.empty()) return 1;
  return report->gaps.empty() ? 0 : 3;
}

}  // namespace
}  // namespace tracectl::gui

int main(int argc, char** argv) { return tracectl::gui::Main({argv + 1, argv + argc}); }
