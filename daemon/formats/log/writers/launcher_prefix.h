#pragma once

#include <yaml-cpp/yaml.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/time/stamp.h"
#include "util/text/pattern.h"

namespace tracectl {

// Who wrote a line, as far as the line says. Numbers are -1 and text is empty where it does not.
struct Author {
  int32_t task = -1;        // srun's or mpirun's: a rank, or a node if each task is a torchrun.
  int32_t local_rank = -1;  // torchrun's.
  int32_t rank = -1;        // In the whole job.
  // `rank` comes from a lone "[rank3]:", which is how PyTorch writes a global rank, but also how
  // `torchrun --role rank` writes a local one.
  bool rank_may_be_local = false;
  bool by_rule = false;  // A rule has added to what the prefixes say.
  int32_t pid = -1;      // Of a Ray actor or a vLLM process.
  absl::string_view name;
  absl::string_view host;
  absl::string_view node;  // A label for a host, pod or container. It proves no host.
  // A bare "7: " or "gpu07: " may be the program's own text.
  bool task_in_doubt = false;
  bool node_in_doubt = false;

  bool unknown() const {
    return (task & local_rank & rank & pid) < 0 && host.empty() && node.empty();
  }
  bool operator==(const Author&) const = default;
};

// The patterns under the rule files' `prefixes`, joined into one so that a line costs one search.
// Thread-safe.
class LauncherPrefixes {
 public:
  // Reads one entry. Errors are YamlErrors.
  static absl::StatusOr<Pattern> Parse(const YAML::Node& node);
  // A line may have any of `prefixes`, in this order.
  static absl::StatusOr<LauncherPrefixes> Join(std::span<const Pattern> prefixes);

  // Reads the line's prefixes into `author`, and returns the rest. `relayed` gets the time that a
  // container runtime added, if one did.
  absl::string_view Strip(const Subject& line, Author* author, Stamp* relayed) const;

  const Pattern& pattern() const { return joined_; }

 private:
  struct Group {
    int number;
    int meaning;
  };
  LauncherPrefixes(Pattern joined, std::vector<Group> groups)
      : joined_(std::move(joined)), groups_(std::move(groups)) {}

  Pattern joined_;
  std::vector<Group> groups_;
};

// Lines tend to begin alike, so this remembers which beginnings rule out every prefix. That takes a
// tenth of the time of a search. Not thread-safe, and only for one LauncherPrefixes.
class PrefixFilter {
 public:
  // `line` may be any bytes.
  bool MayHavePrefix(const LauncherPrefixes& prefixes, absl::string_view line);

 private:
  static constexpr size_t kHeadBytes = 12;  // Enough to see that a date is none.
  struct Verdict {
    std::array<char, kHeadBytes> head = {};
    bool may_have_prefix = true;
  };
  std::array<Verdict, 1024> verdicts_;
};

}  // namespace tracectl
