#include "daemon/sql/functions.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "daemon/sql/database.h"
#include "present/short_name.h"

namespace tracectl {
namespace {

// SQLite gives it zeroed. The values are in SQLite's memory, so that they count towards the limit.
struct PercentileState {
  long double* values;  // Wide enough for any int64, such as a time.
  size_t count;
  size_t capacity;
  double percent;
  bool has_fractions;
};

PercentileState* PercentileStateOf(sqlite3_context* call) {
  return static_cast<PercentileState*>(sqlite3_aggregate_context(call, sizeof(PercentileState)));
}

long double WideValueOf(sqlite3_value* number) {
  if (sqlite3_value_numeric_type(number) == SQLITE_FLOAT) return sqlite3_value_double(number);
  return sqlite3_value_int64(number);
}

void AddToPercentile(sqlite3_context* call, int count, sqlite3_value** arguments) {
  PercentileState* state = PercentileStateOf(call);
  if (state == nullptr) return sqlite3_result_error_nomem(call);
  state->percent = count == 1 ? 50 : sqlite3_value_double(arguments[1]);
  if (state->percent < 0 || state->percent > 100) {
    return sqlite3_result_error(call, "percentile() takes a percentage from 0 to 100", -1);
  }
  const int type = sqlite3_value_numeric_type(arguments[0]);
  if (type == SQLITE_NULL) return;
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
    return sqlite3_result_error(call, "percentile() and median() take numbers", -1);
  }
  if (state->count == state->capacity) {
    const size_t capacity = state->capacity + state->capacity / 2 + 16;
    void* grown = sqlite3_realloc64(state->values, capacity * sizeof(long double));
    if (grown == nullptr) return sqlite3_result_error_nomem(call);
    state->values = static_cast<long double*>(grown);
    state->capacity = capacity;
  }
  state->has_fractions |= type == SQLITE_FLOAT;
  state->values[state->count++] = WideValueOf(arguments[0]);
}

// As a window moves on.
void TakeFromPercentile(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  PercentileState* state = PercentileStateOf(call);
  if (state == nullptr || sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  const std::span values(state->values, state->count);
  const auto gone = std::ranges::find(values, WideValueOf(arguments[0]));
  if (gone != values.end()) *gone = values[--state->count];
}

// By nearest rank, as in `stats`.
void GivePercentile(sqlite3_context* call) {
  const PercentileState* state = PercentileStateOf(call);
  if (state == nullptr || state->count == 0) return;
  const std::span values(state->values, state->count);
  const size_t rank = std::ceil(state->percent * values.size() / 100);
  const auto nth = values.begin() + std::clamp<size_t>(rank, 1, values.size()) - 1;
  std::ranges::nth_element(values, nth);
  if (state->has_fractions) {
    sqlite3_result_double(call, static_cast<double>(*nth));
  } else {
    sqlite3_result_int64(call, static_cast<int64_t>(*nth));
  }
}

void FinishPercentile(sqlite3_context* call) {
  GivePercentile(call);
  if (const PercentileState* state = PercentileStateOf(call)) sqlite3_free(state->values);
}

void GiveShortName(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  const std::string name = ShortenName(TextOfValue(arguments[0]));
  sqlite3_result_text(call, name.data(), name.size(), SQLITE_TRANSIENT);
}

}  // namespace

void AddSqlFunctions(sqlite3* database) {
  constexpr int kFlags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  for (const auto& [name, arguments] : {std::pair("percentile", 2), {"median", 1}}) {
    sqlite3_create_window_function(database, name, arguments, kFlags, nullptr, AddToPercentile,
                                   FinishPercentile, GivePercentile, TakeFromPercentile, nullptr);
  }
  sqlite3_create_function(database, "short_name", 1, kFlags, nullptr, GiveShortName, nullptr,
                          nullptr);
}

}  // namespace tracectl
