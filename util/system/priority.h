#pragma once

// How heavy work, such as loading a trace, keeps out of the way.

namespace tracectl {

// For good, lowers the priority of the calling thread and of its ParallelFor() workers.
void BecomeBackgroundThread();

// Marks work that someone is watching, for as long as it exists.
class UrgentWork {
 public:
  UrgentWork();
  UrgentWork(const UrgentWork&) = delete;
  UrgentWork& operator=(const UrgentWork&) = delete;
  ~UrgentWork();
};

// Pauses for a few milliseconds at most while there is urgent work. A low priority is not enough:
// the kernel now and then lets such a thread keep a core for a whole tick of 4 ms. Otherwise it
// costs a look at the clock.
void GiveWayToUrgentWork();

}  // namespace tracectl
