#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/store/store.h"

namespace tracectl {

// Options for a store with no threads, which commits and merges only when it is told to.
StoreOptions ManualStoreOptions(std::shared_ptr<FileSystem> file_system);

// An update that adds the events numbered [begin, end), of about `bytes_each` once compressed. Its
// resume state is `end`, so a store that has it must have exactly the events before that.
SourceUpdate CountingUpdate(uint64_t id, int begin, int end, int bytes_each = 10);

// The numbers of a source's events, sorted. Reads all of their text too.
std::vector<int> NumbersIn(const Store& store, uint64_t id);

std::vector<int> NumbersFrom(int begin, int end);

}  // namespace tracectl
