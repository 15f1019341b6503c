#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Time by call stack. Stacks with the same names share a node. Sums stop at the largest int64.
class CallTree {
 public:
  using Name = uint32_t;
  using Node = uint32_t;
  // The empty stack.
  static constexpr Node kRoot = 0;

  Name Intern(const std::string& name);
  // Adds it if it is new.
  Node Child(Node parent, Name name);
  void AddSelfTime(Node node, int64_t self_ns);
  void Add(const v1::CallTree& other);

  // The same times, under stacks that run from callees to their callers.
  CallTree Inverted() const;
  // Leaves out the nodes with no time.
  v1::CallTree ToProto() const;

 private:
  struct Entry {
    Node parent = kRoot;
    Name name = 0;
    int64_t self_ns = 0;
  };

  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, Name> name_indexes_;
  std::vector<Entry> nodes_ = {Entry()};  // Each after its parent.
  absl::flat_hash_map<std::pair<Node, Name>, Node> children_;
};

}  // namespace tracectl
