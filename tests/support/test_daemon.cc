#include "tests/support/test_daemon.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>
#include <utility>

#include "gtest/gtest.h"
#include "util/system/file.h"

namespace tracectl {

TestDaemon::TestDaemon(Arguments flags, ProcessOptions options)
    : flags_(std::move(flags)), options_(std::move(options)) {
  Start();
}

void TestDaemon::Start() {
  const Arguments command = {BuiltProgram("tracectld"), "--listen", address(), "--state-dir",
                             state_dir()};
  process_.emplace(command + flags_, options_);
  // A daemon with a dead peer answers too, with exit code 3.
  const auto answers = [&] { return RunTracectl(With({"status"})).exit_code != 1; };
  EXPECT_TRUE(Eventually([&] { return !process_->running() || answers(); })) << process_->err();
  EXPECT_TRUE(process_->running()) << process_->err();
}

void TestDaemon::Stop() {
  process_->Signal(SIGTERM);
  const Finished finished = process_->Wait();
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
}

Arguments TestDaemon::With(const Arguments& arguments) const {
  return Arguments{"--server", address()} + arguments;
}

int FreePort() {
  const UniqueFd probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  return ntohs(address.sin_port);
}

}  // namespace tracectl
