#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "tracectl/v1/analysis.pb.h"

// Words for what samples show. Nothing is escaped.

namespace tracectl {

inline constexpr char kStacksAdvice[] = "'tracectl stacks' shows every rank's whole stack.";

// One word, as in the key `state`: "waiting".
absl::string_view WordFor(v1::Position::Activity activity);

// What a rank is doing: "reading /data/a.bin", "waiting in barrier", "stopped by a signal".
std::string DescribeActivity(const v1::Position& position);

// "Ranks 0-6 on gpu03: waiting in backward for 14 s, at step 812"
std::string DescribeGroup(const v1::StackGroup& group);

// These fill the finding and the advice of a diagnosis that has that field.
void WordStandstill(bool live, v1::Diagnosis* diagnosis);
void WordLeak(v1::Diagnosis* diagnosis);

// For a sampled job whose steps slowed on all ranks alike.
inline constexpr char kProfileAdvice[] =
    "Stacks cannot see inside a GPU or the network. 'tracectl profile --steps 3' has every rank "
    "record the same steps; then ask again.";

}  // namespace tracectl
