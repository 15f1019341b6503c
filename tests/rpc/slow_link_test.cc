#include "daemon/rpc/slow_link.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

TEST(SlowLinkTest, FindsTheRoundTripOfAConnectionByItsPeersName) {
  const UniqueFd listener(socket(AF_INET, SOCK_STREAM, 0));
  const UniqueFd client(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(listener.get(), generic, size), 0);
  ASSERT_EQ(listen(listener.get(), 1), 0);
  ASSERT_EQ(getsockname(listener.get(), generic, &size), 0);
  const std::string peer = absl::StrCat("ipv4:127.0.0.1:", ntohs(address.sin_port));
  EXPECT_EQ(LeastRoundTrip(peer), std::nullopt);
  EXPECT_FALSE(IsSlowLink(peer));

  ASSERT_EQ(connect(client.get(), generic, size), 0);
  EXPECT_NE(LeastRoundTrip(peer), std::nullopt);
}

}  // namespace
}  // namespace tracectl
