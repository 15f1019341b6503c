#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

struct isal_zstream;  // NOLINT(readability-identifier-naming): ISA-L's name.

namespace tracectl {

// Compresses one gzip stream with ISA-L, which is several times as fast as zlib at its fastest.
class GzipEncoder {
 public:
  GzipEncoder();
  ~GzipEncoder();

  // Takes the next bytes, fewer than 4 GB, and returns the output that is ready. It is valid until
  // the next call. The `last` call ends the stream.
  absl::string_view Encode(absl::string_view bytes, bool last);

 private:
  std::unique_ptr<isal_zstream> stream_;
  std::vector<uint8_t> tables_;
  std::string output_;
};

}  // namespace tracectl
