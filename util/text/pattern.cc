#include "util/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

// PCRE2's own limit counts the backtracks from one starting point, and not the bytes that each of
// them passes. So a search may take (starting points) x (limit) x (length) steps, and the limit is
// set to keep that product below kMostQuickSteps. A search that reaches it, or whose subject is too
// long for any, runs a slower program that counts every byte.
constexpr uint64_t kMostQuickSteps = uint64_t{1} << 27;
constexpr uint64_t kLeastBacktracks = 16;
constexpr uint64_t kMostBacktracks = 200'000;
constexpr int64_t kMeteredWork = 1'000'000;
constexpr int64_t kMeteredWorkPerByte = 200;

constexpr uint32_t kUnicode = PCRE2_UTF | PCRE2_UCP;

template <auto Free>
struct FreeWith {
  void operator()(auto* pointer) const { Free(pointer); }
};
using Code = std::unique_ptr<pcre2_code, FreeWith<pcre2_code_free>>;

Code CompileCode(const std::string& source, uint32_t options, int* error, size_t* offset) {
  // ALT_BSUX gives \uXXXX its meaning in Python.
  return Code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                            options | PCRE2_ALT_BSUX | PCRE2_NEVER_BACKSLASH_C, error, offset,
                            nullptr));
}

// Respells what Python and PCRE2 read differently: x{,3} and \U0001F680.
std::string FromPython(absl::string_view source) {
  std::string result;
  const auto copy = [&](size_t size) {
    absl::StrAppend(&result, source.substr(0, size));
    source.remove_prefix(std::min(size, source.size()));
  };
  for (bool in_class = false; !source.empty();) {
    const auto followed_by = [&](size_t at, absl::string_view set) {
      return std::min(source.find_first_not_of(set, at), source.size()) - at;
    };
    if (absl::StartsWith(source, "\\U") && followed_by(2, "0123456789abcdefABCDEF") >= 8) {
      absl::StrAppend(&result, "\\N{U+", source.substr(2, 8), "}");
      source.remove_prefix(10);
    } else if (absl::StartsWith(source, "\\Q")) {
      copy(source.find("\\E"));
    } else if (source[0] == '\\') {
      copy(2);
    } else if (in_class) {
      in_class = source[0] != ']';
      copy(1);
    } else if (source[0] == '[') {
      in_class = true;
      copy(absl::StartsWith(source, "[^") ? 2 : 1);
      if (absl::StartsWith(source, "]")) copy(1);
    } else {
      const bool lacks_minimum = absl::StartsWith(source, "{,") &&
                                 source.substr(2 + followed_by(2, "0123456789"), 1) == "}";
      copy(1);
      if (lacks_minimum) result.push_back('0');
    }
  }
  return result;
}

std::string AsLiteralPattern(absl::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (absl::ascii_ispunct(c)) pattern.push_back('\\');
    pattern.push_back(c);
  }
  return pattern;
}

// What a search needs besides its program. There is one per thread.
struct Workspace {
  Workspace() {
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
    pcre2_set_callout(context.get(), &Meter, this);
  }

  static int Meter(pcre2_callout_block* block, void* workspace) {
    auto& self = *static_cast<Workspace*>(workspace);
    const auto position = static_cast<int64_t>(block->current_position);
    self.work_left -= 1 + std::abs(position - std::exchange(self.position, position));
    return self.work_left < 0 ? PCRE2_ERROR_CALLOUT : 0;
  }

  std::unique_ptr<pcre2_match_data, FreeWith<pcre2_match_data_free>> data{
      pcre2_match_data_create(kMaxPatternGroups, nullptr)};
  std::unique_ptr<pcre2_jit_stack, FreeWith<pcre2_jit_stack_free>> stack{
      pcre2_jit_stack_create(32 << 10, 1 << 20, nullptr)};
  std::unique_ptr<pcre2_match_context, FreeWith<pcre2_match_context_free>> context{
      pcre2_match_context_create(nullptr)};
  const size_t* bounds = pcre2_get_ovector_pointer(data.get());
  int64_t work_left = 0;
  int64_t position = 0;
};

Workspace& WorkspaceOfThisThread() {
  thread_local Workspace workspace;
  return workspace;
}

}  // namespace

// Most patterns of the presets never meet a line, so machine code is made on first use.
class Pattern::Programs {
 public:
  struct Program {
    absl::once_flag compiled;
    Code code;
    bool jitted = false;
  };

  const Program& For(const Subject& subject) const {
    return subject.ascii && ascii ? Get(1, 0) : Get(2, kUnicode);
  }

  const Program& Metered() const { return Get(0, kUnicode | PCRE2_AUTO_CALLOUT); }
  const Program& Partial() const { return Get(3, kUnicode, PCRE2_JIT_PARTIAL_HARD); }

  std::string source;
  bool ascii = false;  // It means the same when read as bytes.
  Code checked;
  uint32_t group_count = 0;

 private:
  const Program& Get(int index, uint32_t options, uint32_t jit = PCRE2_JIT_COMPLETE) const {
    Program& program = programs_[index];
    absl::call_once(program.compiled, [&] {
      int error = 0;
      size_t offset = 0;
      program.code = CompileCode(source, options, &error, &offset);
      program.jitted = pcre2_jit_compile(program.code.get(), jit) == 0;
    });
    return program;
  }

  mutable std::array<Program, 4> programs_;
};

Pattern::Pattern(std::shared_ptr<const Programs> programs) : programs_(std::move(programs)) {}

absl::StatusOr<Pattern> Pattern::Compile(absl::string_view source, size_t* error_offset) {
  auto programs = std::make_shared<Programs>();
  programs->source = FromPython(source);
  programs->ascii = std::all_of(source.begin(), source.end(), absl::ascii_isascii) &&
                    !absl::StrContains(source, "\\u") &&
                    !absl::StrContains(programs->source, "\\N{");
  int error = 0;
  programs->checked = CompileCode(programs->source, kUnicode, &error, error_offset);
  if (!programs->checked) {
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(error, message, sizeof message);
    return absl::InvalidArgumentError(reinterpret_cast<const char*>(message));
  }
  pcre2_pattern_info(programs->checked.get(), PCRE2_INFO_CAPTURECOUNT, &programs->group_count);
  if (++programs->group_count > kMaxPatternGroups) {
    return absl::InvalidArgumentError(absl::StrCat(kMaxPatternGroups, " groups or more"));
  }
  return Pattern(std::move(programs));
}

absl::StatusOr<Pattern> Pattern::ForSearch(absl::string_view text, bool regex) {
  constexpr absl::string_view kIgnoreCase = "(?i)";
  size_t offset = kIgnoreCase.size();
  absl::StatusOr<Pattern> pattern =
      Compile(absl::StrCat(kIgnoreCase, regex ? text : AsLiteralPattern(text)), &offset);
  if (pattern.ok()) return pattern;
  if (!regex) return absl::InvalidArgumentError("the text to search for is too long");
  return absl::InvalidArgumentError(absl::StrCat(
      "bad regular expression at character ",
      std::max(offset, kIgnoreCase.size()) - kIgnoreCase.size(), ": ", pattern.status().message()));
}

SearchResult Pattern::Search(absl::string_view text) const {
  thread_local std::array<absl::string_view, kMaxPatternGroups> groups;
  return Search({text.empty() ? "" : text}, 0, groups.data());
}

SearchResult Pattern::Search(const Subject& subject, size_t from, absl::string_view* groups) const {
  Workspace& workspace = WorkspaceOfThisThread();
  const absl::string_view text = subject.text;
  const auto run = [&](const Programs::Program& program, uint64_t backtracks) {
    pcre2_set_match_limit(workspace.context.get(), backtracks);
    return (program.jitted ? pcre2_jit_match : pcre2_match)(
        program.code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
        PCRE2_NO_UTF_CHECK, workspace.data.get(), workspace.context.get());
  };
  const uint64_t backtracks = kMostQuickSteps / (text.size() * text.size() + 1);
  int found = PCRE2_ERROR_MATCHLIMIT;
  if (backtracks >= kLeastBacktracks) {
    found = run(programs_->For(subject), std::min(backtracks, kMostBacktracks));
  }
  if (found == PCRE2_ERROR_MATCHLIMIT) {
    workspace.position = static_cast<int64_t>(from);
    workspace.work_left = kMeteredWork + kMeteredWorkPerByte * static_cast<int64_t>(text.size());
    found = run(programs_->Metered(), kMostBacktracks + 8 * text.size());
  }
  if (found == PCRE2_ERROR_NOMATCH) return SearchResult::kNoMatch;
  if (found < 0) return SearchResult::kTooCostly;

  const size_t* bounds = workspace.bounds;
  for (int group = 0; group < group_count(); ++group, bounds += 2) {
    groups[group] = group < found && bounds[0] != PCRE2_UNSET
                        ? absl::string_view(text.data() + bounds[0], bounds[1] - bounds[0])
                        : absl::string_view();
  }
  return SearchResult::kMatch;
}

bool Pattern::MayMatchTextThatBegins(absl::string_view head) const {
  const Workspace& workspace = WorkspaceOfThisThread();
  pcre2_set_match_limit(workspace.context.get(), kMostBacktracks);
  return pcre2_match(programs_->Partial().code.get(), reinterpret_cast<PCRE2_SPTR>(head.data()),
                     head.size(), 0, PCRE2_PARTIAL_HARD, workspace.data.get(),
                     workspace.context.get()) != PCRE2_ERROR_NOMATCH;
}

int Pattern::group_count() const { return static_cast<int>(programs_->group_count); }

std::optional<int> Pattern::FindGroup(const std::string& name) const {
  const int group = pcre2_substring_number_from_name(programs_->checked.get(),
                                                     reinterpret_cast<PCRE2_SPTR>(name.c_str()));
  return group > 0 ? std::optional(group) : std::nullopt;
}

const std::string& Pattern::source() const { return programs_->source; }

}  // namespace tracectl
