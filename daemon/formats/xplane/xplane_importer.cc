#include "daemon/formats/xplane/xplane_importer.h"

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/protobuf/message_limits.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/formats/xplane/plane.h"
#include "daemon/formats/xplane/schema.h"
#include "daemon/formats/xplane/space_reader.h"
#include "util/parallel.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl::xplane {
namespace {

constexpr absl::string_view kEnvironmentPlane = "Task Environment";
constexpr size_t kMaxNameBytes = 1024;  // Of a plane, a line, a host or a warning.
// The schema has lines start at a time since the epoch, but profilers make it relative.
constexpr int64_t kEarliestEpochNs = 1'000'000'000'000'000'000;

constexpr DiagnosticKind kLosses[] = {wire::kDamagedMessage, wire::kMessageTooLarge};

std::string NameIn(absl::string_view bytes) { return ValidUtf8Prefix(bytes, kMaxNameBytes); }

// HOST of HOST.xplane.pb.
std::optional<absl::string_view> StemOf(absl::string_view file_name) {
  absl::ConsumeSuffix(&file_name, ".gz");
  if (!absl::ConsumeSuffix(&file_name, ".xplane.pb")) return std::nullopt;
  return file_name;
}

// JAX makes the second from the first, if it is asked for a trace for Perfetto.
std::vector<std::string> JsonBeside(absl::string_view file_name) {
  const std::optional<absl::string_view> stem = StemOf(file_name);
  if (!stem) return {};
  return {absl::StrCat(*stem, ".trace.json"), "perfetto_trace.json"};
}

// A profile taken from afar has "HOST:PORT".
std::string WithoutPort(std::string host) {
  const size_t colon = host.rfind(':');
  const bool bare_ipv6 = colon != host.find(':') && host[colon - 1] != ']';
  if (colon != std::string::npos && !bare_ipv6) host.resize(colon);
  return host;
}

Recognition RecogniseXplane(absl::string_view head, absl::string_view file_name) {
  if (!absl::StartsWith(head, "\n")) return {};
  if (StemOf(file_name)) return {Recognition::kTrace};
  const std::optional<wire::FieldHead> plane = wire::HeadOf(head);
  if (!plane) return {};
  absl::string_view body = head.substr(plane->size, plane->body_size);
  std::optional<wire::FieldHead> field = wire::HeadOf(body);
  if (field && field->id == XPlane::kId && !field->has_bytes) {
    body.remove_prefix(field->size);
    field = wire::HeadOf(body);
  }
  if (!field || field->id != XPlane::kName) return {};
  const absl::string_view name = body.substr(field->size, field->body_size);
  const bool known = absl::StartsWith(name, "/host:") || absl::StartsWith(name, "/device:") ||
                     name == kEnvironmentPlane;
  return {known ? Recognition::kTrace : Recognition::kNo};
}

// A plane's tables follow its events, and the profile's start follows all planes. So it walks the
// file for those first, over the lines, and then decodes stretches of each line on all cores.
class XplaneImport {
 public:
  XplaneImport(TraceFile& file, TraceBuilder& builder)
      : reader_(file), builder_(builder), file_name_(file.name()) {}

  absl::Status Run() {
    builder_.facts().reader = "xplane";
    RETURN_IF_ERROR(reader_.ForEachField(
        SpaceReader::kWholeFile, [&](uint32_t id, Stretch body) { return Survey(id, body); }));
    for (const Outline& outline : planes_) RETURN_IF_ERROR(ImportPlane(outline));
    if (events_ == 0) return WhyEmpty();

    if (hosts_ == 0) builder_.facts().host = NameIn(StemOf(file_name_).value_or(""));
    if (hosts_ > 1) builder_.facts().host.clear();
    builder_.events().diagnostics().Merge(reader_.diagnostics());
    return absl::OkStatus();
  }

 private:
  struct Outline {
    std::string name;
    Stretch fields;
    std::vector<Stretch> lines;
  };

  // A stretch of one line on its way.
  struct Slot {
    Line line;
    std::string shown_name;
    uint64_t offset = 0;
    std::string fields;
    ArgsWriter args;
    std::unique_ptr<TraceBatch> events;
  };

  absl::Status Survey(uint32_t id, Stretch body) {
    if (id == XSpace::kPlane) return SurveyPlane(body);
    return reader_.Decode(body, [&](absl::string_view text) {
      if (id == XSpace::kHostname) {
        std::string host = WithoutPort(NameIn(text));
        if (hosts_ == 0 || host != builder_.facts().host) ++hosts_;
        builder_.facts().host = std::move(host);
      } else if (id == XSpace::kError || id == XSpace::kWarning) {
        const std::string meaning = absl::StrCat("the profiler says: ", NameIn(text));
        reader_.diagnostics().Add({"profiler_warning", Severity::kNote, meaning}, {body.begin});
      }
    });
  }

  absl::Status SurveyPlane(Stretch fields) {
    Outline outline = {.fields = fields};
    RETURN_IF_ERROR(reader_.ForEachField(fields, [&](uint32_t id, Stretch body) {
      if (id == XPlane::kName) {
        return reader_.Decode(body, [&](absl::string_view name) { outline.name = NameIn(name); });
      }
      if (id == XPlane::kLine && body.size() > 0) outline.lines.push_back(body);
      return wire::CheckTableBytes(outline_bytes_ + outline.lines.size() * sizeof(Stretch));
    }));
    if (outline.name == kEnvironmentPlane) RETURN_IF_ERROR(ReadStartTime(outline));
    if (outline.lines.empty()) return absl::OkStatus();
    outline_bytes_ += sizeof outline + outline.name.size() + outline.lines.size() * sizeof(Stretch);
    planes_.push_back(std::move(outline));
    return absl::OkStatus();
  }

  absl::Status DecodeEach(const Outline& outline, uint32_t wanted, const Plane& plane,
                          absl::FunctionRef<void(absl::string_view)> decode) {
    return reader_.ForEachField(outline.fields, [&](uint32_t id, Stretch body) {
      if (id == wanted) RETURN_IF_ERROR(reader_.Decode(body, decode));
      return wire::CheckTableBytes(plane.table_bytes());
    });
  }

  absl::Status ReadTables(const Outline& outline, Plane& plane) {
    RETURN_IF_ERROR(DecodeEach(outline, XPlane::kStatMetadata, plane,
                               [&](absl::string_view entry) { plane.AddStatMetadata(entry); }));
    RETURN_IF_ERROR(DecodeEach(outline, XPlane::kEventMetadata, plane,
                               [&](absl::string_view entry) { plane.AddEventMetadata(entry); }));
    return wire::CheckExpansion(outline.fields.end, text_bytes_ += plane.table_bytes());
  }

  absl::Status ReadStartTime(const Outline& outline) {
    Plane plane(outline.name);
    RETURN_IF_ERROR(ReadTables(outline, plane));
    return DecodeEach(outline, XPlane::kStat, plane, [&](absl::string_view stat) {
      const std::optional<int64_t> start_ns = plane.StartTimeIn(stat);
      if (start_ns > 0) builder_.facts().base_ns = *start_ns;
    });
  }

  absl::Status ImportPlane(const Outline& outline) {
    Plane plane(outline.name);
    RETURN_IF_ERROR(ReadTables(outline, plane));
    builder_.events().DescribeProcess(plane.name(), plane.Describe());

    auto next_line = outline.lines.begin();
    Stretch unread;
    Line line;
    const auto cut = [&](size_t i) -> absl::StatusOr<PipelineItem> {
      if (unread.size() == 0) {
        unread = *next_line++;
        line = {};
      }
      RETURN_IF_ERROR(Cut(unread, line, slots_[i]));
      return PipelineItem{slots_[i].fields.size(),
                          unread.size() == 0 && next_line == outline.lines.end()};
    };
    const auto decode = [&](size_t i) { return Decode(plane, outline.fields.end, slots_[i]); };
    const auto append = [&](size_t i) { return builder_.Append(*slots_[i].events); };
    const auto spill = [&](size_t) { return builder_.Spill(); };
    return RunPipeline(cut, {{PipelineStage::kAnyOrder, decode},
                             {PipelineStage::kInOrder, append},
                             {PipelineStage::kAnyOrder, spill}});
  }

  // Protocol Buffers write fields in the order of their numbers, so `line` is known by the first
  // event.
  absl::Status Cut(Stretch& unread, Line& line, Slot& slot) {
    if (slot.events == nullptr) slot.events = builder_.NewBatch();
    slot.offset = unread.begin;
    slot.shown_name.clear();
    const auto visit = [&](uint32_t id, absl::string_view bytes) {
      if (id == XLine::kEvent) return void(++events_);
      wire::Field field;
      wire::Decodes([&] { field = wire::Find(bytes, id); });
      if (id == XLine::kId) line.id = field.integer();
      if (id == XLine::kName) slot.shown_name = line.name = NameIn(field.bytes);
      if (id == XLine::kDisplayName) slot.shown_name = NameIn(field.bytes);
      if (id == XLine::kTimestampNs) {
        line.start_ns = field.integer();
        if (line.start_ns >= kEarliestEpochNs) line.start_ns -= builder_.facts().base_ns;
      }
    };
    ASSIGN_OR_RETURN(const absl::string_view fields,
                     reader_.TakeFields(unread, builder_.batch_bytes(), visit));
    slot.fields.assign(fields.data(), fields.size());
    slot.line = line;
    return absl::OkStatus();
  }

  absl::Status Decode(const Plane& plane, uint64_t plane_end, Slot& slot) {
    TraceEvents& events = *slot.events;
    slot.events->Start();
    // A TPU's transfers are under way side by side.
    const bool async = absl::StartsWith(slot.line.name, "Async ");
    const std::string tid = async ? slot.line.name : absl::StrCat(slot.line.id);
    if (!slot.shown_name.empty())
      events.DescribeThread(plane.name(), tid, {.name = slot.shown_name});

    ImportedEvent event = {.pid = plane.name(), .tid = tid, .async = async};
    uint64_t text_bytes = 0;
    for (absl::string_view rest = slot.fields; !rest.empty();) {
      const wire::FieldHead head = *wire::HeadOf(rest);  // Cut() has seen them all.
      const absl::string_view message = rest.substr(head.size, head.body_size);
      event.offset = slot.offset + (rest.data() - slot.fields.data());
      rest.remove_prefix(head.total_size());
      if (head.id != XLine::kEvent) continue;
      if (!wire::Decodes([&] {
            text_bytes += plane.AddEvent(message, slot.line, event, slot.args, events);
          })) {
        events.diagnostics().Add(wire::kDamagedMessage, {event.offset});
        RETURN_IF_ERROR(wire::CheckDamage(++damaged_events_));
      }
      if (text_bytes > ArgsWriter::kMaxBytes || rest.empty()) {
        RETURN_IF_ERROR(
            wire::CheckExpansion(plane_end, text_bytes_ += std::exchange(text_bytes, 0)));
      }
    }
    slot.events->Finish();
    return absl::OkStatus();
  }

  absl::Status WhyEmpty() {
    if (reader_.diagnostics().Count(trace_diagnostics::kCutShort) > 0) {
      return absl::InvalidArgumentError(
          "the profile ends before the names of its first events; it is still being written, or "
          "its writer was killed");
    }
    const std::vector<Diagnostic>& notes = reader_.diagnostics().all();
    return absl::InvalidArgumentError(absl::StrCat(
        "the profile has no events; ",
        notes.empty() ? "see whether any work ran while it was recorded" : notes[0].meaning));
  }

  SpaceReader reader_;
  TraceBuilder& builder_;
  const absl::string_view file_name_;
  std::vector<Outline> planes_;  // Those that have lines.
  uint64_t outline_bytes_ = 0;
  int hosts_ = 0;
  uint64_t events_ = 0;
  std::array<Slot, kPipelineSlots> slots_;
  std::atomic<uint64_t> text_bytes_ = 0;
  std::atomic<uint64_t> damaged_events_ = 0;
};

}  // namespace
}  // namespace tracectl::xplane

const tracectl::TraceImporter tracectl::kXplaneImporter = {
    .recognise = xplane::RecogniseXplane,
    .import = [](TraceFile& file,
                 TraceBuilder& to) { return xplane::XplaneImport(file, to).Run(); },
    .losses = xplane::kLosses,
    .abridgements = xplane::JsonBeside};
