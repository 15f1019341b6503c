#pragma once

#include <optional>
#include <string>

#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace tracectl {

// A real tracectld with a socket and a state directory of its own.
class TestDaemon {
 public:
  // Starts it with these further flags.
  explicit TestDaemon(Arguments flags = {}, ProcessOptions options = {});

  // Starts it again, on the same state. Fails the test unless it comes to answer.
  void Start();
  // SIGTERM. Fails the test unless it exits with 0.
  void Stop();
  void Kill() { process_.reset(); }

  // `arguments` with this daemon's --server before them, for RunTracectl or TracectlOutput.
  Arguments With(const Arguments& arguments) const;
  // Returns once all that its files hold can be queried.
  void WaitForFiles() const { TracectlOutput(With({"wait"})); }

  std::string socket() const { return home_.Path("socket"); }
  std::string address() const { return "unix:" + socket(); }
  std::string state_dir() const { return home_.Path("state"); }
  ChildProcess& process() { return *process_; }

 private:
  TempDir home_;
  Arguments flags_;
  ProcessOptions options_;
  std::optional<ChildProcess> process_;
};

// A TCP port that is free on loopback just now.
int FreePort();

}  // namespace tracectl
