#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "daemon/model/role.h"

namespace tracectl {

// One entry of causes.yaml, which says what the fields mean.
struct Cause {
  bool IsSymptomOf(const Cause& other) const {
    return std::ranges::count(symptom_of, other.role) > 0;
  }

  Role role = Role::kNone;
  int precedence = 0;  // Its place in the file.
  std::string name;    // For users.
  bool blames = false;
  bool follows = false;
  bool hangs = false;
  bool outside = false;
  std::vector<int> signals;
  std::vector<Role> symptom_of;
  std::string advice;
};

// These are thread-safe, and their results live for good. A role that is no failure is taken for
// an exception, and a signal that is not listed for a crash.
const Cause& CauseOf(Role failure);
const Cause& CauseOfSignal(int signal);

}  // namespace tracectl
