#pragma once

#include <cstdint>

#include "daemon/model/diagnostics.h"

// The catalog and a log parser's saved state both store diagnostics, in repeated fields of messages
// that have the same fields.

namespace tracectl {

template <typename Records>
void SaveDiagnostics(const Diagnostics& diagnostics, Records* records) {
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    auto& record = *records->Add();
    record.set_name(diagnostic.name);
    record.set_severity(static_cast<uint32_t>(diagnostic.severity));
    record.set_meaning(diagnostic.meaning);
    record.set_count(diagnostic.count);
    record.set_first_byte(diagnostic.first.byte);
    record.set_first_line(diagnostic.first.line);
  }
}

template <typename Records>
Diagnostics RestoreDiagnostics(const Records& records) {
  Diagnostics diagnostics;
  for (const auto& record : records) {
    diagnostics.Add({.name = record.name(),
                     .severity = static_cast<Severity>(record.severity()),
                     .meaning = record.meaning(),
                     .count = record.count(),
                     .first = {record.first_byte(), record.first_line()}});
  }
  return diagnostics;
}

}  // namespace tracectl
