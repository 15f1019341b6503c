#include "clients/gui/draw/hit_marks.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "clients/gui/draw/theme.h"
#include "imgui.h"

namespace tracectl::gui {

void HitMarks::Draw(Workspace& workspace, const TimeAxis& axis, const TimeSpan& heading, float base,
                    float tip) {
  constexpr uint32_t kHitBuckets = 4096;
  if (!workspace.searcher().active()) return hits_.Reset();
  AlignedRequest<v1::CountRequest> asked{.span = Tile::PairAround(heading),
                                         .alignments_ns = workspace.Alignments()};
  *asked.request.mutable_filter() = workspace.shown_filter();
  *asked.request.mutable_search() = workspace.searcher().search();
  asked.request.set_buckets(kHitBuckets);
  hits_.Want(workspace.calls(), asked, workspace.version(), absl::Seconds(1));
  if (hits_.last_reply() == nullptr || hits_.last_reply()->empty()) return;
  const SearchHits& hits = *hits_.last_reply();
  const uint64_t most = std::ranges::max_element(hits, {}, &SearchHits::value_type::second)->second;
  for (const auto& [time_ns, count] : hits) {
    const float x = axis.X(time_ns);
    if (x < axis.left() || x >= axis.right()) continue;
    const float share = 0.5F + std::sqrt(static_cast<float>(count) / static_cast<float>(most)) / 2;
    const float end = std::round(base + (tip - base) * share);
    ImGui::GetWindowDrawList()->AddRectFilled({x, std::min(base, end)},
                                              {x + 2, std::max(base, end)}, CurrentTheme().text);
  }
}

}  // namespace tracectl::gui
