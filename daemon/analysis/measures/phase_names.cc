#include "daemon/analysis/measures/phase_names.h"

namespace tracectl {

std::string ModuleClass(absl::string_view name) {
  if (const size_t colon = name.find(": "); colon != name.npos) name.remove_prefix(colon + 2);
  const size_t mark = name.find_last_not_of("0123456789");
  const bool numbered = mark != name.npos && mark + 1 < name.size() && name[mark] == '_';
  return std::string(numbered ? name.substr(0, mark) : name);
}

std::string FoldName(Label label) {
  return label.role == Role::kStep ? FoldStepName(label.name) : FoldName(label.name);
}

}  // namespace tracectl
