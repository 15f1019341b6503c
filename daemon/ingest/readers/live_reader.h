#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "daemon/formats/log_sink.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/model/source_info.h"
#include "daemon/model/track.h"

// A format whose files grow is a LiveReader and a LiveFormat in a folder of their own, and one line
// in sources/live_formats.cc. Finding and following files, rotation, lanes, checkpoints and storing
// each event exactly once are done for it. Its files must not begin with a NUL.

namespace tracectl {

// What the user has set.
struct ReaderSettings {
  // Null for the presets, which are compiled only once they are needed.
  std::shared_ptr<const RuleSet> rule_file;
  std::optional<absl::TimeZone> zone;  // Of stamps that name none.
  std::string path;                    // Of the source. Set only for LiveFormat::open.

  RuleSet rules() const { return rule_file ? *rule_file : RuleSet::Presets(); }
  RoleNames role_names() const { return rule_file ? rule_file->role_names() : RoleNames(); }
};

// When some bytes were written.
struct WriteTimes {
  int64_t modified_ns = 0;  // Of their file, by whatever clock that has.
  // The daemon's time, set only if it saw them being appended just now.
  std::optional<int64_t> arrival_ns;
};

// Turns the bytes of one source into events. These must not depend on how the bytes are cut into
// calls, nor on a Save() and LiveFormat::open between them. Used by one thread at a time.
class LiveReader {
 public:
  virtual ~LiveReader() = default;

  // Reads the whole records at the start of `bytes`, and returns how many bytes it is done with.
  // The rest begins the next call, and is kept in memory, so a reader must skip a huge record.
  virtual size_t Consume(absl::string_view bytes, const WriteTimes& times, LogSink& sink) = 0;
  // The file ends with `rest`, which Consume() left. Another file may follow. It is also called on
  // a throwaway copy of the reader, to show the end of a file that has fallen quiet.
  virtual void EndFile(absl::string_view /*rest*/, const WriteTimes&, LogSink&) {}
  // Whether EndFile() would give events even with no rest.
  virtual bool holds_back_events() const { return false; }

  // Holds an event's track by the time that the sink gets the event, and is only appended to.
  // Ranks and hosts that are left unset are filled in from the path, or from other evidence.
  virtual const Layout& layout() const = 0;
  // Rises whenever layout() changes.
  virtual uint64_t layout_version() const {
    return layout().processes.size() + layout().tracks.size();
  }
  // Sets `reader`, `clock` and `diagnostics`.
  virtual void Describe(SourceInfo& info) const = 0;
  // False while nothing so far has meant anything to it.
  virtual bool recognised() const { return true; }

  // The whole state, in a form that later releases can open. It is stored, so it should quote
  // nothing that gave no event.
  virtual std::string Save() const = 0;
  // Set if it has found out that its events so far are wrong: the state with which to read the
  // source again from its start.
  virtual std::optional<std::string> StateToStartOverWith() const { return std::nullopt; }
};

struct LiveFormat {
  absl::string_view name;  // Stored, so it never changes.
  // Whether it is made of lines. Then NULs are given time to be filled in, as NFS needs.
  bool is_text = false;
  // Whether a Save() is right under any settings. If those change and its files cannot be read
  // again, it then goes on: a new reader would lack what the start of its file defined.
  bool state_outlasts_settings = false;
  // Whether a file is of this format, from its name and its first 64 KiB, or all if fewer.
  bool (*recognises)(absl::string_view head, absl::string_view file_name) = nullptr;
  // Stands for all that decides which events it gives. When that changes, files are read again.
  std::string (*version)(const ReaderSettings& settings) = nullptr;
  // Goes on from a LiveReader::Save(), or starts afresh if `saved` is empty.
  absl::StatusOr<std::unique_ptr<LiveReader>> (*open)(const ReaderSettings& settings,
                                                      absl::string_view saved) = nullptr;
};

}  // namespace tracectl
