#include "clients/gui/panels/panel_actions.h"

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "present/folded_name.h"

namespace tracectl::gui {

std::string EventTimeText(const Workspace& workspace, int64_t time_ns) {
  const int64_t on_axis_ns = workspace.OnAxis(time_ns);
  if (on_axis_ns < kEarliestDateNs && !workspace.catalog().relative_clock)
    return TimeStyle().Format(time_ns) + ", own clock";
  return workspace.time_style().Format(on_axis_ns);
}

void Copy(Workspace& workspace, const std::string& text) {
  ImGui::SetClipboardText(text.c_str());
  workspace.Notify("Copied");
}

int StepKeyPressed() {
  const ImGuiIO& io = ImGui::GetIO();
  if (KeysAreTaken() || io.KeyCtrl || io.KeyAlt || !IsKeyPressed('n')) return 0;
  return io.KeyShift ? -1 : 1;
}

v1::Label FoldedLabel(v1::Label label) {
  label.set_name(label.role() == "step" ? FoldStepName(label.name()) : FoldName(label.name()));
  return label;
}

void NarrowToLabel(const v1::Label& label, v1::Filter* filter) {
  filter->clear_names();
  filter->add_names(label.name());
  // Tables call a module by its class.
  filter->add_names(absl::StrCat("nn.Module: ", label.name(), "_*"));
  if (label.category().empty()) return;
  filter->clear_categories();
  filter->add_categories(label.category());
}

void ListInstances(Workspace& workspace, const v1::Label& label) {
  v1::QueryRequest request;
  NarrowToLabel(label, request.mutable_filter());
  workspace.view().follow_up = request;
}

void DrawNameMenu(Workspace& workspace, const v1::Label& label) {
  if (label.name().empty()) return;
  if (MenuLine("List its instances")) ListInstances(workspace, label);
  if (MenuLine("Copy the name")) Copy(workspace, label.name());
}

}  // namespace tracectl::gui
