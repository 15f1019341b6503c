#include "daemon/formats/xplane/space_reader.h"

#include <algorithm>
#include <optional>

#include "daemon/formats/protobuf/message_limits.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/status_macros.h"

namespace tracectl::xplane {

absl::StatusOr<absl::string_view> SpaceReader::Read(uint64_t offset, size_t size) {
  constexpr size_t kLeastReadBytes = 8 << 10;
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    window_offset_ = offset;
    window_.resize(std::max(size, kLeastReadBytes));
    ASSIGN_OR_RETURN(const size_t read, file_.ReadAt(offset, window_));
    window_.resize(read);
  }
  return absl::string_view(window_).substr(offset - window_offset_, size);
}

absl::Status SpaceReader::NoteDamage(uint64_t offset) {
  diagnostics_.Add(wire::kDamagedMessage, {offset});
  return wire::CheckDamage(diagnostics_.Count(wire::kDamagedMessage));
}

absl::Status SpaceReader::ForEachField(
    Stretch message, absl::FunctionRef<absl::Status(uint32_t id, Stretch body)> visit) {
  const bool whole_file = message.end == kWholeFile.end;
  for (uint64_t at = message.begin; at < message.end;) {
    ASSIGN_OR_RETURN(const absl::string_view start, Read(at, wire::FieldHead::kMaxBytes));
    if (start.empty() && whole_file) break;
    const std::optional<wire::FieldHead> head = wire::HeadOf(start);
    bool cut = !head && start.size() < wire::FieldHead::kMaxBytes;
    if (head && whole_file) {
      ASSIGN_OR_RETURN(const absl::string_view last, Read(at + head->total_size() - 1, 1));
      cut = last.empty();
    }
    if (cut && whole_file) {
      diagnostics_.Add(trace_diagnostics::kCutShort, {at});
      break;
    }
    if (!head || head->total_size() > message.end - at) return NoteDamage(at);
    if (head->has_bytes)
      RETURN_IF_ERROR(visit(head->id, {at + head->size, at + head->total_size()}));
    at += head->total_size();
  }
  return absl::OkStatus();
}

absl::Status SpaceReader::Decode(Stretch body, absl::FunctionRef<void(absl::string_view)> decode) {
  if (body.size() > wire::kMaxMessageBytes) {
    diagnostics_.Add(wire::kMessageTooLarge, {body.begin});
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const absl::string_view bytes, Read(body.begin, body.size()));
  return wire::Decodes([&] { decode(bytes); }) ? absl::OkStatus() : NoteDamage(body.begin);
}

absl::StatusOr<absl::string_view> SpaceReader::TakeFields(
    Stretch& message, size_t bytes,
    absl::FunctionRef<void(uint32_t id, absl::string_view field)> visit) {
  const uint64_t begin = message.begin;
  ASSIGN_OR_RETURN(absl::string_view text, Read(begin, wire::FieldHead::kMaxBytes));
  std::optional<wire::FieldHead> head = wire::HeadOf(text);
  if (!head || head->total_size() > message.size()) {
    message.begin = message.end;
    RETURN_IF_ERROR(NoteDamage(begin));
    return "";
  }
  if (head->body_size > wire::kMaxMessageBytes) {
    message.begin += head->total_size();
    diagnostics_.Add(wire::kMessageTooLarge, {begin});
    return "";
  }

  const size_t wanted = std::clamp<uint64_t>(bytes, head->total_size(), message.size());
  ASSIGN_OR_RETURN(text, Read(begin, wanted));
  if (text.size() < wanted) return absl::AbortedError("the file has changed");
  size_t size = 0;
  for (; head && head->total_size() <= text.size() - size; head = wire::HeadOf(text.substr(size))) {
    visit(head->id, text.substr(size, head->total_size()));
    size += head->total_size();
  }
  message.begin += size;
  return text.substr(0, size);
}

}  // namespace tracectl::xplane
