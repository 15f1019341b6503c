#include "daemon/formats/log/pattern.h"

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

// PCRE2's own limit counts backtracking from one starting point, so it lets `\S+ x` take quadratic
// time. Longer subjects therefore run a slower program that counts every byte it passes.
constexpr uint32_t kMaxBacktracks = 200'000;
constexpr size_t kMeteredFromBytes = 8192;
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

// Python reads x{,3} as x{0,3}, and PCRE2 as plain text.
std::string WithExplicitMinimums(absl::string_view source) {
  std::string result;
  for (size_t at = 0; at < source.size(); ++at) {
    result.push_back(source[at]);
    if (source[at] == '\\' && at + 1 < source.size()) {
      result.push_back(source[++at]);
    } else if (absl::StartsWith(source.substr(at), "{,")) {
      const size_t end = source.find_first_not_of("0123456789", at + 2);
      if (end != absl::string_view::npos && source[end] == '}') result.push_back('0');
    }
  }
  return result;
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
    if (subject.text.size() >= kMeteredFromBytes) return Get(0, kUnicode | PCRE2_AUTO_CALLOUT);
    return subject.ascii && ascii ? Get(1, 0) : Get(2, kUnicode);
  }

  std::string source;
  bool ascii = false;  // It means the same when read as bytes.
  Code checked;
  uint32_t group_count = 0;

 private:
  const Program& Get(int index, uint32_t options) const {
    Program& program = programs_[index];
    absl::call_once(program.compiled, [&] {
      int error = 0;
      size_t offset = 0;
      program.code = CompileCode(source, options, &error, &offset);
      program.jitted = pcre2_jit_compile(program.code.get(), PCRE2_JIT_COMPLETE) == 0;
    });
    return program;
  }

  mutable std::array<Program, 3> programs_;
};

Pattern::Pattern(std::shared_ptr<const Programs> programs) : programs_(std::move(programs)) {}

absl::StatusOr<Pattern> Pattern::Compile(absl::string_view source, size_t* error_offset) {
  auto programs = std::make_shared<Programs>();
  programs->source = WithExplicitMinimums(source);
  programs->ascii = std::all_of(source.begin(), source.end(), absl::ascii_isascii) &&
                    !absl::StrContains(source, "\\u");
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

SearchResult Pattern::Search(const Subject& subject, size_t from, absl::string_view* groups) const {
  thread_local Workspace workspace;
  const absl::string_view text = subject.text;
  workspace.position = static_cast<int64_t>(from);
  workspace.work_left = kMeteredWorkPerByte * static_cast<int64_t>(text.size());
  pcre2_set_match_limit(workspace.context.get(), kMaxBacktracks + 8 * text.size());

  const Programs::Program& program = programs_->For(subject);
  const int found = (program.jitted ? pcre2_jit_match : pcre2_match)(
      program.code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
      PCRE2_NO_UTF_CHECK, workspace.data.get(), workspace.context.get());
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

int Pattern::group_count() const { return static_cast<int>(programs_->group_count); }

std::optional<int> Pattern::FindGroup(const std::string& name) const {
  const int group = pcre2_substring_number_from_name(programs_->checked.get(),
                                                     reinterpret_cast<PCRE2_SPTR>(name.c_str()));
  return group > 0 ? std::optional(group) : std::nullopt;
}

const std::string& Pattern::source() const { return programs_->source; }

}  // namespace tracectl
