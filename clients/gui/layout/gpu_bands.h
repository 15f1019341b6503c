#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl::gui {

// The load of one GPU over time, or the mean of a few neighbours where there are many.
struct GpuBand {
  // Shares of the time, from 0 to 1. Working is being busy with more than communication.
  struct Load {
    float busy = 0;
    float working = 0;
  };

  // The mean of the buckets [first, end), of which those that it lacks are idle.
  Load Mean(int64_t first, int64_t end) const;

  // Safe to show.
  std::string title;
  // Of its first GPU.
  std::string track_key;
  int gpus = 0;
  // Bucket i starts i buckets after `begin_ns`.
  int64_t begin_ns = 0;
  int64_t bucket_ns = 1;
  std::vector<Load> buckets;
};

// A band for each GPU of `whole`, but at most 16, with the loads that `part` has for them. Both
// have an answer for each recording.
std::vector<GpuBand> LayOutGpuBands(std::span<const v1::PaceResponse> whole,
                                    std::span<const v1::PaceResponse> part);

}  // namespace tracectl::gui
