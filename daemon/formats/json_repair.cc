#include "daemon/formats/json_repair.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/chrome_json/json_mender.h"

namespace tracectl {
namespace {

bool AppendMendedObject(absl::string_view object, std::string* out) {
  const size_t out_size = out->size();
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
