#include "daemon/formats/log/text/literal_index.h"

#include <hs/hs.h>

#include <algorithm>
#include <map>
#include <new>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/formats/log/text/required_literals.h"

namespace tracectl {
namespace {

// Shorter literals turn up by chance. Longer ones than the maximum are hardly rarer, and take
// Hyperscan ten times as long to compile.
constexpr size_t kDistinctiveBytes = 5;
constexpr size_t kMaxLiteralBytes = 16;

// Rules tend to share their longest text, such as " [INFO] step ", so prefer what sets one apart.
const LiteralChoice& MostSelective(const std::vector<LiteralChoice>& choices,
                                   const absl::flat_hash_map<LiteralChoice, int>& uses) {
  return *std::ranges::max_element(choices, {}, [&](const LiteralChoice& choice) {
    const size_t length = ShortestLength(choice);
    return std::tuple(std::min(length, kDistinctiveBytes), -uses.at(choice), length);
  });
}

struct SearchScratch {
  ~SearchScratch() { hs_free_scratch(space); }
  hs_scratch_t* space = nullptr;
};

// NOLINTNEXTLINE(google-runtime-int): the signature is Hyperscan's.
int CollectHit(unsigned literal, unsigned long long, unsigned long long end, unsigned, void* hits) {
  static_cast<std::vector<LiteralIndex::Hit>*>(hits)->push_back(
      {static_cast<uint32_t>(end), literal});
  return 0;
}

}  // namespace

LiteralIndex::LiteralIndex(std::span<const std::string> regexes) {
  std::vector<RequiredLiterals> required;
  absl::flat_hash_map<LiteralChoice, int> uses;
  for (const std::string& regex : regexes) {
    required.push_back(FindRequiredLiterals(regex));
    for (const LiteralChoice& choice : required.back().choices) ++uses[choice];
  }

  std::map<std::pair<std::string, bool>, std::vector<uint32_t>> users;
  for (uint32_t regex = 0; regex < required.size(); ++regex) {
    const auto& [choices, ignore_case] = required[regex];
    if (choices.empty()) {
      unindexed_.push_back(regex);
      continue;
    }
    for (const std::string& literal : MostSelective(choices, uses)) {
      std::vector<uint32_t>& list = users[{literal.substr(0, kMaxLiteralBytes), ignore_case}];
      if (list.empty() || list.back() != regex) list.push_back(regex);
    }
  }
  if (users.empty()) return;

  std::vector<const char*> texts;
  std::vector<size_t> lengths;
  std::vector<unsigned> flags;
  for (auto& [literal, list] : users) {
    texts.push_back(literal.first.data());
    lengths.push_back(literal.first.size());
    flags.push_back(literal.second ? HS_FLAG_CASELESS : 0);
    regexes_of_.push_back(std::move(list));
  }
  std::vector<unsigned> ids(users.size());
  std::iota(ids.begin(), ids.end(), 0);
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  if (hs_compile_lit_multi(texts.data(), flags.data(), ids.data(), lengths.data(), ids.size(),
                           HS_MODE_BLOCK, nullptr, &database, &error) == HS_SUCCESS) {
    database_.reset(database, hs_free_database);
  } else {  // The index only saves time, so do without.
    hs_free_compile_error(error);
    unindexed_.resize(regexes.size());
    std::iota(unindexed_.begin(), unindexed_.end(), 0);
  }
}

void LiteralIndex::Search(absl::string_view text, std::vector<Hit>* hits) const {
  hits->clear();
  if (!database_ || text.empty()) return;
  thread_local SearchScratch scratch;
  if (hs_alloc_scratch(database_.get(), &scratch.space) != HS_SUCCESS) throw std::bad_alloc();
  hs_scan(database_.get(), text.data(), text.size(), 0, scratch.space, CollectHit, hits);
}

}  // namespace tracectl
