#include "daemon/ingest/readers/tensorboard/tensorboard_reader.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "daemon/ingest/readers/tensorboard/tensorboard.pb.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// A record is its length and that length's checksum, then its bytes and theirs.
constexpr size_t kRecordHeadBytes = 12;
constexpr size_t kChecksumBytes = 4;
constexpr uint64_t kMaxScalarRecordBytes = 4 << 20;
constexpr size_t kMaxSeries = 65'536;
constexpr size_t kMaxTagBytes = 1024;

constexpr uint32_t kInstantTrack = 0;
constexpr uint32_t kStepTrack = 1;
constexpr uint32_t kFirstSeriesTrack = 2;
constexpr absl::string_view kTensorBoard = "tensorboard";

enum Oddity : uint32_t { kDamagedRecord, kCutRecord, kTooManySeries, kLargeRecord, kOddityCount };
constexpr DiagnosticKind kOddities[kOddityCount] = {
    {"damaged_record", Severity::kSkipped, "a record fails its checksum or has no valid time"},
    {"cut_record", Severity::kSkipped, "the file ends inside a record"},
    {"too_many_series", Severity::kSkipped, "there are over 65,536 series of scalars"},
    {"large_record", Severity::kNote, "a record of over 4 MiB, such as a graph, was passed over"}};

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Whether the four bytes after `text` are its masked CRC-32C.
bool IsIntact(absl::string_view text) {
  constexpr uint32_t kMask = 0xa282ead8;
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(text.data()));
  const uint32_t crc = ~crc32_iscsi(bytes, text.size(), ~0U);
  return std::rotr(crc, 15) + kMask == Load<uint32_t>(text.end());
}

std::optional<double> ScalarOf(const tensorboard::Tensor& tensor) {
  if (tensor.floats_size() == 1) return tensor.floats(0);
  if (tensor.doubles_size() == 1) return tensor.doubles(0);
  const std::string& content = tensor.content();
  if (tensor.type() == tensorboard::Tensor::TYPE_FLOAT && content.size() == sizeof(float)) {
    return Load<float>(content.data());
  }
  if (tensor.type() == tensorboard::Tensor::TYPE_DOUBLE && content.size() == sizeof(double)) {
    return Load<double>(content.data());
  }
  return std::nullopt;
}

// Names run events.out.tfevents.SECONDS.HOST[.PID.N][.v2], and a host may have dots.
std::string HostInName(absl::string_view name) {
  if (!absl::ConsumePrefix(&name, "events.out.tfevents.")) return "";
  for (const absl::string_view suffix : {".gz", ".v2"}) absl::ConsumeSuffix(&name, suffix);
  std::vector<absl::string_view> parts = absl::StrSplit(name, '.');
  const auto is_number = [](absl::string_view part) {
    return part.find_first_not_of("0123456789") == absl::string_view::npos;
  };
  if (parts.size() > 3 && std::all_of(parts.end() - 2, parts.end(), is_number)) {
    parts.resize(parts.size() - 2);
  }
  return absl::StrJoin(parts.begin() + 1, parts.end(), ".");
}

class TensorBoardReader final : public LiveReader {
 public:
  TensorBoardReader(const ReaderSettings& settings, tensorboard::State state)
      : role_names_(settings.role_names()), state_(std::move(state)) {
    const std::filesystem::path path(settings.path);
    // Only their directories tell the series of training from those of validation.
    layout_.processes.push_back(
        {.name = absl::StrCat(kTensorBoard, " ", path.parent_path().filename().string()),
         .host = HostInName(path.filename().string()),
         .logged = true});
    layout_.tracks.push_back({.kind = EventKind::kInstant, .name = std::string(kTensorBoard)});
    layout_.tracks.push_back({.name = "step"});
    for (const tensorboard::State::Series& series : state_.series()) AddTrack(series.tag());
  }

  size_t Consume(absl::string_view bytes, const WriteTimes& /*times*/, LogSink& sink) override {
    size_t done = 0;
    while (const size_t step = ConsumeRecord(bytes.substr(done), sink)) {
      done += step;
      state_.set_offset(state_.offset() + step);
    }
    return done;
  }
  void EndFile(absl::string_view rest, const WriteTimes& /*times*/, LogSink& /*sink*/) override {
    if ((!rest.empty() || state_.bytes_to_skip() > 0) && !state_.lost()) Note(kCutRecord);
    state_.clear_bytes_to_skip();
  }

  const Layout& layout() const override { return layout_; }
  void Describe(SourceInfo& info) const override {
    info.reader = std::string(kTensorBoard);
    info.clock = Clock::kWall;
    info.diagnostics = {};
    for (uint32_t kind = 0; kind < kOddityCount; ++kind) {
      const auto seen = state_.oddities().find(kind);
      if (seen == state_.oddities().end()) continue;
      info.diagnostics.Add(kOddities[kind], {seen->second.first_byte()}, seen->second.count());
    }
  }
  std::string Save() const override { return state_.SerializeAsString(); }

 private:
  // Returns how many bytes it is done with, which is none if it needs more.
  size_t ConsumeRecord(absl::string_view bytes, LogSink& sink) {
    if (state_.bytes_to_skip() > 0) {
      const uint64_t skipped = std::min<uint64_t>(state_.bytes_to_skip(), bytes.size());
      state_.set_bytes_to_skip(state_.bytes_to_skip() - skipped);
      return skipped;
    }
    if (bytes.size() < kRecordHeadBytes) return 0;
    if (!IsIntact(bytes.substr(0, sizeof(uint64_t)))) {
      if (!state_.lost()) Note(kDamagedRecord);
      state_.set_lost(true);
      return 1;
    }
    state_.set_lost(false);
    const auto size = Load<uint64_t>(bytes.data());
    if (size > kMaxScalarRecordBytes) {
      Note(kLargeRecord);
      state_.set_bytes_to_skip(size + kChecksumBytes);
      return kRecordHeadBytes;
    }
    if (bytes.size() < kRecordHeadBytes + size + kChecksumBytes) return 0;
    const absl::string_view record = bytes.substr(kRecordHeadBytes, size);
    constexpr double kLatestSecond = 9e9;
    if (IsIntact(record) && event_.ParseFromArray(record.data(), record.size()) &&
        event_.wall_time() >= 0 && event_.wall_time() < kLatestSecond) {
      AddEvent(sink);
    } else {
      Note(kDamagedRecord);
    }
    return kRecordHeadBytes + size + kChecksumBytes;
  }

  void AddEvent(LogSink& sink) {
    const int64_t time_ns = std::llround(event_.wall_time() * 1e6) * 1000;
    if (state_.next_ordinal() == 0) {
      Add({.kind = EventKind::kInstant,
           .track = kInstantTrack,
           .start_ns = time_ns,
           .name = "opened",
           .role = Role::kBuffered},
          sink);
    }
    for (const tensorboard::Value& value : event_.summary().values()) {
      const std::optional<double> scalar =
          value.has_simple_value() ? value.simple_value() : ScalarOf(value.tensor());
      const std::optional<uint32_t> series = scalar ? SeriesOf(value) : std::nullopt;
      if (series) AddSample(*series, *scalar, time_ns, sink);
    }
  }

  std::optional<uint32_t> SeriesOf(const tensorboard::Value& value) {
    auto known = series_by_tag_.find(value.tag());
    if (known != series_by_tag_.end()) return known->second;
    const std::string tag = ValidUtf8Prefix(value.tag(), kMaxTagBytes);
    if (known = series_by_tag_.find(tag); known != series_by_tag_.end()) return known->second;
    if (!value.has_simple_value() && value.metadata().plugin().name() != "scalars") return {};
    if (series_by_tag_.size() == kMaxSeries) {
      Note(kTooManySeries);
      return std::nullopt;
    }
    Role role = role_names_.Of({.logged = true,
                                .kind = EventKind::kCounter,
                                .process = layout_.processes[0].name,
                                .track = tag,
                                .category = kTensorBoard,
                                .name = tag});
    // Later losses are means of the first, or parts of it.
    if (role == Role::kLoss && state_.has_step()) role = Role::kNone;
    tensorboard::State::Series& series = *state_.add_series();
    series.set_tag(tag);
    series.set_role(static_cast<uint32_t>(role));
    return AddTrack(tag);
  }

  uint32_t AddTrack(const std::string& tag) {
    layout_.tracks.push_back({.kind = EventKind::kCounter, .name = tag});
    return series_by_tag_[tag] = layout_.tracks.size() - kFirstSeriesTrack - 1;
  }

  void AddSample(uint32_t index, double value, int64_t time_ns, LogSink& sink) {
    const tensorboard::State::Series& series = state_.series(index);
    const auto role = static_cast<Role>(series.role());
    if (role == Role::kLoss) AddStep(time_ns, sink);
    if (std::isfinite(value)) {
      return Add({.kind = EventKind::kCounter,
                  .track = kFirstSeriesTrack + index,
                  .start_ns = time_ns,
                  .value = value,
                  .name = series.tag(),
                  .role = role},
                 sink);
    }
    Add({.kind = EventKind::kInstant,
         .track = kInstantTrack,
         .start_ns = time_ns,
         .name = absl::StrCat(std::isnan(value) ? "nan_" : "infinite_", series.tag()),
         .args = absl::StrCat(R"({"step":)", event_.step(), "}"),
         .lines = absl::StrCat("step ", event_.step(), ": ", series.tag(), " ", value),
         .role = role == Role::kLoss ? Role::kDivergence : role},
        sink);
  }

  // The first has no earlier sample to start from, and so no length.
  void AddStep(int64_t time_ns, LogSink& sink) {
    if (state_.has_step() && state_.step() == event_.step()) return;
    const bool follows = state_.has_step() && state_.step() >= 0 && event_.step() > state_.step() &&
                         time_ns >= state_.step_end_ns();
    const int64_t start_ns = follows ? state_.step_end_ns() : time_ns;
    Add({.track = kStepTrack,
         .start_ns = start_ns,
         .dur_ns = time_ns - start_ns,
         .name = "step",
         .args = absl::StrCat(R"({"step":)", event_.step(), R"(,"steps":)",
                              follows ? event_.step() - state_.step() : 1, "}"),
         .role = Role::kStep},
        sink);
    state_.set_step(event_.step());
    state_.set_step_end_ns(time_ns);
  }

  void Add(Event event, LogSink& sink) {
    event.category = kTensorBoard;
    event.ordinal = state_.next_ordinal();
    state_.set_next_ordinal(event.ordinal + 1);
    sink.Add(event);
  }

  void Note(Oddity kind) {
    tensorboard::State::Oddity& seen = (*state_.mutable_oddities())[kind];
    if (seen.count() == 0) seen.set_first_byte(state_.offset());
    seen.set_count(seen.count() + 1);
  }

  const RoleNames role_names_;
  tensorboard::State state_;
  Layout layout_;
  absl::flat_hash_map<std::string, uint32_t> series_by_tag_;
  tensorboard::Event event_;  // The one being read. Kept for its memory.
};

bool IsEventFile(absl::string_view head, absl::string_view file_name) {
  // Other files of such records, as of TensorFlow's datasets, do not open with a version.
  return head.size() >= kRecordHeadBytes && IsIntact(head.substr(0, sizeof(uint64_t))) &&
         (absl::StrContains(head.substr(0, 64), "brain.Event") ||
          absl::StrContains(file_name, "tfevents"));
}

absl::StatusOr<std::unique_ptr<LiveReader>> OpenEventFile(const ReaderSettings& settings,
                                                          absl::string_view saved) {
  tensorboard::State state;
  if (!state.ParseFromArray(saved.data(), saved.size())) {
    return absl::DataLossError("the saved state of a TensorBoard reader is damaged");
  }
  return std::make_unique<TensorBoardReader>(settings, std::move(state));
}

std::string VersionOfEventFiles(const ReaderSettings& settings) {
  return settings.rule_file ? absl::StrCat(settings.rule_file->fingerprint()) : "";
}

}  // namespace

constexpr LiveFormat kTensorBoardFormat = {.name = kTensorBoard,
                                           .state_outlasts_settings = true,
                                           .recognises = IsEventFile,
                                           .version = VersionOfEventFiles,
                                           .open = OpenEventFile};

}  // namespace tracectl
