#include "clients/gui/web/view_address.h"

#include <utility>

#include "clients/common/shell_command.h"
#include "util/status_macros.h"

namespace tracectl::gui {

std::vector<std::string> AddressArguments(ViewOptions view, bool dark, const GuiOptions& launch) {
  if (!view.files.empty() && view.files == launch.view.files) {
    view.files.clear();
    view.connection = {};
  }
  std::vector<std::string> words = SplitCommand(ViewCommand(view));
  words.erase(words.begin(), words.begin() + 2);  // tracectl view
  if (!dark) words.emplace_back("--theme=light");
  return words;
}

absl::StatusOr<GuiOptions> OptionsFromAddress(const std::vector<std::string>& arguments,
                                              const GuiOptions& launch) {
  if (arguments.empty()) return launch;
  GuiOptions options;
  RETURN_IF_ERROR(ParseGuiOptions(arguments, &options).status());
  ViewOptions& view = options.view;
  const ConnectionOptions& asked = view.connection;
  if (view.files.empty() && asked.server.empty() && asked.hosts.empty() && asked.job.empty()) {
    view.files = launch.view.files;
    view.connection = launch.view.connection;
  }
  view.connection.credentials = launch.view.connection.credentials;
  view.connection.compress = launch.view.connection.compress;
  return options;
}

}  // namespace tracectl::gui
