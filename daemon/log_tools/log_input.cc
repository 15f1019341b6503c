#include "daemon/log_tools/log_input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/utf8.h"

namespace tracectl {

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

absl::Status NamedLog::damage() const {
  return reader_ ? WithContext(name_, reader_->damage()) : absl::OkStatus();
}

}  // namespace tracectl
