#pragma once

#include <string>
#include <vector>

namespace tracectl {

// The null-terminated array that exec takes. It points into `words`.
inline std::vector<char*> ArgumentVector(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace tracectl
