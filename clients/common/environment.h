#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace tracectl {

// Empty if it is not set.
inline std::string EnvironmentValue(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

// Where the clients keep what outlasts them: $XDG_STATE_HOME/tracectl, by default under
// ~/.local/state. Empty if the user has no home.
inline std::filesystem::path ClientStateDirectory() {
  const std::filesystem::path state = EnvironmentValue("XDG_STATE_HOME");
  if (state.is_absolute()) return state / "tracectl";
  const std::filesystem::path home = EnvironmentValue("HOME");
  return home.is_absolute() ? home / ".local/state/tracectl" : "";
}

}  // namespace tracectl
