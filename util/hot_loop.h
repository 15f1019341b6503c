#pragma once

namespace tracectl {

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] auto RunWithAvx2(const Work& work) {
  return work();
}
#endif

// Calls `work()`, compiled for the widest vectors that this processor has. Every Arm server has
// NEON, so there is nothing to choose there.
template <typename Work>
auto RunHotLoop(const Work& work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return RunWithAvx2(work);
#endif
  return work();
}

}  // namespace tracectl
