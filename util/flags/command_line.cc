#include "util/flags/command_line.h"

#include <algorithm>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "util/flags/help_text.h"
#include "util/status_macros.h"
#include "util/version.h"

namespace tracectl {
namespace {

void Declare(const Flag& flag, CLI::App* app) {
  const std::string names = absl::StrJoin(flag.names(), ",");
  if (flag.arity == Flag::Arity::kSwitch) {
    app->add_flag(names)->disable_flag_override();
    return;
  }
  CLI::Option* option = app->add_option(names)->type_name(flag.value_name())->take_all();
  if (flag.arity == (flag.positional() ? Flag::Arity::kRepeated : Flag::Arity::kSeveral)) {
    option->expected(1, -1)->allow_extra_args();
  }
}

void Declare(const Syntax& syntax, CLI::App* app) {
  // What is missing or left over is reported by this file, with a remedy.
  app->allow_extras()->fallthrough()->require_subcommand(0, 1);
  for (const Flag& flag : syntax.flags.all()) Declare(flag, app);
  for (const Syntax& command : syntax.commands) {
    CLI::App* child = app->add_subcommand(command.name);
    // Only the chosen command's flags are declared, which keeps start-up short.
    child->preparse_callback([&command, child](size_t) { Declare(command, child); });
  }
}

// CLI11 takes "[a,b]" for a list, though it may name a file. A null, which no argument holds, hides
// the bracket from it.
std::vector<std::string> MaskedAndReversed(const std::vector<std::string>& arguments) {
  std::vector<std::string> masked(arguments.rbegin(), arguments.rend());
  for (std::string& argument : masked) {
    if (argument.ends_with(']')) argument.push_back('\0');
  }
  return masked;
}

std::string Unmasked(const std::string& argument) {
  return argument.substr(0, argument.find('\0'));
}

// CLI11 says "--limit: 1 required N missing", and "count was given a disallowed flag override".
std::string Reworded(absl::string_view error) {
  return absl::StrReplaceAll(error, {{"1 required ", "its value "},
                                     {" missing", " is missing"},
                                     {"was given a disallowed flag override", "takes no value"}});
}

// The program and the commands that were chosen, with what the parser found for each.
struct Chosen {
  std::vector<const Syntax*> syntaxes;
  std::vector<const CLI::App*> apps;
};

Chosen FindChosen(const Syntax& program, const CLI::App& root) {
  Chosen chosen{{&program}, {&root}};
  while (!chosen.apps.back()->get_subcommands().empty()) {
    const CLI::App* app = chosen.apps.back()->get_subcommands().front();
    chosen.apps.push_back(app);
    chosen.syntaxes.push_back(
        &*std::ranges::find(chosen.syntaxes.back()->commands, app->get_name(), &Syntax::name));
  }
  return chosen;
}

absl::Status SetFlag(const Flag& flag, const CLI::App& app) {
  const std::string name = flag.names().back();
  const std::vector<std::string>& values = app.get_option(name)->results();
  if (values.empty() && flag.required) return UsageError(absl::StrCat(name, " is missing"));
  if (values.size() > 1 && flag.arity == Flag::Arity::kOne) {
    return UsageError(absl::StrCat(name, " takes one value, but was given ", values.size()));
  }
  for (const std::string& value : values) {
    RETURN_IF_ERROR(WithContext(name, flag.set(Unmasked(value))));
  }
  return absl::OkStatus();
}

absl::Status UnknownOption(const std::string& name, const Syntax& command) {
  for (const Flag& flag : command.flags.all()) {
    if (flag.names().back() == name) {
      return UsageError(absl::StrCat("put ", name, " after '", command.name, "'"));
    }
  }
  return UsageError(absl::StrCat("there is no option ", name));
}

absl::Status RefuseLeftovers(const Chosen& chosen) {
  const bool needs_command = !chosen.syntaxes.back()->commands.empty();
  for (const std::string& leftover : chosen.apps.front()->remaining(/*recurse=*/true)) {
    const std::string word = Unmasked(leftover);
    if (word == "--") continue;
    // What follows '=' is not repeated, since it may be a secret.
    if (word.starts_with('-'))
      return UnknownOption(word.substr(0, word.find('=')), *chosen.syntaxes.back());
    return UsageError(needs_command ? absl::StrCat("there is no command '", word, "'")
                                    : absl::StrCat("'", word, "' is one argument too many"));
  }
  return needs_command ? UsageError("a command is missing") : absl::OkStatus();
}

absl::Status SetFlags(const Chosen& chosen) {
  RETURN_IF_ERROR(RefuseLeftovers(chosen));
  for (size_t level = 0; level < chosen.apps.size(); ++level) {
    for (const Flag& flag : chosen.syntaxes[level]->flags.all()) {
      RETURN_IF_ERROR(SetFlag(flag, *chosen.apps[level]));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ParsedCommandLine> ParseCommandLine(const Syntax& program,
                                                   const std::vector<std::string>& arguments) {
  CLI::App root;
  root.set_help_flag();
  const CLI::Option* help = root.add_flag("-h,--help");
  const CLI::Option* version = root.add_flag("--version");
  Declare(program, &root);
  absl::Status status;
  try {
    root.parse(MaskedAndReversed(arguments));
  } catch (const CLI::ParseError& error) {
    status = UsageError(Reworded(error.what()));
  }

  const Chosen chosen = FindChosen(program, root);
  if (*help) return ParsedCommandLine{.reply = HelpText(chosen.syntaxes)};
  if (*version) return ParsedCommandLine{.reply = absl::StrCat(program.name, " ", kVersion, "\n")};
  if (status.ok()) status = SetFlags(chosen);
  if (!status.ok()) {
    return UsageError(
        absl::StrCat(status.message(), "\nSee '", CommandName(chosen.syntaxes), " --help'."));
  }
  return ParsedCommandLine{.command = CommandName(absl::MakeSpan(chosen.syntaxes).subspan(1))};
}

}  // namespace tracectl
