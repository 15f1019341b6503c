#include "daemon/formats/flight_recorder/flight_recorder_importer.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/formats/flight_recorder/plain_data.h"
#include "daemon/formats/syntax/args_writer.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kMaxDumpBytes = 64 << 20;
// A pickle can repeat a value any number of times at no cost, so what is copied of it is bounded.
constexpr size_t kMaxTextBytes = 512;
constexpr size_t kMaxFrames = 64;
constexpr size_t kMaxShapeBytes = 256;
constexpr size_t kMaxMembersBytes = 256 << 10;
constexpr size_t kMaxEntries = 100'000;
constexpr size_t kMaxGroups = 4096;

constexpr absl::string_view kRecorderCategory = "flight_recorder";
constexpr absl::string_view kRecorderPid = "flight recorder";

constexpr DiagnosticKind kDamagedDump = {
    "damaged_dump", Severity::kSkipped,
    "the dump is cut or damaged, so it does not tell how far its rank had come"};
constexpr DiagnosticKind kDumpLosses[] = {kDamagedDump};
constexpr DiagnosticKind kRecorderOff = {
    "recorder_off", Severity::kNote,
    "the Flight Recorder was off; set TORCH_FR_BUFFER_SIZE=2000 for the job"};

bool IsPickle(absl::string_view bytes) { return absl::StartsWith(bytes, "\x80"); }

Recognition RecogniseDump(absl::string_view head, absl::string_view /*file_name*/) {
  const auto has = [&](absl::string_view key) { return absl::StrContains(head, key); };
  // Its keys come sorted in JSON, and `version` is written first or after `entries` in a pickle.
  const absl::string_view start = head.substr(0, 64);
  const bool opens_like_one =
      (IsPickle(head) || absl::StartsWith(absl::StripLeadingAsciiWhitespace(start), "{")) &&
      (absl::StrContains(start, "version") || absl::StrContains(start, "entries") ||
       absl::StrContains(start, "nccl_comm_state"));
  const bool is_dump = opens_like_one && (has("collective_seq_id") || has("pg_config"));
  return {is_dump ? Recognition::kTrace : Recognition::kNo};
}

// The number that a file's name ends in, as in "nccl_trace_rank_3.json".
std::optional<int32_t> TrailingRank(absl::string_view name) {
  for (const absl::string_view suffix : {".gz", ".json", ".pkl", ".pickle"}) {
    absl::ConsumeSuffix(&name, suffix);
  }
  int32_t rank = 0;
  if (!absl::SimpleAtoi(name.substr(name.find_last_not_of("0123456789") + 1), &rank)) return {};
  return rank;
}

std::string TextOf(const PlainValue& value) { return ValidUtf8Prefix(value.text, kMaxTextBytes); }

// One collective, send or receive.
struct Entry {
  explicit Entry(const PlainValue& fields)
      : fields(&fields),
        name(TextOf(fields["profiling_name"])),
        point_to_point(fields["is_p2p"].integer != 0),
        sequence(fields[point_to_point ? "p2p_seq_id" : "collective_seq_id"].integer),
        start_ns(fields["time_created_ns"].integer),
        finished(fields["retired"].integer != 0 || fields["state"].text == "completed") {}

  // "all_reduce" of "nccl:all_reduce", and "send" of "nccl:send 3->0".
  absl::string_view operation() const {
    const absl::string_view text = absl::string_view(name).substr(name.find(':') + 1);
    return text.substr(0, text.find(' '));
  }

  // "Float[4,256]" for each input.
  std::string Shape() const {
    std::string shape;
    const PlainValue& sizes = (*fields)["input_sizes"];
    for (size_t i = 0; i < sizes.items.size() && shape.size() < kMaxShapeBytes; ++i) {
      absl::StrAppend(&shape, i > 0 ? " " : "", TextOf((*fields)["input_dtypes"].At(i)), "[");
      for (const PlainValue* size : sizes.items[i]->items) {
        if (shape.size() >= kMaxShapeBytes) break;
        absl::StrAppend(&shape, shape.back() == '[' ? "" : ",", size->integer);
      }
      shape += ']';
    }
    return shape;
  }

  // Outermost first, a line each.
  std::string Stack() const {
    const std::vector<const PlainValue*>& frames = (*fields)["frames"].items;
    std::string stack;
    for (size_t i = std::min(frames.size(), kMaxFrames); i-- > 0;) {
      const PlainValue& frame = *frames[i];
      absl::StrAppend(&stack, TextOf(frame["filename"]), ":", frame["line"].integer, " ",
                      TextOf(frame["name"]), i > 0 ? "\n" : "");
    }
    return stack;
  }

  const PlainValue* fields;
  std::string name;
  bool point_to_point;
  int64_t sequence;
  int64_t start_ns;
  bool finished;
};

// A group's entries, in order. The parts of a coalesced call are never marked as finished, so all
// that came before a finished entry count as finished too.
void MarkFinished(std::vector<Entry>& entries) {
  const auto last = std::find_if(entries.rbegin(), entries.rend(), std::mem_fn(&Entry::finished));
  for (auto entry = last; entry != entries.rend(); ++entry) entry->finished = true;
}

void AddEntry(const Entry& entry, absl::string_view track, uint64_t offset, TraceBuilder& builder) {
  const int64_t end_ns = (*entry.fields)["time_discovered_completed_ns"].integer;
  ArgsWriter args;
  args.Key("seq").Whole(entry.sequence);
  args.Key("shape").String(entry.Shape());
  builder.events().AddSlice({.pid = kRecorderPid,
                             .tid = track,
                             .async = true,
                             .label = {entry.name, kRecorderCategory},
                             .time_ns = entry.start_ns,
                             .args = args.Finish(),
                             .offset = offset},
                            !entry.finished           ? kOpenDuration
                            : end_ns > entry.start_ns ? end_ns - entry.start_ns
                                                      : 0);
}

// The args of `collective_status`, which docs/roles.md describes. `members` is as "[0, 1]".
std::string DescribeProgress(const std::string& group, const std::vector<Entry>& entries,
                             absl::string_view members) {
  int64_t enqueued = 0;
  std::optional<int64_t> first_unfinished;
  const Entry* awaited = nullptr;
  for (const Entry& entry : entries) {
    if (!entry.finished && awaited == nullptr) awaited = &entry;
    if (entry.point_to_point) continue;
    enqueued = entry.sequence;
    if (!entry.finished && !first_unfinished) first_unfinished = entry.sequence;
  }
  ArgsWriter args;
  args.Key("group").String(group);
  args.Key("last_enqueued").Whole(enqueued);
  args.Key("last_completed")
      .Whole(first_unfinished ? std::max<int64_t>(*first_unfinished, 0) - 1 : enqueued);
  if (awaited == nullptr) return std::string(args.Finish());
  args.Key("op").String(awaited->operation());
  args.Key("since_ns").Whole(awaited->start_ns);
  args.Key("members").String(members.size() <= kMaxMembersBytes ? ToValidUtf8(members) : "");
  args.Key("stack").String(awaited->Stack());
  // The ranks of an all-to-all or a scatter give unequal inputs.
  const absl::string_view operation = awaited->operation();
  if (awaited->point_to_point) {
    // As in "send 3->0" and "recv 3<-0", the last number is the peer's place in the group.
    args.Key("peer").Whole(TrailingRank(awaited->name).value_or(-1));
  } else if (!absl::StrContains(operation, "to_all") && !absl::StrContains(operation, "toall") &&
             operation != "scatter") {
    args.Key("shape").String(awaited->Shape());
  }
  return std::string(args.Finish());
}

absl::StatusOr<std::string> ReadWhole(TraceFile& file) {
  constexpr size_t kStepBytes = 256 << 10;
  std::string bytes;
  for (size_t size = 0; size == bytes.size();) {
    if (size >= kMaxDumpBytes) {
      return absl::InvalidArgumentError(
          "the Flight Recorder dump has over 64 MiB; lower TORCH_FR_BUFFER_SIZE");
    }
    bytes.resize(size + kStepBytes);
    ASSIGN_OR_RETURN(const size_t got, file.Read({bytes.data() + size, kStepBytes}));
    size += got;
    if (got < kStepBytes) return bytes.erase(size);
  }
  return bytes;
}

absl::Status ReadDump(absl::string_view bytes, PlainData* data) {
  if (IsPickle(bytes)) return data->ReadPickle(bytes);
  absl::Status status = data->ReadJson(bytes);
  // The entries are flat objects in one list near the start, so a cut one can be closed.
  if (const size_t end = bytes.rfind("},{");
      absl::IsDataLoss(status) && end != absl::string_view::npos) {
    data->ReadJson(absl::StrCat(bytes.substr(0, end), "}]}")).IgnoreError();
  }
  return status;
}

absl::Status ImportDump(TraceFile& file, TraceBuilder& builder) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadWhole(file));
  PlainData data;
  absl::Status read = ReadDump(bytes, &data);
  if (absl::IsInvalidArgument(read)) return read;
  if (!read.ok()) builder.events().diagnostics().Add(kDamagedDump, {bytes.size()});
  const PlainValue& dump = data.root();
  builder.facts().reader = "flight recorder";
  builder.facts().rank = TrailingRank(file.name());

  std::map<std::string, std::vector<Entry>> groups;
  int64_t latest_ns = 0;
  const std::vector<const PlainValue*>& entries = dump["entries"].items;
  for (const PlainValue* fields : entries) {
    if (!(*fields)["retired"].Integer() || (*fields)["time_created_ns"].integer <= 0) continue;
    const Entry& entry = groups[TextOf((*fields)["process_group"].At(0))].emplace_back(*fields);
    latest_ns = std::max(latest_ns, entry.start_ns);
    if (entries.size() > kMaxEntries || groups.size() > kMaxGroups) {
      return absl::InvalidArgumentError(
          "the Flight Recorder dump has over 100,000 entries or 4,096 process groups");
    }
  }
  absl::flat_hash_map<absl::string_view, absl::string_view> members;
  const PlainValue& config = dump["pg_config"];
  for (size_t i = 0; i < config.items.size(); i += 2) {
    members[config.At(i).text] = config.At(i + 1)["ranks"].text;
  }
  uint64_t offset = 0;
  const auto add_status = [&](absl::string_view args) {
    if (!read.ok()) return;
    builder.events().AddInstant({.pid = kRecorderPid,
                                 .tid = "dump",
                                 .label = {"progress", kRecorderCategory, Role::kCollectiveStatus},
                                 .time_ns = latest_ns,
                                 .args = args,
                                 .offset = offset++});
  };
  for (auto& [group, own] : groups) {
    MarkFinished(own);
    const std::string track =
        absl::StrCat("group ", group, " ", TextOf((*own.front().fields)["process_group"].At(1)));
    for (const Entry& entry : own) AddEntry(entry, track, offset++, builder);
    add_status(DescribeProgress(group, own, members[group]));
    RETURN_IF_ERROR(builder.status());
  }
  // A dump of only unfinished work is empty if the rank had none, which is evidence too.
  if (groups.empty() && !dump["pg_status"].items.empty()) {
    add_status(DescribeProgress("", {}, ""));
  } else if (groups.empty() && read.ok()) {
    builder.events().diagnostics().Add(kRecorderOff, {0});
  }
  return absl::OkStatus();
}

}  // namespace

const TraceImporter kFlightRecorderImporter = {.recognise = RecogniseDump,
                                               .import = ImportDump,
                                               .losses = kDumpLosses,
                                               .ranks_may_agree = true};

}  // namespace tracectl
