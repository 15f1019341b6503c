#include "daemon/ingest/readers/log/log_reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/log_parser.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"

namespace tracectl {
namespace {

class LogReader final : public LiveReader {
 public:
  LogReader(LogParser parser, std::optional<absl::TimeZone> zone)
      : parser_(std::move(parser)), zone_(zone) {}

  size_t Consume(absl::string_view bytes, const WriteTimes& times, LogSink& sink) override {
    return parser_.Feed(bytes, ContextOf(times), sink);
  }
  void EndFile(absl::string_view rest, const WriteTimes& times, LogSink& sink) override {
    parser_.FeedLast(rest, ContextOf(times), sink);
  }
  bool holds_back_events() const override { return parser_.holds_back_events(); }

  const Layout& layout() const override { return parser_.layout(); }
  uint64_t layout_version() const override { return parser_.layout_version(); }
  void Describe(SourceInfo& info) const override {
    info.reader = parser_.reader();
    info.clock = parser_.clock();
    info.diagnostics = parser_.diagnostics();
  }
  bool recognised() const override { return parser_.matched(); }

  std::string Save() const override { return parser_.Save(); }
  std::optional<std::string> StateToStartOverWith() const override {
    return parser_.misread_zone() ? std::optional(parser_.Anew().Save()) : std::nullopt;
  }

 private:
  LogContext ContextOf(const WriteTimes& times) const {
    return {.zone = zone_,
            .default_zone = LocalZone(),
            .modified_ns = times.modified_ns,
            .arrival_ns = times.arrival_ns};
  }

  LogParser parser_;
  const std::optional<absl::TimeZone> zone_;
};

std::string VersionOfLogs(const ReaderSettings& settings) {
  return absl::StrCat(settings.rules().fingerprint(), " ",
                      settings.zone ? settings.zone->name() : "");
}

absl::StatusOr<std::unique_ptr<LiveReader>> OpenLogReader(const ReaderSettings& settings,
                                                          absl::string_view saved) {
  if (saved.empty()) return std::make_unique<LogReader>(LogParser(settings.rules()), settings.zone);
  ASSIGN_OR_RETURN(LogParser parser, LogParser::Restore(settings.rules(), saved));
  return std::make_unique<LogReader>(std::move(parser), settings.zone);
}

}  // namespace

constexpr LiveFormat kTextLogFormat = {
    .name = "", .is_text = true, .version = VersionOfLogs, .open = OpenLogReader};

}  // namespace tracectl
