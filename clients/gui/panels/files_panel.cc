#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "clients/gui/draw/table.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/state/ranges.h"
#include "present/display_text.h"
#include "util/text/ranks.h"
#include "util/text/units.h"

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
  TextCell(source.reader(), CurrentTheme().dim_text);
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

constexpr char kOffAxisRemark[] =
    "its times carry no date, so it lies far from the other files; click it under Files to go "
    "there";

bool IsOffAxis(const v1::Source& source, const Catalog& catalog) {
  return source.clock() == v1::Source::CLOCK_RELATIVE && source.has_extent() &&
         !catalog.relative_clock;
}

// Why the timeline lacks some or all of a file that the user expects there; empty if it does not.
absl::string_view TroubleWith(const v1::Source& source, const Catalog& catalog) {
  const bool refused = source.state() == v1::Source::STATE_REFUSED && source.named();
  if (refused || source.state() == v1::Source::STATE_PARTIAL) return source.message();
  return IsOffAxis(source, catalog) ? kOffAxisRemark : "";
}

// A file, or one remark under it.
struct FileLine {
  const v1::Source* source;
  std::string remark;
  bool warns = false;
};

std::vector<FileLine> FileLines(const Catalog& catalog) {
  std::vector<FileLine> lines;
  for (const v1::Source& source : catalog.sources.sources()) {
    lines.push_back({&source});
    if (IsOffAxis(source, catalog)) lines.push_back({&source, kOffAxisRemark, true});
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
      lines_ = FileLines(*catalog_);
    }
    if (!BeginDataTable("files", {{"File"},
                                  {"State", 70},
                                  {"Read as", 130},
                                  {"Ranks", 70, true},
                                  {"Events", 90, true},
                                  {"Size", 70, true}})) {
      return;
    }
    ForVisibleRows(static_cast<int>(lines_.size()), [&](int i) { DrawLine(workspace, i); });
    ImGui::EndTable();
  }

  void DrawBanner(Workspace& workspace) override {
    std::vector<std::pair<const v1::Source*, absl::string_view>> troubled;
    for (const v1::Source& source : workspace.catalog().sources.sources()) {
      const absl::string_view trouble = TroubleWith(source, workspace.catalog());
      if (!trouble.empty()) troubled.emplace_back(&source, trouble);
    }
    if (workspace.view().panel == kFilesPanel) troubles_seen_ = troubled.size();
    if (troubled.size() <= troubles_seen_) return;
    const auto [first, trouble] = troubled.front();
    const std::string name = first->path().substr(first->path().rfind('/') + 1);
    const std::string others =
        troubled.size() > 1 ? absl::StrCat("  (", troubled.size(), " files have trouble)") : "";
    if (Banner(CurrentTheme().warning, EscapeControls(absl::StrCat(name, ": ", trouble, others)),
               "Show files")) {
      workspace.view().panel = kFilesPanel;
    }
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
  size_t troubles_seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> NewFilesPanel() { return std::make_unique<FilesPanel>(); }

}  // namespace tracectl::gui
