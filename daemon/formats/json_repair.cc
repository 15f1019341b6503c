#include "daemon/formats/json_repair.h"

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/chrome_json/json_mender.h"
#include "daemon/formats/chrome_json/json_tokens.h"

namespace tracectl {
namespace {

// Copies an object that needs no repair, as nearly all args are, and gives up on anything odd. It
// beats MendArgs() because its state fits in registers and the closing brace stops every loop.
bool AppendIfPlainObject(absl::string_view text, std::string* out) {
  if (text.size() < 2 || text.front() != '{' || text.back() != '}') return false;
  const char* at = text.begin();
  const char* copied = at;
  const auto skip_space = [&] {
    if (*at > ' ') return;
    if (*at == ' ' && at[1] > ' ') return static_cast<void>(++at);
    out->append(copied, at - copied);
    while (IsJsonSpace(*at)) ++at;
    copied = at;
  };
  const auto skip_string = [&] {
    at = SkipPlainText(at + 1, text.end());
    if (at == text.end()) return false;
    return *at++ == '"';
  };
  // A bit for each open container, set for an object, below a 1 that marks the top.
  uint64_t open = 1;
  while (true) {
    const char first = *at;
    if (first == '"') {
      if (!skip_string()) return false;
    } else if (first == '{' || first == '[') {
      if (open >> 63) return false;
      open = open << 1 | (first == '{');
      ++at;
    } else {
      at = SkipScalar(at);
      if (at == nullptr) return false;
    }
    skip_space();
    bool needs_comma = first != '{' && first != '[';
    for (; *at == (open & 1 ? '}' : ']'); needs_comma = true, skip_space()) {
      open >>= 1;
      if (++at != text.end() && open != 1) continue;
      out->append(copied, at - copied);
      return at == text.end() && open == 1;
    }
    if (needs_comma && *at++ != ',') return false;
    skip_space();
    if (open & 1) {
      if (*at != '"' || !skip_string() || *at != ':') return false;
      ++at;
      skip_space();
    }
  }
}

bool AppendMendedObject(absl::string_view object, std::string* out) {
  const size_t out_size = out->size();
  if (AppendIfPlainObject(object, out)) return true;
  out->resize(out_size);
  const Mended mended = MendArgs(object, out);
  if (mended.outcome == Mended::kWhole && mended.size == object.size()) return true;
  out->resize(out_size);
  return false;
}

struct ArgsMember {
  absl::string_view key;   // With its quotes.
  absl::string_view text;  // The key and the value.
};

std::vector<ArgsMember> MembersOf(absl::string_view clean_object) {
  std::vector<ArgsMember> members;
  std::string unused;
  for (size_t at = 0; (at = clean_object.find('"', at)) != absl::string_view::npos;) {
    const absl::string_view rest = clean_object.substr(at);
    const size_t key_size = MendValue(rest, &unused).size;
    const size_t value_at = rest.find(':', key_size) + 1;
    const size_t size = value_at + MendValue(rest.substr(value_at), &unused).size;
    members.push_back({rest.substr(0, key_size), rest.substr(0, size)});
    at += size;
  }
  return members;
}

}  // namespace

void AppendCleanArgs(absl::string_view args, std::string* out) {
  args = absl::StripAsciiWhitespace(args);
  if (args.empty() || args == "null") {
    out->append("{}");
    return;
  }
  const bool mended = args[0] == '{'
                          ? AppendMendedObject(args, out)
                          : AppendMendedObject(absl::StrCat("{\"args\":", args, "}"), out);
  if (!mended) AppendRawArgs(args, out);
}

std::string MergeArgs(absl::string_view begin_args, absl::string_view end_args) {
  std::string begin;
  std::string end;
  AppendCleanArgs(begin_args, &begin);
  AppendCleanArgs(end_args, &end);
  absl::flat_hash_set<absl::string_view> end_keys;
  for (const ArgsMember& member : MembersOf(end)) end_keys.insert(member.key);
  if (end_keys.empty()) return begin;

  std::string merged = "{";
  for (const ArgsMember& member : MembersOf(begin)) {
    if (!end_keys.contains(member.key)) absl::StrAppend(&merged, member.text, ",");
  }
  return merged.append(end, 1);
}

}  // namespace tracectl
