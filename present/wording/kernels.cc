#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "present/wording/findings.h"
#include "present/wording/idling.h"
#include "present/wording/workers.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

std::string DeviceName(const v1::MemoryResponse& memory, const v1::DeviceMemory& device) {
  const bool alone = std::ranges::all_of(memory.devices(), [&](const v1::DeviceMemory& other) {
    return other.worker().name() == device.worker().name();
  });
  return alone ? device.device()
               : absl::StrCat(device.device(), " of ", DescribeWorkers({&device.worker()}));
}

// One rise may be a cache that fills.
bool GrowsSteadily(const v1::DeviceMemory& device) {
  return device.growth_bytes_per_step() > 0 && device.growing_steps() >= 2 &&
         4 * uint64_t{device.growing_steps()} >= 3 * uint64_t{device.steps()};
}

}  // namespace

void AddWording(v1::CollectivesResponse* collectives) {
  const v1::CollectiveRow& all = collectives->all();
  std::string& text = *collectives->mutable_finding();
  if (all.count() == 0) {
    text = "No collectives in this selection. They are read from a profiler's traces.";
    return;
  }
  text =
      absl::StrCat(CountOf(all.count(), "call"), " took ", FormatDuration(all.total_ns()),
                   ", and other work hid ",
                   FormatPercent(all.total_ns() - all.exposed_ns(), all.total_ns()), " of that.");
  if (!all.has_wait_ns()) {
    text += " Waiting cannot be told from transfer, so any bandwidth is a lower bound.";
    collectives->set_advice("To tell them apart, give the traces of the same steps on all ranks.");
    return;
  }
  absl::StrAppend(&text, " Waiting for the last rank took ",
                  FormatPercent(all.wait_ns(), all.total_ns()));
  if (all.has_awaited()) absl::StrAppend(&text, ", mostly for ", DescribeWorkers({&all.awaited()}));
  text += ".";
  if (all.wait_ns() > all.total_ns() / 2) {
    collectives->set_advice(
        "A faster network would not shorten that. 'tracectl stragglers' says what delays a rank.");
  }
}

void AddWording(v1::MemoryResponse* memory) {
  std::string& text = *memory->mutable_finding();
  if (memory->devices().empty()) {
    text = "No allocations in this selection.";
    memory->set_advice("PyTorch's profiler records them with profile_memory=True.");
    return;
  }
  const v1::DeviceMemory& first = memory->devices(0);
  text = absl::StrCat(DeviceName(*memory, first), " peaked at ", FormatBytes(first.peak_bytes()));
  if (first.has_peak_step()) absl::StrAppend(&text, " in step ", first.peak_step());
  text += ".";
  if (!first.holders().empty()) {
    absl::StrAppend(&text, " Of what the trace saw allocated, the most was by ",
                    DescribeSite(first.holders(0)), ": ", FormatBytes(first.holders(0).amount()),
                    ".");
  }
  const v1::DeviceMemory& fastest =
      *std::ranges::max_element(memory->devices(), {}, [](const v1::DeviceMemory& device) {
        return GrowsSteadily(device) ? device.growth_bytes_per_step() : 0;
      });
  if (!GrowsSteadily(fastest)) return;
  absl::StrAppend(&text, " ", DeviceName(*memory, fastest), " grew in ", fastest.growing_steps(),
                  " of ", fastest.steps(), " steps, by ",
                  FormatBytes(fastest.growth_bytes_per_step()), " a step.");
  memory->set_advice(
      "Look for tensors that are kept from step to step, such as a loss that is stored without "
      ".detach().");
}

}  // namespace tracectl
