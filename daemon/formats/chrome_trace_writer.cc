#include "daemon/formats/chrome_trace_writer.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "util/text/json_text.h"
#include "util/version.h"

namespace tracectl {
namespace {

void AppendEventHead(absl::string_view phase, ChromeTraceWriter::Thread thread, Label label,
                     std::string* out) {
  out->append("\n{\"ph\":\"").append(phase.data(), phase.size()).append(R"(","name":)");
  AppendJsonString(label.name, out);
  if (!label.category.empty()) AppendJsonString(label.category, &out->append(R"(,"cat":)"));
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
  std::string args = R"({"name":)";
  AppendJsonString(process.name, &args);
  if (process.rank) absl::StrAppend(&args, R"(,"rank":)", *process.rank);
  if (!process.host.empty()) AppendJsonString(process.host, &args.append(R"(,"host":)"));
  Begin("M", {pid, 0}, {"process_name"});
  End(args + "}");
  AddSortIndex("process_sort_index", {pid, 0}, process.sort_index);
}

void ChromeTraceWriter::NameThread(Thread thread, const Track& track) {
  std::string args = R"({"name":)";
  AppendJsonString(track.name, &args);
  args += track.device == Device::kGpu ? R"(,"device":"gpu"})" : R"(,"device":"cpu"})";
  Begin("M", thread, {"thread_name"});
  End(args);
  AddSortIndex("thread_sort_index", thread, track.sort_index);
}

void ChromeTraceWriter::AddSortIndex(absl::string_view name, Thread thread, int64_t sort_index) {
  Begin("M", thread, {name});
  End(absl::StrCat(R"({"sort_index":)", sort_index, "}"));
}

void ChromeTraceWriter::AddSlice(Thread thread, Label label, int64_t start_ns, int64_t dur_ns,
                                 absl::string_view args) {
  Begin(dur_ns == kOpenDuration ? "B" : "X", thread, label);
  AddTime(start_ns);
  if (dur_ns != kOpenDuration) AddMicroseconds(R"(,"dur":)", dur_ns);
  End(args);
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

void ChromeTraceWriter::AddAsyncSlice(Thread thread, Label label, uint64_t id, int64_t start_ns,
                                      int64_t dur_ns, absl::string_view args) {
  Begin("b", thread, label);
  AddTime(start_ns);
  AddId(id);
  End(args);
  if (dur_ns == kOpenDuration) return;
  Begin("e", thread, label);
  AddTime(SaturatingAdd(start_ns, dur_ns));
  AddId(id);
  End("");
}

void ChromeTraceWriter::AddInstant(Thread thread, Label label, int64_t time_ns,
                                   absl::string_view args) {
  Begin("i", thread, label);
  AddTime(time_ns);
  text_ += R"(,"s":"t")";
  End(args);
}

void ChromeTraceWriter::AddCounter(int64_t pid, Label label, int64_t time_ns, double value) {
  Begin("C", {pid, 0}, label);
  AddTime(time_ns);
  // A series with no key of its own takes the event's name.
  text_ += R"(,"args":{"":)";
  AppendJsonNumber(value, &text_);
  text_ += "}}";
}

void ChromeTraceWriter::AddFlowStart(Thread thread, Label label, uint64_t id, int64_t time_ns) {
  Begin("s", thread, label);
  AddTime(time_ns);
  AddId(id);
  End("");
}

void ChromeTraceWriter::AddFlowFinish(Thread thread, Label label, uint64_t id, int64_t time_ns) {
  Begin("f", thread, label);
  AddTime(time_ns);
  AddId(id);
  text_ += R"(,"bp":"e"})";
}

void ChromeTraceWriter::Finish() { text_ += "\n]}\n"; }

void ChromeTraceWriter::Begin(absl::string_view phase, Thread thread, Label label) {
  if (!std::exchange(first_, false)) text_ += ',';
  AppendEventHead(phase, thread, label, &text_);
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
