#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <semaphore>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/common/file_arguments.h"
#include "clients/gui/app/app.h"
#include "clients/gui/app/run.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

constexpr WindowSize kScreenshotSize = {1600, 900};
constexpr int64_t kMaxScreenshotPixels = 100'000'000;
// ImGui's tables take a few frames to find their widths.
constexpr int kSettledFrames = 3;

absl::Status WhyNothingToShow(Workspace& workspace, const FileReport& files) {
  RETURN_IF_ERROR(workspace.session().status());
  RETURN_IF_ERROR(workspace.tiles().status());
  RETURN_IF_ERROR(workspace.selection().status());
  if (!workspace.catalog().extent) {
    std::vector<std::string> lines = files.errors;
    lines.insert(lines.end(), files.warnings.begin(), files.warnings.end());
    lines.emplace_back("there are no events to show");
    return absl::NotFoundError(absl::StrJoin(lines, "; "));
  }
  if (workspace.rows().pinned.rows.empty() && workspace.rows().scrolling.rows.empty()) {
    return absl::NotFoundError("no track matches the filters");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ScreenshotReport> TakeScreenshot(const GuiOptions& options) {
  const WindowSize size = options.size.value_or(kScreenshotSize);
  const float scale = options.scale.value_or(1);
  Image image{.width = static_cast<int>(size.width * scale),
              .height = static_cast<int>(size.height * scale)};
  if (int64_t{image.width} * image.height > kMaxScreenshotPixels) {
    return UsageError("the picture would have over 100 million pixels; lower --size or --scale");
  }
  std::counting_semaphore<> replies(0);
  ASSIGN_OR_RETURN(const std::unique_ptr<App> app, App::Create({.scale = scale,
                                                                .dark = options.dark,
                                                                .updates = Session::Updates::kOnce,
                                                                .wake = [&] { replies.release(); }},
                                                               options.view));
  Workspace& workspace = app->workspace();
  for (int settled = 0; settled < kSettledFrames;) {
    app->BuildFrame(ImVec2(size.width, size.height));
    settled = workspace.settled() ? settled + 1 : 0;
    if (settled == 0) replies.try_acquire_for(std::chrono::milliseconds(10));
  }
  FileReport files = ReportOnFiles(workspace.catalog().sources);
  RETURN_IF_ERROR(WhyNothingToShow(workspace, files));

  std::vector<uint32_t> pixels(static_cast<size_t>(image.width) * image.height);
  image.pixels = pixels.data();
  image.stride = image.width;
  app->Paint(image);
  RETURN_IF_ERROR(WritePng(image, options.screenshot));
  ScreenshotReport report{.errors = std::move(files.errors), .warnings = std::move(files.warnings)};
  for (const std::string& path : options.view.pinned) {
    if (std::ranges::count(workspace.catalog().tree->nodes(), path, &TrackNode::path) > 0) continue;
    report.warnings.push_back(absl::StrCat("--pin: nothing is called '", path,
                                           "'; join the names that the picture shows with /"));
  }
  for (const auto& [message, time] : workspace.calls().gaps()) report.gaps.push_back(message);
  return report;
}

}  // namespace tracectl::gui
