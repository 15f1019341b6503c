#include "dial/grpc_status.h"

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "util/text/utf8.h"

namespace tracectl {

grpc::Status ToGrpc(const absl::Status& status) {
  // A message travels in a header, where a byte outside ASCII takes three. Past 8 KiB of headers,
  // a client gets another error instead.
  constexpr size_t kKeptBytes = 1200;  // At each end: the cause is at one, the remedy at the other.
  const auto code = static_cast<grpc::StatusCode>(status.code());
  const absl::string_view message = status.message();
  if (message.size() <= 2 * kKeptBytes) return {code, std::string(message)};
  const size_t rest = Utf8Prefix(message, message.size() - kKeptBytes).size();
  return {code, absl::StrCat(Utf8Prefix(message, kKeptBytes), " ... ", message.substr(rest))};
}

}  // namespace tracectl
