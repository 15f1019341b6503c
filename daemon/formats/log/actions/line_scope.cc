#include "daemon/formats/log/actions/line_scope.h"

#include <string>
#include <utility>

#include "daemon/formats/log/text/log_limits.h"

namespace tracectl {

RuleValue LineScope::operator()(Symbol symbol) const {
  switch (symbol.kind) {
    case Symbol::Kind::kMatchGroup:
      return RuleValue(match_groups[symbol.index]);
    case Symbol::Kind::kEachGroup:
      return RuleValue(each_groups[symbol.index]);
    case Symbol::Kind::kTimed:
      return RuleValue::If(timed);
    case Symbol::Kind::kInTraceback:
      return RuleValue::If(in_traceback);
    case Symbol::Kind::kFailed:
      return RuleValue::If(failed);
    case Symbol::Kind::kSteps:
      return steps ? RuleValue(static_cast<double>(*steps)) : RuleValue();
    case Symbol::Kind::kVariable:
      break;
  }
  if (std::cmp_greater_equal(symbol.index, memory->variables_size())) return {};
  const log_state::Variable& variable = memory->variables(symbol.index);
  if (variable.has_number()) return RuleValue(variable.number());
  return variable.has_text() ? RuleValue(variable.text()) : RuleValue();
}

void LineScope::Assign(uint32_t index, const RuleValue& value) const {
  while (std::cmp_less_equal(memory->variables_size(), index)) memory->add_variables();
  log_state::Variable& variable = *memory->mutable_variables(index);
  if (value.is_text()) {
    variable.set_text(std::string(AsName(value.text())));
  } else if (value.present()) {
    variable.set_number(*value.ToNumber());
  } else {
    variable.Clear();
  }
}

}  // namespace tracectl
