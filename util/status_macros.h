#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#define TRACECTL_CONCAT_EXPANDED(a, b) a##b
#define TRACECTL_CONCAT(a, b) TRACECTL_CONCAT_EXPANDED(a, b)

#define RETURN_IF_ERROR(expression)                                                        \
  do {                                                                                     \
    if (absl::Status macro_status = (expression); !macro_status.ok()) return macro_status; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)              \
  auto TRACECTL_CONCAT(result_, __LINE__) = (expression); \
  if (!TRACECTL_CONCAT(result_, __LINE__).ok())           \
    return TRACECTL_CONCAT(result_, __LINE__).status();   \
  target = *std::move(TRACECTL_CONCAT(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace tracectl {

// Returns `status` with "`context`: " before its message, or OK.
inline absl::Status WithContext(absl::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace tracectl
