#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/fetch/remote.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"

// What the panels that show an analysis share.

namespace tracectl::gui {

using AnalysisStub = v1::AnalysisService::Stub;

// `filter`, narrowed to the measured range if there is one.
v1::Filter InMeasuredRange(const Workspace& workspace, v1::Filter filter);

// As Remote::Want, but not during a drag, each step of which would start a scan that the next
// cancels.
template <typename Request, typename Reply>
void AskUnlessDragging(Workspace& workspace, const Request& request, absl::Duration min_rest,
                       Remote<Request, Reply>* remote) {
  if (ImGui::IsMouseDragging(ImGuiMouseButton_Left)) return;
  remote->Want(workspace.calls(), request, workspace.version(), min_rest);
}

// Asks `remote`, and returns the latest answer. If there is none, shows why and returns null.
template <typename Request, typename Reply>
const Reply* LatestAnswer(Workspace& workspace, const Request& request,
                          Remote<Request, Reply>* remote) {
  AskUnlessDragging(workspace, request, absl::Seconds(2), remote);
  if (ErrorText(remote->status())) return nullptr;
  if (remote->last_reply() == nullptr) DimText("Working…");
  return remote->last_reply().get();
}

// The sentence that a panel leads with, and any advice under it. Both are escaped here.
void DrawFinding(absl::string_view finding, bool alarming, absl::string_view advice = "");

// At the end of a line of controls, says what time the answer covers.
void DrawScope(const Workspace& workspace);

// Shows `spot` on the timeline, at `worker`'s rank if it names no track.
void ShowWorkerSpot(Workspace& workspace, const v1::Worker& worker, const v1::Spot& spot);

// "rank 3 on gpu07", escaped.
std::string WorkerText(const v1::Worker& worker);

}  // namespace tracectl::gui
