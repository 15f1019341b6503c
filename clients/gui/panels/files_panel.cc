#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/panels/table_view.h"
#include "present/display_text.h"
#include "present/tables/source_table.h"
#include "util/text/file_name.h"

namespace tracectl::gui {
namespace {

// Why the timeline lacks some or all of a file that the user expects there; empty if it does not.
absl::string_view TroubleWith(const v1::Source& source, const Catalog& catalog) {
  if (source.state() == v1::Source::STATE_REFUSED || source.state() == v1::Source::STATE_PARTIAL)
    return source.message();
  const bool off_axis = source.clock() == v1::Source::CLOCK_RELATIVE && source.has_extent() &&
                        !catalog.relative_clock &&
                        (source.format() == v1::Source::FORMAT_TRACE || !catalog.undated);
  return off_axis ? kRelativeClockRemark : "";
}

class FilesPanel : public Panel {
 public:
  const char* title() const override { return kFilesPanel; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::ListSourcesRequest>(follow_up);
  }

  void Draw(Workspace& workspace) override {
    table_.Draw(workspace, workspace.session().catalog(),
                [](const Catalog& catalog) { return SourceTable(catalog.sources); });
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
    const absl::string_view name = FileNameOf(first->path());
    const std::string others =
        troubled.size() > 1 ? absl::StrCat("  (", troubled.size(), " files have trouble)") : "";
    if (Banner(CurrentTheme().warning, EscapeControls(absl::StrCat(name, ": ", trouble, others)),
               "Show files")) {
      workspace.view().panel = kFilesPanel;
    }
  }

 private:
  TableView table_;
  size_t troubles_seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> NewFilesPanel() { return std::make_unique<FilesPanel>(); }

}  // namespace tracectl::gui
