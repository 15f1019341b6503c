#include "clients/gui/layout/gpu_bands.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

constexpr size_t kMostBands = 16;

std::string TitleOfGpu(const v1::GpuLoad& load) {
  const v1::Worker& worker = load.worker();
  return EscapeControls(absl::StrCat(
      worker.has_rank() ? absl::StrCat("rank ", worker.rank(), " ") : "", "GPU ", load.gpu()));
}

// A rank's GPU is the same in each of its traces.
std::string KeyOfGpu(const v1::GpuLoad& load) {
  const v1::Worker& worker = load.worker();
  return absl::StrCat(worker.run(), "\n", worker.host(), "\n", TitleOfGpu(load));
}

void AddLoad(const v1::GpuLoad& load, GpuBand* band) {
  const size_t count = std::min(load.busy().size(), load.working().size());
  band->buckets.resize(std::max(band->buckets.size(), load.first_bucket() + count));
  const float unit = 1 / (255.0F * static_cast<float>(band->gpus));
  for (size_t i = 0; i < count; ++i) {
    GpuBand::Load& sum = band->buckets[load.first_bucket() + i];
    sum.busy = std::min(1.0F, sum.busy + unit * static_cast<uint8_t>(load.busy()[i]));
    sum.working = std::min(1.0F, sum.working + unit * static_cast<uint8_t>(load.working()[i]));
  }
}

}  // namespace

GpuBand::Load GpuBand::Mean(int64_t first, int64_t end) const {
  Load sum;
  for (int64_t i = std::max<int64_t>(first, 0); i < std::min(end, std::ssize(buckets)); ++i) {
    sum.busy += buckets[i].busy;
    sum.working += buckets[i].working;
  }
  const auto count = static_cast<float>(std::max<int64_t>(end - first, 1));
  return {sum.busy / count, sum.working / count};
}

std::vector<GpuBand> LayOutGpuBands(std::span<const v1::PaceResponse> whole,
                                    std::span<const v1::PaceResponse> part) {
  std::vector<GpuBand> bands;
  for (size_t recording = 0; recording < std::min(whole.size(), part.size()); ++recording) {
    absl::flat_hash_map<std::string, size_t> band_of;
    std::vector<const v1::GpuLoad*> gpus;
    for (const v1::GpuLoad& load : whole[recording].gpus()) {
      if (band_of.try_emplace(KeyOfGpu(load)).second) gpus.push_back(&load);
    }
    const size_t most = std::max<size_t>(kMostBands / whole.size(), 1);
    const size_t per_band = (gpus.size() + most - 1) / most;
    for (size_t i = 0; i < gpus.size(); ++i) {
      if (i % per_band == 0) {
        bands.push_back({.title = TitleOfGpu(*gpus[i]),
                         .track_key = gpus[i]->track_key(),
                         .begin_ns = part[recording].begin_ns(),
                         .bucket_ns = std::max<int64_t>(part[recording].bucket_ns(), 1)});
      }
      ++bands.back().gpus;
      band_of[KeyOfGpu(*gpus[i])] = bands.size() - 1;
    }
    for (const v1::GpuLoad& load : part[recording].gpus()) {
      const auto band = band_of.find(KeyOfGpu(load));
      if (band != band_of.end()) AddLoad(load, &bands[band->second]);
    }
  }
  return bands;
}

}  // namespace tracectl::gui
