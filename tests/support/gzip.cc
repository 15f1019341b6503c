#include "tests/support/gzip.h"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"

namespace tracectl {

std::string Gzip(absl::string_view text) {
  std::string member(text.size() + text.size() / 8 + 1024, '\0');
  std::vector<uint8_t> workspace(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = workspace.data();
  stream->level_buf_size = workspace.size();
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  stream->avail_in = text.size();
  stream->next_out = reinterpret_cast<uint8_t*>(member.data());
  stream->avail_out = member.size();
  if (isal_deflate(stream.get()) != COMP_OK || stream->avail_in != 0) std::abort();
  member.resize(stream->total_out);
  return member;
}

std::string GzipTightly(absl::string_view text) {
  namespace io = google::protobuf::io;
  std::string member;
  io::StringOutputStream output(&member);
  io::GzipOutputStream gzip(&output);
  io::CodedOutputStream(&gzip).WriteRaw(text.data(), static_cast<int>(text.size()));
  gzip.Close();
  return member;
}

}  // namespace tracectl
