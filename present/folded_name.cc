#include "present/folded_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace tracectl {
namespace {

size_t LeadingRun(absl::string_view text, bool (*belongs)(unsigned char)) {
  return std::ranges::find_if_not(text, belongs) - text.begin();
}

}  // namespace

std::string FoldName(absl::string_view name) {
  // Shorter hexadecimal numbers are sizes and flags, as in "gemm_128x0x64".
  constexpr size_t kLeastAddressDigits = 6;
  std::string folded;
  folded.reserve(name.size());
  while (!name.empty()) {
    folded.push_back(name.front());
    name.remove_prefix(1);
    size_t digits = 0;
    if (folded.back() == '#' && !folded.ends_with(")#") && !folded.ends_with("type#")) {
      digits = LeadingRun(name, absl::ascii_isdigit);
    } else if (folded.ends_with("0x") &&
               (folded.size() == 2 || !absl::ascii_isalnum(folded[folded.size() - 3]))) {
      digits = LeadingRun(name, absl::ascii_isxdigit);
      if (digits < kLeastAddressDigits) digits = 0;
    }
    if (digits > 0) folded.push_back('*');
    name.remove_prefix(digits);
  }
  return folded;
}

std::string FoldStepName(absl::string_view name) {
  const absl::string_view stem = WithoutNumber(name);
  return stem.size() == name.size() ? FoldName(stem) : FoldName(stem) + "*";
}

absl::string_view WithoutNumber(absl::string_view name) {
  while (!name.empty() && absl::ascii_isdigit(name.back())) name.remove_suffix(1);
  return name;
}

}  // namespace tracectl
