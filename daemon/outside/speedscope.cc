#include "daemon/outside/speedscope.h"

#include <simdjson.h>

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

std::string ShortText(std::string_view text) {
  return std::string(Utf8Prefix({text.data(), text.size()}, StackSamples::kMaxTextBytes));
}

// The first frame stands for those that are left out, so py-spy's indexes are one less than ours.
std::vector<CodeLine> FramesIn(simdjson::dom::array frames) {
  std::vector<CodeLine> lines = {{.function = "(frames left out)"}};
  for (const simdjson::dom::element frame : frames) {
    const int64_t line = std::clamp<int64_t>(frame["line"], 0, INT32_MAX);
    lines.push_back(
        {ShortText(frame["file"]), ShortText(frame["name"]), static_cast<uint32_t>(line)});
  }
  return lines;
}

StackSamples::Stack StackIn(simdjson::dom::array indexes, size_t frames) {
  StackSamples::Stack stack;
  for (const uint64_t index : indexes) {
    if (index >= frames - 1) throw simdjson::simdjson_error(simdjson::INDEX_OUT_OF_BOUNDS);
    stack.push_back(static_cast<uint32_t>(index + 1));
  }
  if (stack.size() > StackSamples::kMaxDepth) {
    constexpr size_t kHalf = StackSamples::kMaxDepth / 2;
    *stack.erase(stack.begin() + kHalf, stack.end() - kHalf) = 0;
  }
  return stack;
}

// A title is like: Thread 4242 "MainThread". Without `threading`, a thread has no name, and in a
// container it has another id.
bool IsMainThread(std::string_view title, pid_t pid) {
  return title.ends_with("\"MainThread\"") || title.starts_with(absl::StrCat("Thread ", pid, " "));
}

std::string ThreadNameIn(std::string_view title) {
  const size_t open = title.find('"'), close = title.rfind('"');
  return ShortText(open != title.npos && close > open + 1 ? title.substr(open + 1, close - open - 1)
                                                          : title);
}

StackSamples SamplesIn(simdjson::dom::element root, pid_t pid) {
  StackSamples samples{.frames = FramesIn(root["shared"]["frames"])};
  const simdjson::dom::array threads = root["profiles"];
  for (const simdjson::dom::element thread : threads) {
    std::vector<StackSamples::Stack> stacks;
    for (const simdjson::dom::array indexes : simdjson::dom::array(thread["samples"])) {
      if (indexes.size() == 0 || stacks.size() == StackSamples::kMaxSamples) continue;
      stacks.push_back(StackIn(indexes, samples.frames.size()));
    }
    if (stacks.empty()) continue;
    const std::string_view title = thread["name"];
    if (threads.size() == 1 || IsMainThread(title, pid)) {
      // A torn read can give a second thread of that name, with a sample or two.
      if (stacks.size() > samples.main_thread.size()) samples.main_thread = std::move(stacks);
    } else if (samples.other_threads.size() < StackSamples::kMaxThreads) {
      samples.other_threads.emplace_back(ThreadNameIn(title), std::move(stacks.back()));
    }
  }
  return samples;
}

}  // namespace

absl::StatusOr<StackSamples> ParseSpeedscope(const std::string& json, pid_t pid) {
  try {
    simdjson::dom::parser parser;
    StackSamples samples = SamplesIn(parser.parse(json), pid);
    if (samples.main_thread.empty()) return absl::DataLossError("py-spy saw no main thread");
    return samples;
  } catch (const simdjson::simdjson_error&) {
    return absl::DataLossError(json.empty() ? "py-spy failed" : "py-spy wrote no valid profile");
  }
}

}  // namespace tracectl
