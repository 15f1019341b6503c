#pragma once

#include <mutex>

// See ../synchronization/mutex.h.
namespace absl {

using std::call_once;
using std::once_flag;

}  // namespace absl
