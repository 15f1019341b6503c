#include "clients/gui/state/view_options.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "clients/common/filter_flags.h"
#include "clients/common/time_parsing.h"
#include "util/flags/command_line.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/ranks.h"

namespace tracectl::gui {
namespace {

std::string ShellWord(absl::string_view text) {
  const bool plain = std::ranges::all_of(
      text, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("@%+=:,./_-", c); });
  if (plain && !text.empty()) return std::string(text);
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string FullPath(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).lexically_normal();
}

std::string RangeText(const v1::Range& range) {
  return absl::StrCat("@", range.begin().unix_ns(), "..@", range.end().unix_ns());
}

// "EVENT_KIND_SLICE" is "slice" on a command line.
std::string EnumWord(absl::string_view name) {
  return absl::AsciiStrToLower(name.substr(name.rfind('_') + 1));
}

void AppendFlag(absl::string_view flag, absl::string_view value, std::string* command) {
  if (value.empty()) return;
  absl::StrAppend(command, " ", flag, absl::StartsWith(value, "-") ? "=" : " ", ShellWord(value));
}

void AppendFilter(const v1::Filter& filter, std::string* command) {
  for (const std::string& run : filter.runs()) AppendFlag("--run", run, command);
  for (const std::string& host : filter.hosts()) AppendFlag("--host", host, command);
  AppendFlag("--rank", FormatRanks(filter.ranks()), command);
  if (filter.device() != v1::DEVICE_UNSPECIFIED) {
    AppendFlag("--device", EnumWord(v1::Device_Name(filter.device())), command);
  }
  for (const int kind : filter.kinds()) {
    AppendFlag("--kind", EnumWord(v1::EventKind_Name(kind)), command);
  }
  for (const std::string& category : filter.categories()) AppendFlag("--cat", category, command);
  for (const std::string& name : filter.names()) AppendFlag("--name", name, command);
  for (const std::string& track : filter.tracks()) AppendFlag("--track", track, command);
  if (filter.has_min_dur_ns()) {
    AppendFlag("--min-dur", absl::StrCat(filter.min_dur_ns(), "ns"), command);
  }
  if (filter.has_range()) AppendFlag("--range", RangeText(filter.range()), command);
}

}  // namespace

void AddViewFlags(ViewOptions* options, CLI::App& app) {
  app.option_defaults()->group("View");
  app.add_option("--select", options->selected_id, "Select the event with this id")
      ->type_name("ID");
  app.add_option("--search", options->search,
                 "Highlight the events whose name or category holds TEXT")
      ->type_name("TEXT");
  app.add_option("--measure", "Mark a range and show its totals")
      ->type_name("A..B")
      ->check(Into([options](const std::string& text) -> absl::Status {
        ASSIGN_OR_RETURN(options->measured, ParseRange(text, LocalZone()));
        return absl::OkStatus();
      }));
  app.add_option("--show-tracks", options->track_filter, "Start with WORDS in the track filter")
      ->type_name("WORDS");
  AddList(app, "--pin", options->pinned, "Pin a track or a group, such as 'rank 2'")
      ->type_name("PATH");
  app.add_flag("--collapse", options->collapsed, "Start with one row for each rank");
  app.add_flag("--flows", options->all_flows, "Draw all the flow arrows in view");
  app.add_flag("--wall-time", options->wall_time, "Label the ruler with the time of day");
  AddList(app, "FILE", options->files,
          "Traces, logs or directories to open, instead of asking a daemon");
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
  for (const std::string& file : options.files) {
    absl::StrAppend(&command, " ", ShellWord(FullPath(file)));
  }
  const ConnectionOptions& connection = options.connection;
  AppendFlag("--server", connection.server, &command);
  AppendFlag("--hosts", connection.hosts, &command);
  AppendFlag("--job", connection.job, &command);
  if (!connection.rules_file.empty()) {
    AppendFlag("--rules", FullPath(connection.rules_file), &command);
  }
  AppendFilter(options.filter, &command);
  AppendFlag("--select", options.selected_id, &command);
  AppendFlag("--search", options.search, &command);
  if (options.measured) AppendFlag("--measure", RangeText(*options.measured), &command);
  AppendFlag("--show-tracks", options.track_filter, &command);
  for (const std::string& path : options.pinned) AppendFlag("--pin", path, &command);
  if (options.collapsed) command += " --collapse";
  if (options.all_flows) command += " --flows";
  if (options.wall_time) command += " --wall-time";
  return command;
}

}  // namespace tracectl::gui
