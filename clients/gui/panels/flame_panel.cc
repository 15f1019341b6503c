#include <memory>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/flame_view.h"
#include "clients/gui/panels/panel.h"

namespace tracectl::gui {
namespace {

class FlamePanel : public Panel {
 public:
  const char* title() const override { return kFlamePanel; }

  void Draw(Workspace& workspace) override {
    flame_.DrawControls(workspace);
    ImGui::SameLine(0, 14);
    DrawScope(workspace, Scope::kArea);
    flame_.DrawGraph(workspace);
  }

 private:
  FlameView flame_;
};

}  // namespace

std::unique_ptr<Panel> NewFlamePanel() { return std::make_unique<FlamePanel>(); }

}  // namespace tracectl::gui
