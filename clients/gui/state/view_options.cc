#include "clients/gui/state/view_options.h"

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "clients/common/file_arguments.h"
#include "clients/common/filter_flags.h"
#include "clients/common/shell_command.h"
#include "clients/common/time_parsing.h"
#include "util/flags/command_line.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"

namespace tracectl::gui {
namespace {

std::string FullPath(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).lexically_normal();
}

}  // namespace

void AddViewFlags(ViewOptions* options, CLI::App& app) {
  app.option_defaults()->group("View");
  app.add_option("--select", options->selected_id, "Select the event with this id")
      ->type_name("ID");
  app.add_option("--search", options->search,
                 "Highlight the events whose name or category holds TEXT")
      ->type_name("TEXT");
  app.add_flag("--regex", options->regex, "The text of --search is a regular expression");
  app.add_option("--measure", "Measure a range, and show its totals")
      ->type_name("A..B")
      ->check(Into([options](const std::string& text) -> absl::Status {
        ASSIGN_OR_RETURN(options->measured, ParseRange(text, LocalZone()));
        return absl::OkStatus();
      }));
  AddList(app, "--measure-track", options->measured_tracks,
          "Keep --measure to a track or a group, named as for --pin")
      ->type_name("PATH");
  app.add_option("--show-tracks", options->track_filter, "Start with WORDS in the track filter")
      ->type_name("WORDS");
  AddList(app, "--pin", options->pinned, "Pin a track or a group, such as 'rank 2'")
      ->type_name("PATH");
  app.add_flag_callback(
      "--collapse", [options] { options->collapsed = true; }, "Start with one row for each rank");
  app.add_flag_callback(
      "--expand", [options] { options->collapsed = false; }, "Start with every track open");
  AddList(app, "--fold", options->folded, "Collapse a track or a group, named as for --pin")
      ->type_name("PATH");
  AddList(app, "--unfold", options->unfolded, "Expand one")->type_name("PATH");
  app.add_option("--scroll", options->scroll_px, "Start this many pixels down the tracks")
      ->type_name("PIXELS");
  app.add_flag("--no-align", options->unaligned,
               "Keep traces recorded far apart at their own times");
  app.add_flag("--flows", options->all_flows, "Draw all the flow arrows in view");
  app.add_flag("--wall-time", options->wall_time, "Label the ruler with the time of day");
  AddList(app, "FILE", options->files, kFileArgumentsHelp);
  AddFilterFlags(FilterScope::kEvents, &options->filter, app);
  AddConnectionFlags(&options->connection, app);
}

ViewOptions OptionsToOpenFiles(std::vector<std::string> files, const ViewOptions& before) {
  return {.files = std::move(files),
          .connection = {.credentials = before.connection.credentials,
                         .rules_file = before.connection.rules_file}};
}

ViewOptions OptionsToOpen(absl::string_view typed, const ViewOptions& before) {
  std::string text(absl::StripAsciiWhitespace(typed));
  if (const char* home = std::getenv("HOME"); home != nullptr && absl::StartsWith(text, "~/")) {
    text.replace(0, 1, home);
  }
  // A mistyped file name must not be taken for a host, and sent the user's token.
  std::error_code ignored;
  const size_t colon = text.rfind(':');
  int port = 0;
  const bool address = absl::StartsWith(text, "unix:") ||
                       (colon != std::string::npos && !absl::StrContains(text, '/') &&
                        absl::SimpleAtoi(text.substr(colon + 1), &port));
  if (!address || std::filesystem::exists(text, ignored)) return OptionsToOpenFiles({text}, before);
  return {.connection = {.server = text, .credentials = before.connection.credentials}};
}

std::string ViewCommand(const ViewOptions& options) {
  std::string command = "tracectl view";
  for (const std::string& file : options.files) AppendPath(FullPath(file), &command);
  const ConnectionOptions& connection = options.connection;
  AppendFlag("--server", connection.server, &command);
  AppendFlag("--hosts", connection.hosts, &command);
  AppendFlag("--job", connection.job, &command);
  if (!connection.rules_file.empty()) {
    AppendFlag("--rules", FullPath(connection.rules_file), &command);
  }
  for (const std::string& glob : connection.exclude) AppendFlag("--exclude", glob, &command);
  AppendFilter(options.filter, &command);
  AppendFlag("--select", options.selected_id, &command);
  AppendFlag("--search", options.search, &command);
  if (options.regex) command += " --regex";
  if (options.measured) AppendFlag("--measure", RangeText(*options.measured), &command);
  for (const std::string& path : options.measured_tracks) {
    AppendFlag("--measure-track", path, &command);
  }
  AppendFlag("--show-tracks", options.track_filter, &command);
  for (const std::string& path : options.pinned) AppendFlag("--pin", path, &command);
  if (options.collapsed) command += *options.collapsed ? " --collapse" : " --expand";
  for (const std::string& path : options.folded) AppendFlag("--fold", path, &command);
  for (const std::string& path : options.unfolded) AppendFlag("--unfold", path, &command);
  if (options.scroll_px > 0) AppendFlag("--scroll", std::to_string(options.scroll_px), &command);
  AppendFlag("--panel", absl::AsciiStrToLower(options.panel), &command);
  if (options.unaligned) command += " --no-align";
  if (options.all_flows) command += " --flows";
  if (options.wall_time) command += " --wall-time";
  return command;
}

}  // namespace tracectl::gui
