#include "daemon/formats/log/actions/open_tracebacks.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/text/json_text.h"

namespace tracectl {

OpenTracebacks::OpenTracebacks(const Saved& saved) {
  for (const log_state::Traceback& traceback : saved) by_writer_[traceback.writer()] = traceback;
}

void OpenTracebacks::Save(Saved* saved) const {
  for (const auto& [writer, traceback] : by_writer_) *saved->Add() = traceback;
}

void OpenTracebacks::Begin(uint32_t writer, Place place, absl::string_view flag) {
  constexpr int kMostFlags = 8;
  // Flags come before the frames, so those of an earlier stack go with it.
  if (HasFrames(writer, place)) End(writer);
  auto& flags = *Extend(writer, place).mutable_flags();
  if (!flag.empty() && flags.size() < kMostFlags && std::ranges::count(flags, flag) == 0) {
    flags.Add(std::string(flag));
  }
}

void OpenTracebacks::AddFrame(uint32_t writer, Place place, absl::string_view frame, bool outer) {
  auto& frames = *Extend(writer, place).mutable_frames();
  frames.Add(std::string(frame));
  if (outer) std::rotate(frames.pointer_begin(), frames.pointer_end() - 1, frames.pointer_end());
  if (frames.size() > kMaxTracebackFrames) frames.DeleteSubrange(0, 1);
}

void OpenTracebacks::AppendArgs(uint32_t writer, Place place, std::string* args) const {
  const log_state::Traceback* traceback = Find(writer, place);
  if (traceback == nullptr) return;
  for (const std::string& flag : traceback->flags()) {
    AppendJsonString(flag, args);
    args->append(":1,");
  }
  if (traceback->frames().empty()) return;
  AppendJsonString(absl::StrJoin(traceback->frames(), "\n"), &args->append(R"("stack":)"));
  args->push_back(',');
}

const log_state::Traceback* OpenTracebacks::Find(uint32_t writer, Place place) const {
  constexpr uint64_t kMostLinesPerWriter = 32;
  const auto found = by_writer_.find(writer);
  if (found == by_writer_.end()) return nullptr;
  const bool recent = place.line - found->second.last_line() <= kMostLinesPerWriter * place.writers;
  return recent ? &found->second : nullptr;
}

log_state::Traceback& OpenTracebacks::Extend(uint32_t writer, Place place) {
  if (Find(writer, place) == nullptr) End(writer);
  log_state::Traceback& traceback = by_writer_[writer];
  traceback.set_writer(writer);
  traceback.set_last_line(place.line);
  return traceback;
}

}  // namespace tracectl
