#include <algorithm>
#include <cstdint>
#include <memory>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/tables/kernel_tables.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kMemoryHoldersShown = 50;

// Each device's peak, beside who held the memory of the one that is chosen.
class MemoryPanel : public Panel {
 public:
  const char* title() const override { return "Memory"; }

  void Draw(Workspace& workspace) override {
    v1::MemoryRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    request.set_holders(kMemoryHoldersShown);
    if (workspace.view().measured) DrawScope(workspace);
    const auto memory = LatestAnswer(workspace, request, &memory_);
    if (memory == nullptr) return;
    DrawFindings({{memory->finding(), memory->advice()}});
    if (memory->devices().empty()) return;
    if (ImGui::BeginChild("devices", {ImGui::GetContentRegionAvail().x * 0.52F, 0}))
      devices_.Draw(workspace, memory, MemoryTable);
    ImGui::EndChild();
    ImGui::SameLine(0, 14);
    const int device = std::min(devices_.current().value_or(0), memory->devices_size() - 1);
    const std::shared_ptr<const v1::DeviceMemory> chosen(memory, &memory->devices(device));
    if (ImGui::BeginChild("holders")) holders_.Draw(workspace, chosen, MemoryHolderTable);
    ImGui::EndChild();
  }

 private:
  Remote<v1::MemoryRequest, v1::MemoryResponse> memory_{&AnalysisStub::Memory};
  TableView devices_;
  TableView holders_{{.takes_keys = false}};
};

}  // namespace

std::unique_ptr<Panel> NewMemoryPanel() { return std::make_unique<MemoryPanel>(); }

}  // namespace tracectl::gui
