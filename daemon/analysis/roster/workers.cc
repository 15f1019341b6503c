#include "daemon/analysis/roster/workers.h"

#include <tuple>

namespace tracectl {

bool WorkerBefore(const v1::Worker& a, const v1::Worker& b) {
  return std::forward_as_tuple(a.run(), !a.has_rank(), a.rank(), a.name()) <
         std::forward_as_tuple(b.run(), !b.has_rank(), b.rank(), b.name());
}

}  // namespace tracectl
