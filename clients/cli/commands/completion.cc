#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/commands.h"
#include "clients/cli/terminal.h"

namespace tracectl {
namespace {

// `words` maps a command to what may follow it, and an option to the values that it may take.
constexpr char kCompletionScript[] = R"sh(# Completion for tracectl. In zsh, run bashcompinit first.
_tracectl() {
  local -A words
@WORDS@
  local word command=tracectl current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  for word in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    [[ -z ${words[$command:$word:options]-} ]] || command+=:$word
  done
  local offered=${words[$command:commands]-}
  if [[ $previous == -* && -n ${words[$previous]+takes a value} ]]; then
    offered=${words[$previous]}
  elif [[ $current == -* && $command == tracectl:view ]]; then
    offered=$(tracectl view --help 2>/dev/null | sed -nE 's/^  (-.,)?(--[a-z-]+).*/\2/p')
  elif [[ $current == -* ]]; then
    offered="${words[$command:options]} ${words[tracectl:options]}"
  fi
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -o default -F _tracectl tracectl
)sh";

void AppendWordsOf(const CLI::App& app, const std::string& key, std::string* out) {
  const auto define = [out](absl::string_view name, absl::string_view words) {
    absl::StrAppend(out, "  words[", name, "]='", words, "'\n");
  };
  std::vector<std::string> options;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) continue;
    const std::string name = options.emplace_back(option->get_name());
    if (option->get_expected() == 0 || absl::StrContains(*out, "[" + name + "]")) continue;
    const std::string values = option->get_type_name();
    define(name, absl::StrContains(values, '|') ? absl::StrReplaceAll(values, {{"|", " "}}) : "");
  }
  define(key + ":options", absl::StrJoin(options, " "));

  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands(/*filter=*/{})) {
    commands.push_back(command->get_name());
    AppendWordsOf(*command, key + ":" + commands.back(), out);
  }
  if (!commands.empty()) define(key + ":commands", absl::StrJoin(commands, " "));
}

class CompletionCommand : public Command {
 public:
  std::string Examples() const override { return "Examples:\n  source <(tracectl completion)\n"; }

  absl::Status Run(CommandContext& /*context*/) override {
    std::string words;
    AppendWordsOf(*CliProgram(/*whole=*/true).app, "tracectl", &words);
    return Print(absl::StrReplaceAll(kCompletionScript, {{"@WORDS@", words}}));
  }
};

}  // namespace

std::unique_ptr<Command> NewCompletionCommand() { return std::make_unique<CompletionCommand>(); }

}  // namespace tracectl
