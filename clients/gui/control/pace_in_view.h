#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/fetch/aligned_request.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/layout/gpu_bands.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl::gui {

// The step times and the GPUs' load, of the whole run and more finely around the view.
class PaceInView {
 public:
  PaceInView();

  // Call it once a frame.
  void Update(Workspace& workspace);

  // One for each of Workspace::Alignments. The finest that covers the view.
  std::span<const v1::PaceResponse> steps() const;
  // Of the whole run.
  std::span<const v1::PaceResponse> all_steps() const;
  const std::vector<GpuBand>& gpus() const { return fine_gpus_cover_ ? fine_bands_ : whole_bands_; }

 private:
  struct Reply {
    TimeSpan span;
    std::vector<v1::PaceResponse> recordings;
  };
  using Asked = Remote<AlignedRequest<v1::PaceRequest>, Reply>;

  static absl::StatusOr<Reply> Fetch(CallScope& scope,
                                     const AlignedRequest<v1::PaceRequest>& asked);
  void UpdateBands();

  Asked whole_steps_;
  Asked fine_steps_;
  Asked whole_gpus_;
  Asked fine_gpus_;
  bool fine_steps_cover_ = false;
  bool fine_gpus_cover_ = false;
  // The replies that the bands were made from.
  std::shared_ptr<const Reply> whole_banded_;
  std::shared_ptr<const Reply> fine_banded_;
  std::vector<GpuBand> whole_bands_;
  std::vector<GpuBand> fine_bands_;
};

}  // namespace tracectl::gui
