#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "tests/support/temp_dir.h"

namespace tracectl {

using Arguments = std::vector<std::string>;

// Returns `first` followed by `rest`.
Arguments operator+(Arguments first, const Arguments& rest);

// The path of one of the built programs, such as "tracectld". $TRACECTL_BIN names another folder
// to take them from.
std::string BuiltProgram(absl::string_view name);

// Polls until `holds` does, and returns false if it never did.
[[nodiscard]] bool Eventually(absl::FunctionRef<bool()> holds,
                              absl::Duration timeout = absl::Seconds(30));

struct ProcessOptions {
  // On top of ours. A process runs in UTC, and knows neither the user's client config nor daemon.
  std::map<std::string, std::string> environment;
  // Empty: ours.
  std::string directory;
};

struct Finished {
  int exit_code = -1;  // 128 + N after signal N.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Finished& finished);

// A running program, found on the PATH if it has no slash. It is killed when this object goes, or
// the test program does.
class ChildProcess {
 public:
  explicit ChildProcess(Arguments command, const ProcessOptions& options = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  bool running();
  // What it has written so far.
  std::string out() const { return outputs_.Read("out"); }
  std::string err() const { return outputs_.Read("err"); }

  void Signal(int signal);
  // Fails the test if it does not end within a minute.
  Finished Wait();

 private:
  TempDir outputs_;
  pid_t pid_ = -1;
  std::optional<int> exit_code_;
};

// Each runs a program to its end.
Finished RunProgram(Arguments command, const ProcessOptions& options = {});
Finished RunTracectl(const Arguments& arguments, const ProcessOptions& options = {});

// The standard output of tracectl. Fails the test unless it exits with 0.
std::string TracectlOutput(const Arguments& arguments, const ProcessOptions& options = {});

}  // namespace tracectl
