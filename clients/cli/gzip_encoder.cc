#include "clients/cli/gzip_encoder.h"

#include <isa-l/igzip_lib.h>

namespace tracectl {

GzipEncoder::GzipEncoder()
    : stream_(std::make_unique<isal_zstream>()), tables_(ISAL_DEF_LVL1_DEFAULT) {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->level = 1;
  stream_->level_buf = tables_.data();
  stream_->level_buf_size = tables_.size();
}

GzipEncoder::~GzipEncoder() = default;

absl::string_view GzipEncoder::Encode(absl::string_view bytes, bool last) {
  constexpr size_t kOutputStep = 256 << 10;
  stream_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data()));
  stream_->avail_in = bytes.size();
  stream_->end_of_stream = last;
  size_t size = 0;
  do {
    if (output_.size() < size + kOutputStep) output_.resize(size + kOutputStep);
    stream_->next_out = reinterpret_cast<uint8_t*>(output_.data()) + size;
    stream_->avail_out = kOutputStep;
    isal_deflate(stream_.get());  // Fails only for a wrong level or flush mode.
    size += kOutputStep - stream_->avail_out;
  } while (stream_->avail_in > 0 || (last && stream_->internal_state.state != ZSTATE_END));
  return {output_.data(), size};
}

}  // namespace tracectl
