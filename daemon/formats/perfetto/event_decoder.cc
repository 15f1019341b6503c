#include "daemon/formats/perfetto/event_decoder.h"

#include <simdjson.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "daemon/formats/perfetto/schema.h"
#include "daemon/formats/protobuf/message_limits.h"
#include "daemon/formats/trace/profilers.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/text/utf8.h"

namespace tracectl::perfetto {
namespace {

// Keeps the ids of a GPU's events apart from those of flows.
constexpr uint64_t kFirstLaunchKey = 0x9E3779B97F4A7C15;

// `text` itself if it is valid UTF-8, and else a repaired copy in `storage`.
absl::string_view Valid(absl::string_view text, std::string& storage) {
  if (simdjson::validate_utf8(text.data(), text.size())) return text;
  return storage = ToValidUtf8(text);
}

}  // namespace

size_t EventDecoder::Add(const PlacedEvent& placed) {
  ImportedEvent event = {.pid = placed.place->pid,
                         .tid = placed.place->tid,
                         .time_ns = placed.time_ns,
                         .offset = placed.offset};
  if (placed.kind == PlacedEvent::kSample) {
    event.label.name = placed.place->tid;
    if (std::isfinite(placed.value)) {
      events_.AddSample(event, placed.value);
    } else {
      events_.diagnostics().Add(trace_diagnostics::kCounterNotNumber, {event.offset});
    }
    return event.label.name.size();
  }

  placed_ = &placed;
  args_.Start();
  categories_.clear();
  flow_points_.clear();
  if (placed.kind == PlacedEvent::kGpuWork) {
    ReadGpuWork(placed.message, event.label);
  } else {
    ReadTrackEvent(placed.message, event.label);
  }
  if (args_.cut()) events_.diagnostics().Add(wire::kArgsTooLarge, {event.offset});
  event.args = args_.Finish();
  const size_t text_bytes = event.label.name.size() + categories_.size() + event.args.size();

  if (placed.kind == PlacedEvent::kEnd) {
    event.label = {};  // It closes the innermost slice, whatever it is called.
    events_.AddEnd(event, placed.track_uuid);
  } else if (placed.kind == PlacedEvent::kBegin) {
    events_.AddBegin(event, placed.track_uuid);
  } else if (placed.kind == PlacedEvent::kInstant) {
    events_.AddInstant(event);
  } else {
    events_.AddSlice(event, placed.dur_ns);
  }
  for (const FlowPoint& point : flow_points_) {
    event.label = {point.name, point.name};
    events_.AddFlowPoint(event, point.id, point.part, FlowSlice::kEnclosing);
  }
  return text_bytes;
}

absl::string_view EventDecoder::Interned(uint32_t table, uint64_t iid) {
  if (placed_->names != nullptr) {
    if (const auto name = placed_->names->Find(table, iid)) return *name;
  }
  events_.diagnostics().Add(wire::kUnknownName, {placed_->offset});
  return "";
}

void EventDecoder::ReadTrackEvent(absl::string_view message, Label& label) {
  const auto link = [&](uint64_t id) { flow_points_.push_back({"flow", id, FlowPart::kLink}); };
  const auto end = [&](uint64_t id) { flow_points_.push_back({"flow", id, FlowPart::kEnd}); };
  const auto launch = [&](uint64_t id) {
    flow_points_.push_back({"launch", kFirstLaunchKey + id, FlowPart::kStart});
  };
  for (const wire::Field& field : wire::Fields(message)) {
    switch (field.id) {
      case TrackEvent::kName:
        label.name = Valid(field.bytes, name_);
        break;
      case TrackEvent::kNameIid:
        label.name = Interned(InternedData::kEventNames, field.value);
        break;
      case TrackEvent::kCategory:
        AddCategory(field.bytes);
        break;
      case TrackEvent::kCategoryIid:
        field.ForEachVarint(
            [&](uint64_t iid) { AddCategory(Interned(InternedData::kCategories, iid)); });
        break;
      case TrackEvent::kAnnotation:
        WriteAnnotation(field.bytes, /*named=*/true, /*depth=*/0);
        break;
      case TrackEvent::kFlow:
        field.ForEachFixed64(link);
        break;
      case TrackEvent::kTerminatingFlow:
        field.ForEachFixed64(end);
        break;
      case TrackEvent::kOldFlow:
        field.ForEachVarint(link);
        break;
      case TrackEvent::kOldTerminatingFlow:
        field.ForEachVarint(end);
        break;
      case TrackEvent::kGpuCorrelation:
        for (const wire::Field& ids : wire::Fields(field.bytes)) {
          if (ids.id == GpuCorrelation::kSubmission) ids.ForEachVarint(launch);
        }
        break;
      default:
        break;
    }
  }
  if (!categories_.empty()) label.category = KinetoCategory(Valid(categories_, categories_));
}

void EventDecoder::AddCategory(absl::string_view category) {
  if (categories_.size() >= ArgsWriter::kMaxBytes) return;
  if (!categories_.empty()) categories_.push_back(',');
  categories_.append(category.data(), category.size());
}

void EventDecoder::WriteAnnotation(absl::string_view annotation, bool named, int depth) {
  if (!args_.HasRoom(depth)) return;
  absl::string_view name;
  wire::Field value;
  for (const wire::Field& field : wire::Fields(annotation)) {
    if (field.id == DebugAnnotation::kName) {
      name = field.bytes;
    } else if (field.id == DebugAnnotation::kNameIid) {
      name = Interned(InternedData::kAnnotationNames, field.value);
    } else {
      value = field;
    }
  }
  if (named) args_.Key(name);
  switch (value.id) {
    case DebugAnnotation::kBool:
      return args_.Json(value.value != 0 ? "true" : "false");
    case DebugAnnotation::kUint:
      return args_.Whole(value.value);
    case DebugAnnotation::kInt:
      return args_.Whole(value.integer());
    case DebugAnnotation::kDouble:
      return args_.Real(value.real());
    case DebugAnnotation::kPointer:
      return args_.String(absl::StrCat("0x", absl::Hex(value.value)));
    case DebugAnnotation::kString:
      return args_.String(value.bytes);
    case DebugAnnotation::kStringIid:
      return args_.String(Interned(InternedData::kAnnotationStrings, value.value));
    case DebugAnnotation::kJson:
      return WriteJson(value.bytes);
    case DebugAnnotation::kMember:
    case DebugAnnotation::kElement:
      return WriteAnnotations(annotation, value.id, depth + 1);
    default:
      return args_.Json("null");
  }
}

void EventDecoder::WriteAnnotations(absl::string_view parent, uint32_t field_id, int depth) {
  const bool named = field_id == DebugAnnotation::kMember;
  args_.Open(named ? '{' : '[');
  for (const wire::Field& field : wire::Fields(parent)) {
    if (field.id == field_id) WriteAnnotation(field.bytes, named, depth);
  }
  args_.Close(named ? '}' : ']');
}

// Text that is no JSON would spoil the other args.
void EventDecoder::WriteJson(absl::string_view text) {
  thread_local simdjson::dom::parser parser(ArgsWriter::kMaxBytes);
  if (!text.empty() && parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS) {
    args_.Json(text);
  } else {
    args_.String(text);
  }
}

void EventDecoder::ReadGpuWork(absl::string_view message, Label& label) {
  absl::string_view stage;
  std::optional<absl::string_view> kernel;
  for (const wire::Field& field : wire::Fields(message)) {
    switch (field.id) {
      case RenderStageEvent::kName:
        label.name = Valid(field.bytes, name_);
        break;
      case RenderStageEvent::kNameIid:
        label.name = Interned(InternedData::kEventNames, field.value);
        break;
      case RenderStageEvent::kStageIid:
        stage = Interned(InternedData::kGpuSpecifications, field.value);
        break;
      case RenderStageEvent::kKernelIid:
        kernel = Interned(InternedData::kKernels, field.value);
        break;
      case RenderStageEvent::kEventId:
        if (field.value == 0) break;
        flow_points_.push_back({"launch", kFirstLaunchKey + field.value, FlowPart::kEnd});
        break;
      case RenderStageEvent::kExtraData:
        if (!args_.HasRoom()) break;
        args_.Key(wire::Find(field.bytes, ExtraData::kName).bytes);
        args_.String(wire::Find(field.bytes, ExtraData::kValue).bytes);
        break;
      case RenderStageEvent::kLaunch:
        WriteLaunch(field.bytes);
        break;
      default:
        break;
    }
  }
  if (label.name.empty()) label.name = kernel.value_or(stage);
  label.category = kernel ? "kernel" : KinetoCategory(stage);
}

void EventDecoder::WriteLaunch(absl::string_view launch) {
  for (const wire::Field& field : wire::Fields(launch)) {
    if (!args_.HasRoom()) return;
    if (field.id == KernelLaunch::kArg) WriteKernelArg(field.bytes);
    if (field.id != KernelLaunch::kGrid && field.id != KernelLaunch::kBlock) continue;
    args_.Key(field.id == KernelLaunch::kGrid ? "grid" : "block");
    args_.Open('[');
    for (const uint32_t axis : {1, 2, 3}) args_.Whole(wire::Find(field.bytes, axis).value);
    args_.Close(']');
  }
}

void EventDecoder::WriteKernelArg(absl::string_view arg) {
  absl::string_view name;
  wire::Field value;
  for (const wire::Field& field : wire::Fields(arg)) {
    if (field.id == KernelArg::kName) name = field.bytes;
    if (field.id == KernelArg::kNameIid)
      name = Interned(InternedData::kKernelArgNames, field.value);
    if (field.id >= KernelArg::kInt && field.id <= KernelArg::kString) value = field;
  }
  if (value.id == 0) return;
  args_.Key(name);
  if (value.id == KernelArg::kInt) args_.Whole(value.integer());
  if (value.id == KernelArg::kUint) args_.Whole(value.value);
  if (value.id == KernelArg::kDouble) args_.Real(value.real());
  if (value.id == KernelArg::kString) args_.String(value.bytes);
}

}  // namespace tracectl::perfetto
