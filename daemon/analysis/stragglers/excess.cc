#include "daemon/analysis/stragglers/excess.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tracectl {
namespace {

// A rank that was never faster must stand out by this share of a step.
constexpr double kLeastLastingShare = 0.05;
constexpr size_t kMostStages = 32;

// The members whose usual time stands clear above that of all the rest, in order.
std::vector<size_t> AlwaysSlow(const Series& usual_ns, double least_gap_ns) {
  std::vector<size_t> order;
  for (size_t member = 0; member < usual_ns.size(); ++member) {
    if (IsPresent(usual_ns[member])) order.push_back(member);
  }
  std::ranges::sort(order, {}, [&](size_t member) { return usual_ns[member]; });
  for (size_t rest = (order.size() + 1) / 2; rest < order.size(); ++rest) {
    const double top_of_rest = usual_ns[order[rest - 1]];
    const double spread = top_of_rest - usual_ns[order[rest / 8]];
    if (usual_ns[order[rest]] - top_of_rest > std::max(least_gap_ns, 1.5 * spread)) {
      order.erase(order.begin(), order.begin() + rest);
      std::ranges::sort(order);
      return order;
    }
  }
  return {};
}

// Replaces the usual time of members that are always slow with that of the slowest of the rest.
void AllowForLastingDelays(double step_ns, Series* usual_ns, PhaseExcess* result) {
  const std::vector<size_t> slow = AlwaysSlow(*usual_ns, kLeastLastingShare * step_ns);
  if (LooksLikeStages(slow, usual_ns->size())) {
    result->heavy_stage = slow;
    return;
  }
  for (const size_t member : slow) (*usual_ns)[member] = kAbsent;
  const double healthy_ns = std::accumulate(usual_ns->begin(), usual_ns->end(), kAbsent,
                                            [](double a, double b) { return std::fmax(a, b); });
  for (const size_t member : slow) {
    (*usual_ns)[member] = healthy_ns;
    result->members[member].always_slow = true;
  }
}

void SubtractWhatPeersShare(const Series& usual_ns, size_t columns, PhaseExcess* result) {
  const double typical_ns = Median(usual_ns);
  Series rises;
  for (size_t column = 0; column < columns; ++column) {
    rises.clear();
    for (const PhaseExcess::OfMember& member : result->members) {
      if (!member.rise_ns.empty() && IsPresent(member.rise_ns[column])) {
        rises.push_back(member.rise_ns[column]);
      }
    }
    if (rises.size() < 2) continue;
    // The upper median of the others is one of these two, depending on where a member itself lies.
    const auto upper = rises.begin() + (rises.size() + 1) / 2;
    std::nth_element(rises.begin(), upper, rises.end());
    const double lower = *std::max_element(rises.begin(), upper);
    for (size_t index = 0; index < usual_ns.size(); ++index) {
      PhaseExcess::OfMember& member = result->members[index];
      if (member.rise_ns.empty()) continue;
      const double rise = member.rise_ns[column];
      // When all get more work, a heavier stage gets more of it.
      const double scale = typical_ns > 0 ? std::clamp(usual_ns[index] / typical_ns, 1.0, 4.0) : 1;
      member.excess_ns[column] = rise - scale * std::max(0.0, rise > lower ? lower : *upper);
    }
  }
}

// The tick of the clock that stamped a phase, where it is coarse enough to matter.
double Resolution(const StepTable::Phase& phase) {
  int64_t divisor = 0;
  for (const Series& series : phase.self_ns) {
    for (const double self_ns : series) {
      if (IsPresent(self_ns)) divisor = std::gcd(divisor, std::llround(self_ns) % 1'000'000'000);
      if (divisor % 1'000'000 != 0) return 0;
    }
  }
  return divisor == 0 ? 1e9 : 1e6;
}

void MeasureNoise(double resolution_ns, PhaseExcess* result) {
  Series own(result->members.size(), kAbsent);
  for (size_t index = 0; index < own.size(); ++index) {
    const PhaseExcess::OfMember& member = result->members[index];
    if (member.rise_ns.empty()) continue;
    own[index] = std::max(Jitter(member.excess_ns), Jitter(member.rise_ns) / 2);
  }
  // A rank that is slow in every other step looks noisy, so its own figure counts only so far.
  const double typical = std::max(Median(own), resolution_ns / 2);
  for (size_t index = 0; index < own.size(); ++index) {
    if (IsPresent(own[index])) {
      result->members[index].noise_ns = std::clamp(own[index], typical, 3 * typical);
    }
  }
}

}  // namespace

PhaseExcess MeasureExcess(const StepTable& table, const StepTable::Phase& phase, double step_ns) {
  PhaseExcess result{.members = std::vector<PhaseExcess::OfMember>(table.members.size())};
  Series usual_ns;
  for (size_t index = 0; index < table.members.size(); ++index) {
    Series& series = result.members[index].rise_ns = phase.self_ns[index];
    for (size_t column = 0; column < series.size(); ++column) {
      if (table.disturbed[column]) series[column] = kAbsent;
    }
    usual_ns.push_back(UsualLevel(series));
  }
  AllowForLastingDelays(step_ns, &usual_ns, &result);
  for (size_t index = 0; index < table.members.size(); ++index) {
    PhaseExcess::OfMember& member = result.members[index];
    for (double& value : member.rise_ns) value -= usual_ns[index];
    member.excess_ns.assign(member.rise_ns.size(), kAbsent);
  }
  SubtractWhatPeersShare(usual_ns, table.columns(), &result);
  MeasureNoise(Resolution(phase), &result);
  return result;
}

bool LooksLikeStages(std::span<const size_t> ranks, size_t count) {
  if (ranks.empty()) return false;
  for (size_t stages = 2; stages <= std::min(kMostStages, count / 2); ++stages) {
    if (count % stages != 0) continue;
    const size_t width = count / stages;
    std::vector<size_t> in_block(stages);
    std::vector<size_t> in_stride(stages);
    for (const size_t rank : ranks) {
      ++in_block[rank / width];
      ++in_stride[rank % stages];
    }
    const auto all_or_none = [&](size_t held) { return held == 0 || held == width; };
    if (std::ranges::all_of(in_block, all_or_none)) return true;
    // Any two ranks half the job apart would be a stride, so that takes more.
    if ((width > 2 || count <= 8) && std::ranges::all_of(in_stride, all_or_none)) return true;
  }
  return false;
}

}  // namespace tracectl
