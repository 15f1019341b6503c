#include "daemon/analysis/stragglers/excess.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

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

Series OnlyAt(const Series& values, const std::vector<size_t>& indexes) {
  Series kept(values.size(), kAbsent);
  for (const size_t index : indexes) kept[index] = values[index];
  return kept;
}

// Each member's usual time, from how far it usually lies from the typical member. That is exact
// even where noise that all share is large.
Series UsualBesidePeers(const StepTable& table, const StepTable::Phase& phase) {
  const Series typical_ns = table.Undisturbed(TypicalOf(phase, table.columns()));
  const double level_ns = UsualLevel(typical_ns);
  Series usual_ns;
  for (Series series : phase.self_ns) {
    for (size_t column = 0; column < series.size(); ++column) series[column] -= typical_ns[column];
    // A rank that turns slow stops waiting, and its earlier waits were no delays.
    usual_ns.push_back(level_ns + (phase.waiting && !series.empty()
                                       ? std::max(UsualLevel(series), 0.0)
                                       : UsualLevel(series)));
  }
  return usual_ns;
}

// Members that are always slow get the time of the slowest of the rest.
Series UsualTimes(const StepTable& table, const StepTable::Phase& phase, double step_ns,
                  PhaseExcess* result) {
  Series usual_ns = UsualBesidePeers(table, phase);
  std::vector<size_t> slow = AlwaysSlow(usual_ns, kLeastLastingShare * step_ns);
  result->heavy_stage = InWholeStages(slow, usual_ns.size());
  // A rank of a heavy stage may itself be slow.
  const std::vector<size_t> slowest =
      AlwaysSlow(OnlyAt(usual_ns, slow), kLeastLastingShare * step_ns);
  const bool heavier_stage = !InWholeStages(slowest, usual_ns.size()).empty();
  std::erase_if(slow, [&](size_t member) {
    return std::ranges::binary_search(result->heavy_stage, member) &&
           (heavier_stage || !std::ranges::binary_search(slowest, member));
  });
  for (const size_t member : slow) result->members[member].always_slow = true;
  double healthy_ns = kAbsent;
  for (size_t member = 0; member < usual_ns.size(); ++member) {
    if (result->members[member].always_slow) continue;
    healthy_ns = std::fmax(healthy_ns, usual_ns[member]);
    // It also lies lowest beside its peers when most of them are slow, which sets no standard.
    usual_ns[member] =
        std::max(usual_ns[member], UsualLevel(table.Undisturbed(phase.self_ns[member])));
  }
  for (const size_t member : slow) usual_ns[member] = healthy_ns;
  return usual_ns;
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
      const double shared = rise > lower ? lower : *upper;
      member.excess_ns[column] = rise - scale * std::max(0.0, shared);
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

void MeasureNoise(const StepTable& table, double resolution_ns, PhaseExcess* result) {
  Series own(result->members.size(), kAbsent);
  for (size_t index = 0; index < own.size(); ++index) {
    const PhaseExcess::OfMember& member = result->members[index];
    if (member.rise_ns.empty()) continue;
    own[index] = std::max(Jitter(table.Undisturbed(member.excess_ns)),
                          Jitter(table.Undisturbed(member.rise_ns)) / 2);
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

std::vector<size_t> InWholeStages(const std::vector<size_t>& ranks, size_t count) {
  std::vector<size_t> most;
  const auto try_layout = [&](size_t stages, const auto& stage_of) {
    const size_t width = count / stages;
    std::vector<size_t> held(stages);
    for (const size_t rank : ranks) ++held[stage_of(rank)];
    // A straggler stops waiting, and so may be missing from its stage.
    const size_t enough = width < 4 ? width : width - 1;
    std::vector<size_t> whole = ranks;
    std::erase_if(whole, [&](size_t rank) { return held[stage_of(rank)] < enough; });
    if (whole.size() > most.size()) most = std::move(whole);
  };
  for (size_t stages = 2; stages <= std::min(kMostStages, count / 2); ++stages) {
    if (count % stages != 0) continue;
    try_layout(stages, [&](size_t rank) { return rank / (count / stages); });
    // Any two ranks half the job apart would be a stride, so that takes more.
    if (count / stages > 2 || count <= 8)
      try_layout(stages, [&](size_t rank) { return rank % stages; });
  }
  return most;
}

PhaseExcess MeasureExcess(const StepTable& table, const StepTable::Phase& phase, double step_ns) {
  PhaseExcess result{.members = std::vector<PhaseExcess::OfMember>(table.members.size())};
  const Series usual_ns = UsualTimes(table, phase, step_ns, &result);
  for (size_t index = 0; index < table.members.size(); ++index) {
    PhaseExcess::OfMember& member = result.members[index];
    member.rise_ns = phase.self_ns[index];
    for (double& value : member.rise_ns) value -= usual_ns[index];
    member.excess_ns.assign(member.rise_ns.size(), kAbsent);
  }
  SubtractWhatPeersShare(usual_ns, table.columns(), &result);
  MeasureNoise(table, Resolution(phase), &result);
  return result;
}

}  // namespace tracectl
