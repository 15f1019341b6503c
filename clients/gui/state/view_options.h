#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "clients/common/connection_options.h"
#include "tracectl/v1/common.pb.h"

namespace CLI {
class App;
}

namespace tracectl {
class Connection;
}

namespace tracectl::gui {

// What to open and how to show it, as a command line says it.
struct ViewOptions {
  // Empty: ask the daemon that `connection` names.
  std::vector<std::string> files;
  ConnectionOptions connection;
  // If set, a private daemon that is reading `files` already, for another view.
  std::shared_ptr<const Connection> reader;
  // Its range is where the view starts, and hides nothing.
  v1::Filter filter;
  std::string selected_id;
  std::string search;
  bool regex = false;
  std::string track_filter;
  std::vector<std::string> pinned;
  std::optional<v1::Range> measured;
  std::vector<std::string> measured_tracks;
  // The title of the panel to open.
  std::string panel;
  bool wall_time = false;
  bool all_flows = false;
  // Unset: as suits the number of ranks. The two lists of paths are exceptions.
  std::optional<bool> collapsed;
  std::vector<std::string> folded;
  std::vector<std::string> unfolded;
  int scroll_px = 0;
  bool unaligned = false;
};

void AddViewFlags(ViewOptions* options, CLI::App& app);

// These open something else with the rules and the credentials of `before`. `typed` is a file or a
// directory, or else a daemon's address.
ViewOptions OptionsToOpenFiles(std::vector<std::string> files, const ViewOptions& before);
ViewOptions OptionsToOpen(absl::string_view typed, const ViewOptions& before);

// The reverse of the flags: a `tracectl view` command, quoted for a POSIX shell. Ranges must be
// absolute. It leaves out credentials, which are each user's own.
std::string ViewCommand(const ViewOptions& options);

}  // namespace tracectl::gui
