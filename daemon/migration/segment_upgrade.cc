#include "daemon/migration/segment_upgrade.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "daemon/formats/log/secrets.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/store/segment/detail_reader.h"

namespace tracectl {
namespace {

class SegmentUpgrade {
 public:
  SegmentUpgrade(const Segment& old, const SourceInfo& source, const Layout& layout, ByteSink sink)
      : old_(old),
        layout_(layout),
        logged_(source.format == SourceFormat::kLog),
        from_xla_(source.reader == "xla"),
        writer_(std::move(sink)) {}

  absl::Status Write() {
    for (const StripEntry& strip : old_.strips()) {
      if (strip.track < layout_.tracks.size()) CopyRows(strip);
    }
    for (const DetailEntry& block : old_.detail_blocks()) CopyDetails(block);
    CopyFlows();
    return old_.damaged() ? absl::DataLossError("damaged segment") : writer_.Finish(labels_);
  }

 private:
  void CopyRows(const StripEntry& strip) {
    std::vector<Row> rows;
    StripCursor cursor(old_.strip(strip), {});
    for (std::span more = cursor.Next(); !more.empty(); more = cursor.Next()) {
      rows.insert(rows.end(), more.begin(), more.end());
    }
    for (Row& row : rows) {
      const auto [label, is_new] = new_labels_.try_emplace({strip.track, row.label});
      if (is_new) label->second = AddLabel(layout_.tracks[strip.track], row);
      row.label = label->second;
    }
    writer_.AddRows(strip.track, strip.lane, strip.kind, rows);
  }

  // `first` is the first event of `track` with its label.
  uint32_t AddLabel(const Track& track, const Row& first) {
    const Label label = old_.label(first.label);
    const Process& process = layout_.processes[track.process];
    Role role = role_names_.Of({.logged = logged_,
                                .kind = track.kind,
                                .device = track.device,
                                .process = process.name.empty() ? process.pid : process.name,
                                .track = track.name.empty() ? track.tid : track.name,
                                .category = label.category,
                                .name = label.name});
    // JAX's steps have a name of the user's choice, so only their args tell.
    if (from_xla_ && track.kind == EventKind::kSlice && track.device == Device::kCpu &&
        absl::StrContains(details_.Read(old_, first.ordinal).args, R"("step_num")")) {
      role = Role::kStep;
    }
    if (!logged_) return labels_.Intern({label.name, label.category, role});
    return labels_.Intern({MaskSecrets(label.name), label.category, role});
  }

  void CopyDetails(const DetailEntry& block) {
    if (!logged_) {
      const DetailBlock same = {block.first_ordinal, block.last_ordinal,
                                std::string(old_.CompressedDetails(block))};
      writer_.AddDetails({&same, 1});
    } else if (const auto inflated = old_.Inflate(block)) {
      for (const auto& [ordinal, details] : inflated->entries()) {
        masked_.Add(ordinal, MaskSecrets(details.args), MaskSecrets(details.lines));
      }
      writer_.AddDetails(masked_.Take());
    }
  }

  void CopyFlows() {
    constexpr size_t kFlowsPerTable = 1 << 20;
    std::vector<Flow> flows;
    old_.ForEachFlow(FlowEnd::kFrom, {}, [&](const Flow& flow) {
      flows.push_back({flow.from, flow.to, labels_.Intern(old_.label(flow.label))});
      if (flows.size() == kFlowsPerTable) writer_.AddFlows(std::exchange(flows, {}));
      return true;
    });
    writer_.AddFlows(std::move(flows));
  }

  const Segment& old_;
  const Layout& layout_;
  const bool logged_;
  const bool from_xla_;
  const RoleNames role_names_{};
  SegmentWriter writer_;
  DetailReader details_;
  DetailBlockBuilder masked_;
  LabelTable labels_;
  // By track and old label, because one name can have another role on each track.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> new_labels_;
};

}  // namespace

absl::Status UpgradeSegment(const Segment& old, const SourceInfo& source, const Layout& layout,
                            ByteSink sink) {
  return SegmentUpgrade(old, source, layout, std::move(sink)).Write();
}

}  // namespace tracectl
