#include "daemon/query/describe.h"

#include "absl/strings/str_cat.h"
#include "daemon/query/keys.h"

namespace tracectl {
namespace {

std::string NameOrId(const std::string& name, absl::string_view noun, const std::string& id) {
  if (!name.empty()) return name;
  if (id.empty()) return "unnamed";
  // An id that is text, such as "stream 7", is a name already.
  const bool is_number = id.find_first_not_of("-0123456789") == std::string::npos;
  return is_number ? absl::StrCat(noun, id) : id;
}

}  // namespace

v1::EventKind ToProto(EventKind kind) {
  if (kind == EventKind::kSlice) return v1::EVENT_KIND_SLICE;
  return kind == EventKind::kInstant ? v1::EVENT_KIND_INSTANT : v1::EVENT_KIND_COUNTER;
}

v1::Device ToProto(Device device) {
  return device == Device::kGpu ? v1::DEVICE_GPU : v1::DEVICE_CPU;
}

std::string DisplayName(const Track& track) { return NameOrId(track.name, "thread ", track.tid); }

std::string DisplayName(const Process& process) {
  return NameOrId(process.name, "process ", process.pid);
}

bool IsGrowing(const SourceInfo& source) {
  return source.format == SourceFormat::kLog &&
         (source.state == SourceState::kLive || source.state == SourceState::kLoading);
}

void DescribeLabel(Label label, v1::Label* out) {
  out->set_name(label.name.data(), label.name.size());
  out->set_category(label.category.data(), label.category.size());
  if (label.role != Role::kNone) out->set_role(std::string(RoleName(label.role)));
}

void DescribeTrack(const Source& source, uint32_t index, v1::Track* out) {
  const SourceInfo& info = source.info;
  const Track& track = source.layout->tracks[index];
  const Process& process = source.layout->processes[track.process];
  out->set_key(TrackKey(info.id, index));
  out->set_name(DisplayName(track));
  out->set_kind(ToProto(track.kind));
  out->set_device(ToProto(track.device));
  out->set_async(track.async);
  out->set_run(info.run);
  out->set_host(process.host);
  if (process.rank) out->set_rank(*process.rank);
  if (process.local_rank) out->set_local_rank(*process.local_rank);
  out->set_process_key(ProcessKey(info.id, track.process));
  // Most logs have one writer, which people know by the file's name.
  const bool is_whole_log = info.format == SourceFormat::kLog && process.name.empty() &&
                            (process.pid.empty() || process.pid == "0");
  out->set_process(is_whole_log ? info.path.substr(info.path.rfind('/') + 1)
                                : DisplayName(process));
  out->set_pid(process.pid);
  out->set_tid(track.tid);
  out->set_source_key(SourceKey(info.id));
  out->set_source(info.path);
  out->set_origin(process.origin);
  out->set_from_log(process.logged);
  out->set_live(IsGrowing(info));
  if (!info.extent.empty()) out->set_source_end_ns(info.extent.last_ns);
}

}  // namespace tracectl
