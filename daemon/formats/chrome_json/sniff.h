#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace tracectl {

enum class JsonKind : uint8_t {
  kBlank,      // Nothing but white space, so far.
  kNotJson,    // Anything else, such as a log, even one that opens with `[` or has JSON lines.
  kOtherJson,  // One JSON value that is no trace, such as a config or an execution trace.
  kTrace,      // A Chrome trace, or too little of a JSON value to rule that out.
  kOwnOutput,  // A Chrome trace that tracectl's export or convert wrote.
};

// How much text SniffJson() needs: the top-level keys before a trace's events can be long.
inline constexpr size_t kSniffBytes = 64 << 10;

// Tells what a file is from its first kSniffBytes after inflating, or all of it if it is shorter.
// A file taken for a trace may still be refused once it is read.
JsonKind SniffJson(absl::string_view head);

}  // namespace tracectl
