#pragma once

#include <optional>

namespace tracectl::gui {

// The dots an inch that an X desktop tells programs to draw for, which is how it passes on its
// scaling. SDL does not read it. Unset if the desktop says nothing.
std::optional<float> XftDotsPerInch();

}  // namespace tracectl::gui
