#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "util/status_macros.h"

namespace tracectl {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

}  // namespace tracectl

#define EXPECT_OK(result) EXPECT_EQ(::tracectl::StatusOf(result), absl::OkStatus())
#define ASSERT_OK(result) ASSERT_EQ(::tracectl::StatusOf(result), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, result)          \
  auto TRACECTL_CONCAT(result_, __LINE__) = (result); \
  ASSERT_OK(TRACECTL_CONCAT(result_, __LINE__));      \
  target = *std::move(TRACECTL_CONCAT(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
