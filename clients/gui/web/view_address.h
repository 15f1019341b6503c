#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/app/gui_options.h"

// A page's address holds its view, as the arguments of `tracectl view`. `launch` is the server's
// own command line, whose files the address leaves out.

namespace tracectl::gui {

std::vector<std::string> AddressArguments(ViewOptions view, bool dark, const GuiOptions& launch);

// The reverse. No arguments give `launch`. Credentials are always those of `launch`.
absl::StatusOr<GuiOptions> OptionsFromAddress(const std::vector<std::string>& arguments,
                                              const GuiOptions& launch);

}  // namespace tracectl::gui
