#include "daemon/log_tools/log_input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "daemon/formats/log/text/line_cutter.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kLogBlockBytes = 256 << 10;

struct Block {
  std::unique_ptr<char[]> buffer;
  std::vector<LinePiece> pieces;  // Point into `buffer`.
  std::vector<LineScanner> scanners;
};

}  // namespace

absl::StatusOr<RuleSet> RulesOf(const v1::LogInput& input) {
  if (!input.has_rules()) return RuleSet::Presets();
  return RuleSet::FromYaml(input.rules(), input.rules_name());
}

absl::StatusOr<NamedLog> NamedLog::Open(const std::string& path, const v1::LogInput& input) {
  NamedLog log;
  log.name_ = ToValidUtf8(path);
  log.context_.default_zone = LocalZone();
  if (!input.timezone().empty() &&
      !absl::LoadTimeZone(input.timezone(), &log.context_.zone.emplace())) {
    return absl::InvalidArgumentError(absl::StrCat("unknown time zone '", input.timezone(),
                                                   "'; use a name such as Asia/Shanghai or UTC"));
  }

  log.fd_ = UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!log.fd_.valid() || fstat(log.fd_.get(), &status) != 0) return ErrnoStatus(log.name_);
  if (S_ISDIR(status.st_mode)) {
    return absl::InvalidArgumentError(
        absl::StrCat(log.name_, " is a directory; name the logs in it, as in DIR/*.log"));
  }
  log.context_.modified_ns = absl::ToUnixNanos(absl::TimeFromTimespec(status.st_mtim));
  if (S_ISREG(status.st_mode)) {
    absl::StatusOr<FileReader> reader = FileReader::Open(log.fd_.get());
    RETURN_IF_ERROR(WithContext(log.name_, reader.status()));
    log.reader_ = *std::move(reader);
    if (!log.reader_->gzipped()) log.text_bytes_ = status.st_size;
  }
  return log;
}

absl::StatusOr<size_t> NamedLog::Read(std::span<char> buffer) {
  if (reader_) {
    absl::StatusOr<size_t> length = reader_->Read(buffer);
    return length.ok() ? length : WithContext(name_, length.status());
  }
  size_t length = 0;
  while (length < buffer.size()) {
    const ssize_t got = read(fd_.get(), buffer.data() + length, buffer.size() - length);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return ErrnoStatus(name_);
    if (got > 0) length += got;
  }
  return length;
}

absl::Status NamedLog::Scan(const CompiledRules& rules, bool keep_all, BlockHandlers handlers) {
  std::array<Block, kPipelineSlots> blocks;
  LineCutter cutter;
  std::string line_start;
  const auto read = [&](size_t slot) -> absl::StatusOr<PipelineItem> {
    Block& block = blocks[slot];
    if (!block.buffer) {
      block.buffer = std::make_unique_for_overwrite<char[]>(kMaxLogLineBytes + kLogBlockBytes);
    }
    char* fresh = std::ranges::copy(line_start, block.buffer.get()).out;
    ASSIGN_OR_RETURN(const size_t length, Read({fresh, kLogBlockBytes}));
    const PipelineItem item = {line_start.size() + length, /*last=*/length < kLogBlockBytes};
    absl::string_view bytes(block.buffer.get(), item.bytes);
    block.pieces.clear();
    while (const auto piece = cutter.Next(&bytes, item.last)) block.pieces.push_back(*piece);
    line_start = std::string(bytes);
    return item;
  };
  const auto scan = [&](size_t slot) {
    Block& block = blocks[slot];
    block.scanners.resize(std::max(block.scanners.size(), block.pieces.size()));
    for (size_t i = 0; i < block.pieces.size(); ++i) {
      block.scanners[i].Scan(rules, block.pieces[i], keep_all);
    }
    return absl::OkStatus();
  };
  const auto apply = [&](size_t slot) {
    handlers.apply(std::span(blocks[slot].scanners).first(blocks[slot].pieces.size()), slot);
    return absl::OkStatus();
  };
  return RunPipeline(read, {{PipelineStage::kAnyOrder, scan},
                            {PipelineStage::kInOrder, apply},
                            {PipelineStage::kInOrder, handlers.deliver}});
}

absl::Status NamedLog::damage() const {
  return reader_ ? WithContext(name_, reader_->damage()) : absl::OkStatus();
}

}  // namespace tracectl
