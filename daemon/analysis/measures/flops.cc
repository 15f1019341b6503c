#include "daemon/analysis/measures/flops.h"

#include <simdjson.h>

#include <functional>
#include <numeric>
#include <vector>

namespace tracectl {
namespace {

// Empty for an input that is no tensor.
using Shape = std::vector<double>;

std::vector<Shape> ParseShapes(absl::string_view json) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::array inputs;
  if (parser.parse(json.data(), json.size()).get(inputs) != simdjson::SUCCESS) return {};
  std::vector<Shape> shapes;
  for (const simdjson::dom::element input : inputs) {
    Shape& shape = shapes.emplace_back();
    simdjson::dom::array sizes;
    if (input.get(sizes) != simdjson::SUCCESS) continue;
    for (const simdjson::dom::element size : sizes) {
      shape.push_back(size.is_uint64() ? size.get_uint64().value_unsafe() : 0);
    }
  }
  return shapes;
}

double Rows(const Shape& matrices) { return matrices[matrices.size() - 2]; }
double Columns(const Shape& matrices) { return matrices.back(); }
double AllRows(const Shape& matrices) {
  return std::accumulate(matrices.begin(), matrices.end() - 1, 1.0, std::multiplies());
}

double ProductFlops(const Shape& left, const Shape& right) {
  if (left.size() < 2 || right.size() != left.size() || Columns(left) != Rows(right)) return 0;
  return 2 * AllRows(left) * Columns(left) * Columns(right);
}

// Of `products_by_key` products over the keys' width, and `products_by_value` over the values'.
double AttentionFlops(const Shape* inputs, int products_by_key, int products_by_value) {
  const Shape& query = inputs[0];
  const Shape& key = inputs[1];
  const Shape& value = inputs[2];
  if (query.size() < 2 || key.size() != query.size() || value.size() != query.size() ||
      Columns(query) != Columns(key) || Rows(key) != Rows(value)) {
    return 0;
  }
  return 2 * AllRows(query) * Rows(key) *
         (products_by_key * Columns(key) + products_by_value * Columns(value));
}

}  // namespace

double CountFlops(Role role, absl::string_view shapes) {
  std::vector<Shape> inputs = ParseShapes(shapes);
  // A term to add comes before the factors, and two scalars after them.
  const bool may_add = inputs.size() >= 5 && inputs[3].empty() && inputs[4].empty();
  inputs.resize(4);
  if (role == Role::kAttention) return AttentionFlops(inputs.data(), 1, 1);
  // The gradient comes first, and the scores are computed again.
  if (role == Role::kAttentionBackward) return AttentionFlops(&inputs[1], 3, 2);
  const double with_term = may_add ? ProductFlops(inputs[1], inputs[2]) : 0;
  return with_term > 0 ? with_term : ProductFlops(inputs[0], inputs[1]);
}

}  // namespace tracectl
