#pragma once

#include <cstdlib>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/log_parser.h"
#include "util/text/utf8.h"

namespace tracectl {

// Spells out all that it gets, and aborts if a parser breaks LogSink's contract.
class TranscribingSink : public LogSink {
 public:
  void Add(const Event& event) override {
    if (event.ordinal < next_ordinal_) std::abort();
    next_ordinal_ = event.ordinal + 1;
    if (event.dur_ns == kOpenDuration) open_[event.ordinal] = event.start_ns;
    Transcribe(event);
  }
  void Close(const Event& slice) override {
    Abandon({slice.track, slice.start_ns, slice.ordinal});
    Transcribe(slice);
  }
  void Abandon(const EventKey& slice) override {
    const auto open = open_.extract(slice.ordinal);
    if (!open || open.mapped() != slice.start_ns) std::abort();
  }

  std::string transcript;

 private:
  void Transcribe(const Event& event) {
    const std::string text =
        absl::StrCat(event.track, " ", event.start_ns, "..", event.start_ns + event.dur_ns, " ",
                     event.value, " ", event.name, " ", event.category, event.args, event.lines);
    if (event.dur_ns < kOpenDuration || ToValidUtf8(text) != text) std::abort();
    transcript += text;
  }

  uint64_t next_ordinal_ = 0;
  std::map<uint64_t, int64_t> open_;
};

// Aborts unless `text` gives the same events whole as it does in two halves, with a restart
// between.
inline void CheckLogText(const RuleSet& rules, absl::string_view text) {
  LogContext context = {.modified_ns = 1'718'900'000'000'000'000};
  if (text.size() % 4 == 0) context.arrival_ns = context.modified_ns;
  TranscribingSink whole;
  LogParser(rules).FeedLast(text, context, whole);

  TranscribingSink halves;
  LogParser parser(rules);
  const size_t done = parser.Feed(text.substr(0, text.size() / 2), context, halves);
  LogParser::Restore(rules, parser.Save()).value().FeedLast(text.substr(done), context, halves);
  if (halves.transcript != whole.transcript) std::abort();
}

}  // namespace tracectl
