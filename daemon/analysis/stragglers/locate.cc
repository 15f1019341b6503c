#include "daemon/analysis/stragglers/locate.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "present/wording/findings.h"
#include "present/wording/stack_text.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Further stragglers keep their rows, without a stack.
constexpr int kMostLocated = 32;

struct WeighedStack {
  const Frames* frames = nullptr;
  double weight = 0;
};

// The deepest stack that has at least half of all the weight.
Frames HeaviestPath(std::vector<WeighedStack> stacks) {
  double total = 0;
  for (const WeighedStack& stack : stacks) total += stack.weight;
  Frames path;
  for (int depth = 0; total > 0; ++depth) {
    std::erase_if(stacks, [&](const WeighedStack& stack) { return stack.frames->size() <= depth; });
    const auto frame_of = [&](const WeighedStack& stack) {
      return ShortFrame((*stack.frames)[depth]);
    };
    std::map<absl::string_view, double> weights;
    for (const WeighedStack& stack : stacks) weights[frame_of(stack)] += stack.weight;
    const auto heaviest =
        std::ranges::max_element(weights, {}, [](auto& frame) { return frame.second; });
    if (heaviest == weights.end() || heaviest->second < total / 2) break;
    std::erase_if(stacks,
                  [&](const WeighedStack& stack) { return frame_of(stack) != heaviest->first; });
    *path.Add() = (*stacks.front().frames)[depth];
  }
  return path;
}

void Want(const v1::Worker& worker, const v1::Spot& spot, v1::EvidenceRequest* request) {
  v1::Profile& profile = *request->add_profiles();
  *profile.mutable_worker() = worker;
  *profile.mutable_spot() = spot;
}

// Empty if its node did not answer.
const v1::Profile& ProfileOf(const v1::Evidence& evidence, const v1::Worker& worker,
                             const v1::Spot& spot) {
  const auto found = std::ranges::find_if(evidence.profiles(), [&](const v1::Profile& profile) {
    return profile.worker().key() == worker.key() && profile.spot().start_ns() == spot.start_ns() &&
           profile.spot().dur_ns() == spot.dur_ns();
  });
  return found == evidence.profiles().end() ? v1::Profile::default_instance() : *found;
}

void LocateStraggler(const v1::Evidence& evidence, v1::Straggler* row) {
  const v1::Profile& own = ProfileOf(evidence, row->worker(), row->spot());
  std::vector<WeighedStack> stacks;
  for (const v1::Profile* profile : {&own, &ProfileOf(evidence, row->peer(), row->spot())}) {
    for (const v1::Profile::Share& share : profile->shares()) {
      if (share.waiting()) continue;
      stacks.push_back({&share.stack(), profile == &own ? share.share() : -share.share()});
    }
  }
  *row->mutable_stack() = HeaviestPath(std::move(stacks));
  if (!row->stack().empty()) row->set_phase(std::string(OwnFrame(row->stack())));
  if (own.has_first_step()) row->set_since_step(own.first_step());
  if (own.has_last_step()) row->set_last_step(own.last_step());
}

void LocateSlowdown(const v1::Evidence& evidence, v1::Slowdown* slowdown) {
  const v1::Profile& during = ProfileOf(evidence, slowdown->witness(), slowdown->spot());
  std::vector<WeighedStack> stacks;
  for (const v1::Profile::Share& share : during.shares()) {
    stacks.push_back({&share.stack(), share.share() * slowdown->after_ns()});
  }
  for (const auto& share : ProfileOf(evidence, slowdown->witness(), slowdown->before()).shares()) {
    stacks.push_back({&share.stack(), -share.share() * slowdown->before_ns()});
  }
  *slowdown->mutable_stack() = HeaviestPath(std::move(stacks));
  if (!slowdown->stack().empty()) slowdown->set_phase(std::string(OwnFrame(slowdown->stack())));
  slowdown->set_since_step(during.first_step());
}

}  // namespace

absl::Status LocateDelays(EvidenceSource collect, v1::StragglerReport* report) {
  v1::EvidenceRequest request;
  request.mutable_filter()->add_runs(report->run());
  for (const v1::Straggler& row : report->stragglers()) {
    if (!row.has_peer() || request.profiles_size() >= 2 * kMostLocated) continue;
    Want(row.worker(), row.spot(), &request);
    Want(row.peer(), row.spot(), &request);
  }
  const v1::Slowdown& slowdown = report->slowdown();
  if (slowdown.has_witness()) {
    Want(slowdown.witness(), slowdown.spot(), &request);
    Want(slowdown.witness(), slowdown.before(), &request);
  }
  if (request.profiles().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::Evidence evidence, collect(request));
  for (v1::Straggler& row : *report->mutable_stragglers()) {
    if (row.has_peer()) LocateStraggler(evidence, &row);
  }
  if (slowdown.has_witness()) LocateSlowdown(evidence, report->mutable_slowdown());
  AddWording(report);
  return absl::OkStatus();
}

}  // namespace tracectl
