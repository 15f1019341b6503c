#include "daemon/formats/chrome_trace_writer.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "util/text/json_text.h"
#include "util/version.h"

namespace tracectl {
namespace {

// Nothing if `text` is empty. `key` has a comma before it and a colon after it.
void AppendTextMember(absl::string_view key, absl::string_view text, std::string* out) {
  if (!text.empty()) AppendJsonString(text, &out->append(key.data(), key.size()));
}

void AppendEventHead(absl::string_view phase, ChromeTraceWriter::Thread thread, Label label,
                     std::string* out) {
  out->append("\n{\"ph\":\"").append(phase.data(), phase.size()).append(R"(","name":)");
  AppendJsonString(label.name, out);
  AppendTextMember(R"(,"cat":)", label.category, out);
  if (label.role != Role::kNone) {
    const absl::string_view role = RoleName(label.role);
    out->append(R"(,"role":")").append(role.data(), role.size()).push_back('"');
  }
  AppendJsonInteger(thread.pid, &out->append(R"(,"pid":)"));
  AppendJsonInteger(thread.tid, &out->append(R"(,"tid":)"));
}

}  // namespace

ChromeTraceWriter::ChromeTraceWriter(int64_t base_ns) : base_ns_(base_ns) {
  // Watches know tracectl's own output by the first key.
  absl::StrAppend(&text_, R"({"tracectl":{"version":")", kVersion, R"("},"displayTimeUnit":"ns",)");
  if (base_ns != 0) absl::StrAppend(&text_, R"("baseTimeNanoseconds":)", base_ns, ",");
  text_ += R"("traceEvents":[)";
}

void ChromeTraceWriter::NameProcess(int64_t pid, const Process& process) {
  std::string members = R"("name":)";
  AppendJsonString(process.name, &members);
  if (process.pid != absl::StrCat(pid)) AppendTextMember(R"(,"pid":)", process.pid, &members);
  if (process.rank) absl::StrAppend(&members, R"(,"rank":)", *process.rank);
  if (process.local_rank) absl::StrAppend(&members, R"(,"local_rank":)", *process.local_rank);
  AppendTextMember(R"(,"host":)", process.host, &members);
  AppendTextMember(R"(,"origin":)", process.origin, &members);
  if (process.logged) members += R"(,"logged":true)";
  AddMetadata("process_name", {pid, 0}, members);
  AddMetadata("process_sort_index", {pid, 0}, absl::StrCat(R"("sort_index":)", process.sort_index));
}

void ChromeTraceWriter::NameThread(Thread thread, const Track& track) {
  std::string members = R"("name":)";
  AppendJsonString(track.name, &members);
  if (track.tid != absl::StrCat(thread.tid)) AppendTextMember(R"(,"tid":)", track.tid, &members);
  members += track.device == Device::kGpu ? R"(,"device":"gpu")" : R"(,"device":"cpu")";
  AddMetadata("thread_name", thread, members);
  AddMetadata("thread_sort_index", thread, absl::StrCat(R"("sort_index":)", track.sort_index));
}

void ChromeTraceWriter::AddMetadata(absl::string_view name, Thread thread,
                                    absl::string_view members) {
  Begin("M", thread, {name});
  End(absl::StrCat("{", members, "}"));
}

void ChromeTraceWriter::Add(Thread thread, const Event& event) {
  if (event.kind == EventKind::kCounter) {
    BeginEvent("C", {thread.pid, 0}, event);
    // A series with no key of its own takes the event's name.
    AppendJsonNumber(event.value, &text_.append(R"(,"args":{"":)"));
    text_ += "}}";
    return;
  }
  if (event.kind == EventKind::kInstant) {
    BeginEvent("i", thread, event);
    text_ += R"(,"s":"t")";
  } else if (event.dur_ns == kOpenDuration) {
    BeginEvent("B", thread, event);
  } else {
    BeginEvent("X", thread, event);
    AddMicroseconds(R"(,"dur":)", event.dur_ns);
  }
  End(event.args);
}

std::string ChromeTraceWriter::SliceHead(Thread thread, Label label) {
  std::string head;
  AppendEventHead("X", thread, label, &head);
  return head;
}

void ChromeTraceWriter::AddSlice(absl::string_view head, int64_t start_ns, int64_t dur_ns,
                                 absl::string_view args) {
  if (!std::exchange(first_, false)) text_ += ',';
  text_.append(head.data(), head.size());
  AddTime(start_ns);
  AddMicroseconds(R"(,"dur":)", dur_ns);
  End(args);
}

void ChromeTraceWriter::AddAsyncSlice(Thread thread, const Event& slice, uint64_t id) {
  BeginEvent("b", thread, slice);
  AddId(id);
  End(slice.args);
  if (slice.dur_ns == kOpenDuration) return;
  Begin("e", thread, {slice.name, slice.category});
  AddTime(SaturatingAdd(slice.start_ns, slice.dur_ns));
  AddId(id);
  End("");
}

void ChromeTraceWriter::AddFlowPoint(Thread thread, Label label, uint64_t id, int64_t time_ns,
                                     bool is_start) {
  Begin(is_start ? "s" : "f", thread, label);
  AddTime(time_ns);
  AddId(id);
  text_ += is_start ? "}" : R"(,"bp":"e"})";
}

void ChromeTraceWriter::Finish() { text_ += "\n]}\n"; }

void ChromeTraceWriter::Begin(absl::string_view phase, Thread thread, Label label) {
  if (!std::exchange(first_, false)) text_ += ',';
  AppendEventHead(phase, thread, label, &text_);
}

void ChromeTraceWriter::BeginEvent(absl::string_view phase, Thread thread, const Event& event) {
  Begin(phase, thread, {event.name, event.category, event.role});
  AppendTextMember(R"(,"lines":)", event.lines, &text_);
  AddTime(event.start_ns);
}

void ChromeTraceWriter::AddTime(int64_t time_ns) {
  AddMicroseconds(R"(,"ts":)", static_cast<__int128>(time_ns) - base_ns_);
}

void ChromeTraceWriter::AddMicroseconds(absl::string_view key, __int128 nanoseconds) {
  text_.append(key.data(), key.size());
  if (nanoseconds < 0) text_ += '-';
  const auto magnitude = static_cast<uint64_t>(nanoseconds < 0 ? -nanoseconds : nanoseconds);
  AppendJsonInteger(static_cast<int64_t>(magnitude / 1000), &text_);
  if (const uint64_t fraction = magnitude % 1000; fraction != 0) {
    const auto digit = [](uint64_t value) { return static_cast<char>('0' + value % 10); };
    text_.append({'.', digit(fraction / 100), digit(fraction / 10), digit(fraction)});
  }
}

void ChromeTraceWriter::AddId(uint64_t id) {
  AppendJsonInteger(static_cast<int64_t>(id), &text_.append(R"(,"id":)"));
}

void ChromeTraceWriter::End(absl::string_view args) {
  if (args.size() > 2) text_.append(R"(,"args":)").append(args.data(), args.size());
  text_ += '}';
}

}  // namespace tracectl
