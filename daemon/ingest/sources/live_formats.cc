#include "daemon/ingest/sources/live_formats.h"

#include <array>

#include "daemon/ingest/readers/log/log_reader.h"
#include "daemon/ingest/readers/samples/sample_reader.h"
#include "daemon/ingest/readers/tensorboard/tensorboard_reader.h"

namespace tracectl {
namespace {

constexpr std::array kLiveFormats = {
    &kTextLogFormat,
    &kTensorBoardFormat,
    &kSampleFormat,
};

}  // namespace

const LiveFormat* RecogniseLiveFormat(absl::string_view head, absl::string_view file_name) {
  for (const LiveFormat* format : kLiveFormats) {
    if (format->recognises != nullptr && format->recognises(head, file_name)) return format;
  }
  return nullptr;
}

const LiveFormat& LiveFormatNamed(absl::string_view name) {
  for (const LiveFormat* format : kLiveFormats) {
    if (format->name == name) return *format;
  }
  return kTextLogFormat;
}

}  // namespace tracectl
