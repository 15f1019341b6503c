#include "daemon/ingest/readers/samples/sample_reader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/formats/samples/sample_parser.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr char kSampleFormatName[] = "samples";

class SampleReader final : public LiveReader {
 public:
  // Without a rule file, the presets for logs need not be compiled.
  explicit SampleReader(std::shared_ptr<const RuleSet> rule_file)
      : rule_file_(std::move(rule_file)),
        parser_(rule_file_ ? &rule_file_->role_names() : &built_in_roles_) {}

  absl::Status Restore(absl::string_view saved) { return parser_.Restore(saved); }

  size_t Consume(absl::string_view bytes, const WriteTimes& /*times*/, LogSink& sink) override {
    return parser_.Feed(bytes, sink);
  }

  const Layout& layout() const override { return parser_.layout(); }
  uint64_t layout_version() const override { return parser_.layout_version(); }
  void Describe(SourceInfo& info) const override {
    info.reader = kSampleFormatName;
    info.clock = Clock::kWall;
    info.diagnostics = parser_.diagnostics();
  }

  std::string Save() const override { return parser_.Save(); }

 private:
  const std::shared_ptr<const RuleSet> rule_file_;
  const RoleNames built_in_roles_;
  SampleParser parser_;
};

bool RecognisesSamples(absl::string_view head, absl::string_view /*file_name*/) {
  return IsSampleFile(head);
}

std::string VersionOfSamples(const ReaderSettings& settings) {
  return absl::StrCat("1 ", settings.rule_file ? settings.rule_file->fingerprint() : 0);
}

absl::StatusOr<std::unique_ptr<LiveReader>> OpenSampleReader(const ReaderSettings& settings,
                                                             absl::string_view saved) {
  auto reader = std::make_unique<SampleReader>(settings.rule_file);
  RETURN_IF_ERROR(reader->Restore(saved));
  return reader;
}

}  // namespace

constexpr LiveFormat kSampleFormat = {.name = kSampleFormatName,
                                      .is_text = true,
                                      .state_outlasts_settings = true,
                                      .recognises = RecognisesSamples,
                                      .version = VersionOfSamples,
                                      .open = OpenSampleReader};

}  // namespace tracectl
