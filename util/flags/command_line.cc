#include "util/flags/command_line.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "util/text/duration.h"
#include "util/version.h"

namespace tracectl {
namespace {

// The program, and then the commands that were chosen.
std::vector<const CLI::App*> ChosenPath(const CLI::App& program) {
  std::vector<const CLI::App*> path = {&program};
  while (!path.back()->get_subcommands().empty()) path.push_back(path.back()->get_subcommands()[0]);
  return path;
}

// How many letters must be added, dropped, changed, or swapped with their neighbour.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// Offers the command, option or choice that is most like `typed`, if any is like it at all.
std::string SuggestionFor(absl::string_view typed, const std::vector<const CLI::App*>& path) {
  const std::string bare =
      absl::AsciiStrToLower(absl::ClippedSubstr(typed, typed.find_first_not_of('-')));
  size_t least_distance = bare.size() < 3 ? 1 : bare.size() < 7 ? 2 : 3;
  std::string suggestion;
  const auto consider = [&](absl::string_view word, absl::string_view written) {
    const size_t distance = EditDistance(bare, word);
    if (distance >= least_distance || written == typed) return;
    least_distance = distance;
    suggestion = absl::StrCat("; did you mean '", written, "'?");
  };
  for (const CLI::App* command : path.back()->get_subcommands(/*filter=*/{})) {
    if (!absl::StartsWith(typed, "-")) consider(command->get_name(), command->get_name());
  }
  for (const CLI::App* app : path) {
    for (const CLI::Option* option : app->get_options()) {
      if (option->get_lnames().empty() || option->get_group().empty()) continue;
      const std::string flag = "--" + option->get_lnames().front();
      consider(flag.substr(2), flag);
      const std::vector<std::string> choices = absl::StrSplit(option->get_type_name(), '|');
      if (choices.size() < 2) continue;
      for (const std::string& choice : choices) consider(choice, absl::StrCat(flag, " ", choice));
    }
  }
  return suggestion;
}

// Puts the commands before the options, which matter less.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    label("Positionals", "Arguments");
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    const std::string help =
        absl::StrCat(make_description(app), make_usage(app, std::move(name)), make_positionals(app),
                     make_subcommands(app, mode), make_groups(app, mode), "\n", make_footer(app));
    return absl::StrReplaceAll(help, {{"\n\n\n", "\n\n"}, {"?:\n", "?\n"}});
  }

  std::string make_subcommand(const CLI::App* command) const override {
    return absl::StrFormat("  %-12s %s\n", command->get_name(), command->get_description());
  }

  // The usage line tells all that there is to tell of an argument's form.
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->nonpositional() ? Formatter::make_option_opts(option) : "";
  }
};

// What CLI11 lets pass, or would report as a missing command. Empty if all is well.
std::string FindMistake(const CLI::App& program) {
  const std::vector<const CLI::App*> path = ChosenPath(program);
  const bool needs_command = !path.back()->get_subcommands(/*filter=*/{}).empty();
  for (const std::string& word : program.remaining(/*recurse=*/true)) {
    if (word == "--") continue;
    // What follows '=' is not repeated, since it may be a secret.
    if (word.starts_with('-')) {
      const std::string flag = word.substr(0, word.find('='));
      return absl::StrCat("unexpected option ", flag, SuggestionFor(flag, path));
    }
    if (!needs_command) return absl::StrCat("unexpected argument '", word, "'");
    return absl::StrCat("unknown command '", word, "'", SuggestionFor(word, path));
  }
  for (const CLI::App* app : path) {
    for (const CLI::Option* option : app->parse_order()) {
      // An empty value would pass for none, and is mostly a shell variable that is not set.
      const std::string type = option->get_type_name();
      if (type != "PATTERN" && type != "WORD" && std::ranges::count(option->results(), "") > 0) {
        return option->get_name() + ": the value is empty";
      }
    }
  }
  return needs_command ? "a command is missing" : "";
}

}  // namespace

std::unique_ptr<CLI::App> NewProgram(std::string name, std::string summary) {
  auto program = std::make_unique<CLI::App>(std::move(summary), name);
  program->set_help_flag("-h,--help", "Print this help");
  program->set_version_flag("--version", absl::StrCat(name, " ", kVersion), "Print the version");
  program->allow_extras()->fallthrough()->require_subcommand(0, 1)->group("Commands");
  program->formatter(std::make_shared<HelpFormatter>());
  return program;
}

absl::StatusOr<std::string> ParseCommandLine(CLI::App& program,
                                             const std::vector<std::string>& arguments) {
  std::string mistake;
  try {
    program.parse(std::vector(arguments.rbegin(), arguments.rend()));
    mistake = FindMistake(program);
  } catch (const CLI::CallForHelp&) {
    return program.help();
  } catch (const CLI::CallForVersion& version) {
    return absl::StrCat(version.what(), "\n");
  } catch (const CLI::ParseError& error) {
    mistake = error.what();
  }
  if (mistake.empty()) return "";
  const auto name = [](std::string* out, const CLI::App* app) { *out += app->get_name(); };
  return UsageError(
      absl::StrCat(mistake, "\nSee '", absl::StrJoin(ChosenPath(program), " ", name), " --help'."));
}

CLI::Validator Into(std::function<absl::Status(const std::string& value)> take) {
  return {[take](const std::string& text) { return std::string(take(text).message()); }, ""};
}

CLI::Validator WholeNumber(int64_t min, int64_t max) {
  const auto to_decimal = [min, max](std::string& text) -> std::string {
    int64_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < min || number > max) {
      return absl::StrCat("'", text, "' is not a whole number from ", min, " to ", max);
    }
    text = absl::StrCat(number);  // CLI11 would read 010 as octal.
    return "";
  };
  return {to_decimal, ""};
}

CLI::Validator DurationInNs() {
  const auto to_ns = [](std::string& text) {
    const absl::StatusOr<int64_t> duration_ns = ParseDurationNs(text);
    if (duration_ns.ok()) text = absl::StrCat(*duration_ns);
    return std::string(duration_ns.status().message());
  };
  return {to_ns, ""};
}

CLI::Option* AddList(CLI::App& app, std::string name, std::vector<std::string>& values,
                     std::string help) {
  CLI::Option* option = app.add_option(std::move(name), values, std::move(help));
  // With no extra values allowed, a positional argument takes only as many as it expects.
  constexpr int kAny = CLI::detail::expected_max_vector_size;
  const int expected = option->get_positional() ? kAny : 1;
  return option->expected(expected, expected)->allow_extra_args(false)->take_all();
}

CLI::Option* AddChoice(CLI::App& app, std::string name, std::string help,
                       std::vector<std::string> words, std::function<void(int index)> choose) {
  const auto take = [words, choose = std::move(choose)](const std::string& text) {
    const auto found = std::ranges::find(words, absl::AsciiStrToLower(text));
    if (found == words.end()) {
      return UsageError(absl::StrCat("'", text, "' is not one of ", absl::StrJoin(words, ", ")));
    }
    choose(found - words.begin());
    return absl::OkStatus();
  };
  return app.add_option(std::move(name))
      ->description(std::move(help))
      ->type_name(absl::StrJoin(words, "|"))
      ->check(Into(take));
}

}  // namespace tracectl
