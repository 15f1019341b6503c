#include "util/flags/help_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace tracectl {
namespace {

constexpr size_t kHelpWidth = 100;
constexpr size_t kHelpIndent = 26;

// Appends `term`, and `text` wrapped in a column beside it.
void AppendHelpEntry(absl::string_view term, absl::string_view text, std::string* out) {
  std::string line = absl::StrCat("  ", term, " ");
  const auto end_line = [&] {
    line.erase(line.find_last_not_of(' ') + 1);
    absl::StrAppend(out, line, "\n");
    line.clear();
  };
  if (line.size() >= kHelpIndent) end_line();
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() + word.size() >= kHelpWidth) end_line();
    line.resize(std::max(line.size() + 1, kHelpIndent), ' ');
    absl::StrAppend(&line, word);
  }
  end_line();
}

std::string UsageOf(const Flag& flag) {
  const bool many =
      flag.arity == (flag.positional() ? Flag::Arity::kRepeated : Flag::Arity::kSeveral);
  return absl::StrCat(absl::StrReplaceAll(flag.usage, {{",-", ", -"}}), many ? "..." : "");
}

std::string UsageLine(absl::Span<const Syntax* const> path) {
  std::string line = absl::StrCat("Usage: ", CommandName(path), " [OPTION]...");
  for (const Flag& flag : path.back()->flags.all()) {
    if (flag.required && !flag.positional()) {
      absl::StrAppend(&line, " ", flag.names().back(), " ", flag.value_name());
    } else if (flag.required) {
      absl::StrAppend(&line, " ", UsageOf(flag));
    } else if (flag.positional()) {
      absl::StrAppend(&line, " [", UsageOf(flag), "]");
    }
  }
  return absl::StrCat(line, path.back()->commands.empty() ? "" : " COMMAND", "\n");
}

void AppendFlags(const Flags& flags, std::string* out) {
  absl::string_view heading;
  for (const Flag& flag : flags.all()) {
    if (flag.heading != heading) absl::StrAppend(out, "\n", flag.heading, ":\n");
    heading = flag.heading;
    AppendHelpEntry(UsageOf(flag), flag.help, out);
  }
}

}  // namespace

std::string CommandName(absl::Span<const Syntax* const> path) {
  return absl::StrJoin(path, " ",
                       [](std::string* out, const Syntax* syntax) { out->append(syntax->name); });
}

std::string HelpText(absl::Span<const Syntax* const> path) {
  const Syntax& syntax = *path.back();
  std::string text = absl::StrCat(UsageLine(path), syntax.summary, ".\n");
  if (!syntax.commands.empty()) text.append("\nCommands:\n");
  for (const Syntax& command : syntax.commands) {
    AppendHelpEntry(command.name, command.summary, &text);
  }
  AppendFlags(syntax.flags, &text);
  if (!syntax.footer.empty()) absl::StrAppend(&text, "\n", syntax.footer);
  if (!text.ends_with('\n')) text.push_back('\n');
  if (path.size() > 1) {
    absl::StrAppend(&text, "\n'", path.front()->name,
                    " --help' lists the options that all commands take.\n");
  }
  return text;
}

}  // namespace tracectl
