#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "clients/common/display_text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/state/ranges.h"
#include "util/ranks.h"
#include "util/units.h"

namespace tracectl::gui {
namespace {

ImU32 SourceStateColor(v1::Source::State state) {
  const Theme& theme = CurrentTheme();
  if (state == v1::Source::STATE_LIVE) return theme.good;
  if (state == v1::Source::STATE_PARTIAL) return theme.warning;
  return state == v1::Source::STATE_REFUSED ? theme.error : theme.dim_text;
}

void DrawSourceLine(const v1::Source& source) {
  Text(FitToWidth(EscapeControls(source.path()),
                  static_cast<int>(ImGui::GetContentRegionAvail().x / 7.5F), Cut::kStart));
  ImGui::TableNextColumn();
  const std::string& state = v1::Source::State_Name(source.state());
  Text(absl::AsciiStrToLower(state.substr(state.find('_') + 1)), SourceStateColor(source.state()));
  ImGui::TableNextColumn();
  DimText(EscapeControls(source.reader()));
  NumberCell(FormatRanks(source.ranks()));
  NumberCell(FormatCount(
      static_cast<int64_t>(source.slices() + source.instants() + source.counter_samples())));
  NumberCell(FormatBytes(static_cast<int64_t>(source.bytes_total())));
}

std::string DiagnosticText(const v1::Diagnostic& diagnostic) {
  const bool skipped = diagnostic.severity() == v1::Diagnostic::SEVERITY_SKIPPED;
  return absl::StrCat(FormatCount(static_cast<int64_t>(diagnostic.count())),
                      skipped ? " not drawn: " : " × ", diagnostic.meaning(), " (first at ",
                      diagnostic.first_line() > 0 ? absl::StrCat("line ", diagnostic.first_line())
                                                  : absl::StrCat("byte ", diagnostic.first_byte()),
                      ")");
}

// A file, or one remark under it.
struct FileLine {
  const v1::Source* source;
  std::string remark;
  bool warns = false;
};

std::vector<FileLine> FileLines(const v1::ListSourcesResponse& listed) {
  std::vector<FileLine> lines;
  for (const v1::Source& source : listed.sources()) {
    lines.push_back({&source});
    if (!source.message().empty()) {
      lines.push_back({&source, source.message(), source.state() != v1::Source::STATE_SKIPPED});
    }
    for (const v1::Diagnostic& diagnostic : source.diagnostics()) {
      lines.push_back({&source, DiagnosticText(diagnostic),
                       diagnostic.severity() == v1::Diagnostic::SEVERITY_SKIPPED});
    }
  }
  return lines;
}

class FilesPanel : public Panel {
 public:
  const char* title() const override { return kFilesPanel; }

  void Draw(Workspace& workspace) override {
    if (catalog_ != workspace.session().catalog()) {
      catalog_ = workspace.session().catalog();
      lines_ = FileLines(catalog_->sources);
    }
    if (!BeginDataTable("files", {{"File"},
                                  {"State", 70},
                                  {"Read as", 130},
                                  {"Ranks", 70, true},
                                  {"Events", 90, true},
                                  {"Size", 70, true}})) {
      return;
    }
    ImGuiListClipper clipper;
    for (clipper.Begin(static_cast<int>(lines_.size())); clipper.Step();) {
      for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) DrawLine(workspace, i);
    }
    ImGui::EndTable();
  }

  void DrawBanner(Workspace& workspace) override {
    std::vector<const v1::Source*> damaged;
    for (const v1::Source& source : workspace.catalog().sources.sources()) {
      const bool refused = source.state() == v1::Source::STATE_REFUSED && source.named();
      if (refused || source.state() == v1::Source::STATE_PARTIAL) damaged.push_back(&source);
    }
    if (workspace.view().panel == kFilesPanel) damaged_seen_ = damaged.size();
    if (damaged.size() <= damaged_seen_) return;
    const std::string message =
        damaged.size() == 1
            ? EscapeControls(absl::StrCat(damaged[0]->path(), ": ", damaged[0]->message()))
            : absl::StrCat(damaged.size(), " files could not be read in full.");
    if (Banner(CurrentTheme().warning, message, "Show files")) workspace.view().panel = kFilesPanel;
  }

 private:
  void DrawLine(Workspace& workspace, int index) {
    const auto& [source, remark, warns] = lines_[index];
    if (TableRow(index) && source->has_extent()) {
      workspace.view().camera.Show(SpanOf(source->extent()).Padded(0.025));
    }
    if (remark.empty()) return DrawSourceLine(*source);
    const std::string shown = EscapeControls(remark);
    Text("      " + shown, warns ? CurrentTheme().warning : CurrentTheme().faint_text);
    Hint(shown);
  }

  // `lines_` points into it.
  std::shared_ptr<const Catalog> catalog_;
  std::vector<FileLine> lines_;
  size_t damaged_seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> NewFilesPanel() { return std::make_unique<FilesPanel>(); }

}  // namespace tracectl::gui
