#pragma once

#include <string>

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/panels/table_view.h"
#include "present/analysis_text.h"
#include "present/tables/analysis_tables.h"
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
std::shared_ptr<const Reply> LatestAnswer(Workspace& workspace, const Request& request,
                                          Remote<Request, Reply>* remote) {
  AskUnlessDragging(workspace, request, absl::Seconds(2), remote);
  if (ErrorText(remote->status())) return nullptr;
  if (remote->last_reply() == nullptr) DimText("Working…");
  return remote->last_reply();
}

// The sentences that a panel leads with.
void DrawFindings(absl::Span<const Finding> findings);

// To follow a finding: that only the top rows are listed, if that is so.
std::string TopRowsRemark(int listed, uint64_t total);

// How to ask for the rows of a StatsTable that is sorted so.
v1::StatsRequest::Order StatsOrderFor(const TableOrder& order);

// What of the measured area an answer heeds: only its range, or its tracks too.
enum class Scope { kRange, kArea };

// At the end of a line of controls, says what the answer covers.
void DrawScope(const Workspace& workspace, Scope scope = Scope::kRange);

// " on stream 7", " on 3 tracks", or nothing if the measured area takes in all of them.
std::string OnMeasuredTracks(const Workspace& workspace);

// Shows `spot` on the timeline, at `worker`'s rank if it names no track.
void ShowWorkerSpot(Workspace& workspace, const v1::Worker& worker, const v1::Spot& spot);

}  // namespace tracectl::gui
