#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Shortens the name of a C++ function, such as a GPU kernel, to what tells it from others. Its
// return type, namespaces, parameters and template arguments go, but for the operation that a
// generic kernel applies:
//
//   void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, ...>(int,
//   ...) vectorized_elementwise_kernel<FillFunctor>
//
// The name may be cut off anywhere. Other names, "aten::mm" among them, come back unchanged.
std::string ShortenName(absl::string_view name);

}  // namespace tracectl
