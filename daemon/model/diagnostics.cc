#include "daemon/model/diagnostics.h"

namespace tracectl {

void Diagnostics::Add(const DiagnosticKind& kind, Position position, uint64_t count) {
  if (AddToKnown(kind.name, position, count)) return;
  all_.push_back(
      {std::string(kind.name), kind.severity, std::string(kind.meaning), count, position});
}

void Diagnostics::Add(const Diagnostic& diagnostic) {
  if (!AddToKnown(diagnostic.name, diagnostic.first, diagnostic.count)) all_.push_back(diagnostic);
}

void Diagnostics::Merge(const Diagnostics& other) {
  for (const Diagnostic& diagnostic : other.all_) Add(diagnostic);
}

uint64_t Diagnostics::Count(const DiagnosticKind& kind) const {
  for (const Diagnostic& known : all_) {
    if (known.name == kind.name) return known.count;
  }
  return 0;
}

bool Diagnostics::AddToKnown(absl::string_view name, Position position, uint64_t count) {
  for (Diagnostic& known : all_) {
    if (known.name != name) continue;
    known.count += count;
    if (position.byte < known.first.byte) known.first = position;
    return true;
  }
  return false;
}

}  // namespace tracectl
