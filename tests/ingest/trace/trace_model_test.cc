// Loads random traces, cut into tiny chunks and runs, and compares them with a naive model.

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

constexpr int64_t kModelBaseNs = 1'700'000'000'000'000'123;
constexpr int64_t kNever = 1'000'000;

struct ModelEvent {
  bool Is(absl::string_view phases) const { return phases.find(phase) != absl::string_view::npos; }

  char phase;
  std::string name;
  int tid;
  int64_t ts;
  int64_t end;  // kNever while it is open.
  int id;
  bool enclosing;
  std::string args;                  // Its members.
  const ModelEvent* nest = nullptr;  // Of an async begin: the first since its id had none open.
};
using Model = std::vector<ModelEvent>;

Model RandomModel(std::mt19937& random) {
  Model model(random() % 150);
  const int threads = random() % 8 == 0 ? 100 : 3;
  for (size_t i = 0; i < model.size(); ++i) {
    ModelEvent& event = model[i];
    event = {.phase = "XXXXXBBEEbeisstff"[random() % 17],
             .name = absl::StrCat("n", i),
             .tid = static_cast<int>(random() % threads),
             .ts = static_cast<int64_t>(random() % 40),
             .end = kNever,
             .id = static_cast<int>(random() % 6) * 3000,
             .enclosing = random() % 2 == 0};
    if (event.Is("X") && random() % 20 != 0) event.end = event.ts + random() % 12;
    if (event.Is("BEbe")) event.name = std::string(random() % 3, 'p');
    if (event.Is("stf") && i > 0 && random() % 2 == 0) {
      std::tie(event.tid, event.ts) = std::tie(model[i - 1].tid, model[i - 1].ts);
    }
    if (random() % 2 == 0) event.args = absl::StrCat("\"k", i, "\":\"字\"");
  }
  return model;
}

std::string EventJson(const ModelEvent& event, std::mt19937& random) {
  const auto number = [&](int64_t value) {
    return random() % 4 == 0 ? absl::StrCat("\"", value, "\"") : absl::StrCat(value);
  };
  std::vector<std::string> members = {absl::StrCat(R"("ph":")", std::string(1, event.phase), "\""),
                                      absl::StrCat(R"("name": ")", event.name, "\""),
                                      "\"tid\":" + number(event.tid), "\"ts\":" + number(event.ts),
                                      "\"id\":" + number(event.id)};
  if (event.end != kNever) members.push_back("\"dur\":" + number(event.end - event.ts));
  if (event.enclosing) members.emplace_back(R"("bp":"e")");
  if (!event.args.empty()) members.push_back("\"args\":{" + event.args + "}");
  std::ranges::shuffle(members, random);
  if (random() % 30 == 0) members.emplace_back("");  // A spare comma, which needs repair.
  return "{" + absl::StrJoin(members, random() % 2 == 0 ? "," : ",\n  ") + "}";
}

std::vector<ModelEvent*> InTimeOrder(Model& model, absl::string_view phases) {
  std::vector<ModelEvent*> events;
  for (ModelEvent& event : model) {
    if (event.Is(phases)) events.push_back(&event);
  }
  std::ranges::stable_sort(events, {}, &ModelEvent::ts);
  return events;
}

void PairNaively(Model& model) {
  std::map<std::pair<bool, int>, std::vector<ModelEvent*>> stacks;
  for (ModelEvent* event : InTimeOrder(model, "BEbe")) {
    auto& open = stacks[{event->Is("be"), event->Is("be") ? event->id : event->tid}];
    if (event->Is("Bb")) {
      if (event->Is("b")) event->nest = open.empty() ? event : open.back()->nest;
      open.insert(open.begin(), event);
      continue;
    }
    const auto begin = std::ranges::find_if(
        open, [&](ModelEvent* one) { return event->name.empty() || one->name == event->name; });
    if (begin == open.end()) continue;
    std::string& args = (*begin)->args;
    absl::StrAppend(&args, args.empty() || event->args.empty() ? "" : ",", event->args);
    (*begin)->end = event->ts;
    open.erase(begin);
  }
}

auto NestingOrder(const ModelEvent* slice) { return std::tuple(slice->ts, -slice->end, slice); }

const ModelEvent* BindNaively(const Model& model, const ModelEvent& point) {
  const ModelEvent* before = nullptr;
  std::vector<const ModelEvent*> slices;
  for (const ModelEvent& event : model) {
    if (&event < &point && event.Is("Xi")) before = &event;
    if (event.Is("XB") && event.tid == point.tid) slices.push_back(&event);
  }
  if (before && before->Is("X") && before->tid == point.tid && before->ts == point.ts)
    return before;
  std::ranges::sort(slices, {}, NestingOrder);
  const bool wants_next = point.Is("f") && !point.enclosing;
  const ModelEvent* innermost = nullptr;
  for (const ModelEvent* slice : slices) {
    if (wants_next && slice->ts >= point.ts) return slice;
    if (!wants_next && slice->ts <= point.ts && point.ts <= slice->end) innermost = slice;
  }
  return innermost;
}

std::vector<std::string> ArrowsNaively(Model& model) {
  const auto order = [](const ModelEvent* point) {
    return std::tuple(point->ts, absl::string_view("stf").find(point->phase), point);
  };
  std::vector<ModelEvent*> points = InTimeOrder(model, "stf");
  std::ranges::sort(points, {}, order);
  std::vector<std::string> arrows;
  for (const ModelEvent* to : points) {
    const ModelEvent* from = nullptr;
    std::vector<const ModelEvent*> starts;
    for (const ModelEvent* point : points) {
      if (point->id == to->id && point->Is("s")) starts.push_back(point);
      if (point->id == to->id && point->Is("st") && order(point) < order(to)) from = point;
    }
    if (from == nullptr && starts.size() == 1) from = starts[0];
    if (to->Is("s") || from == nullptr) continue;
    const ModelEvent* tail = BindNaively(model, *from);
    const ModelEvent* head = BindNaively(model, *to);
    if (tail && head) arrows.push_back(tail->name + ">" + head->name);
  }
  std::ranges::sort(arrows);
  return arrows;
}

// The tids of the async slices that share their nest with another.
std::map<const ModelEvent*, std::string> StacksNaively(Model& model) {
  std::map<const ModelEvent*, std::string> tids;
  std::vector<int64_t> stack_ends;
  for (const ModelEvent* first : InTimeOrder(model, "b")) {
    std::vector<const ModelEvent*> nest;
    for (const ModelEvent& event : model) {
      if (event.nest == first) nest.push_back(&event);
    }
    if (nest.size() < 2) continue;
    size_t stack = 0;
    while (stack < stack_ends.size() && stack_ends[stack] > first->ts) ++stack;
    stack_ends.resize(std::max(stack_ends.size(), stack + 1));
    for (const ModelEvent* slice : nest) {
      stack_ends[stack] = std::max(stack_ends[stack], slice->end);
      tids[slice] = absl::StrCat("async #", stack + 1);
    }
  }
  return tids;
}

std::vector<std::string> EventsNaively(Model& model) {
  std::map<const ModelEvent*, std::string> stacks = StacksNaively(model);
  const auto track = [&](const ModelEvent& event) {
    return event.Is("b") ? stacks[&event] : absl::StrCat(event.tid);
  };
  std::vector<ModelEvent*> slices = InTimeOrder(model, "XBb");
  std::ranges::sort(slices, {}, NestingOrder);
  std::map<std::string, std::vector<int64_t>> lane_ends;
  std::map<const ModelEvent*, size_t> lanes;
  for (const ModelEvent* slice : slices) {
    auto& ends = lane_ends[track(*slice)];
    size_t& lane = lanes[slice];
    while (lane < ends.size() && ends[lane] > slice->ts) ++lane;
    ends.resize(std::max(ends.size(), lane + 1));
    ends[lane] = slice->end;
  }
  std::vector<std::string> events;
  for (const ModelEvent& event : model) {
    if (!event.Is("XBbi")) continue;
    const int64_t dur_ns = event.end == kNever ? kOpenDuration : (event.end - event.ts) * 1000;
    events.push_back(absl::StrCat(event.name, " ", track(event), ".", lanes[&event], " ",
                                  kModelBaseNs + event.ts * 1000, "+", event.Is("i") ? 0 : dur_ns,
                                  " {", event.args, "}"));
  }
  return events;
}

std::vector<std::string> EventsAsStored(const LoadedText& loaded) {
  std::vector<std::string> events;
  for (const StoredEvent& event : loaded.events) {
    EXPECT_EQ(event.row.ordinal, events.size());
    events.push_back(absl::StrCat(event.name, " ", loaded.TrackOf(event).tid, ".", event.lane, " ",
                                  event.row.start_ns, "+", event.row.payload, " ", event.args));
  }
  return events;
}

// With `damage`, the starts of events that were never finished lie between the whole ones.
std::string TraceJson(const Model& model, bool damage, std::mt19937& random) {
  // What looks like events outside the list tempts wrong guesses.
  const std::string decoy = R"([{"ph":"X","ts":1},{"ph":"X","ts":2},{"ph":"X","ts":3}])";
  std::string text = R"({"before":)" + decoy + R"(,"traceEvents":[)";
  for (const ModelEvent& event : model) {
    std::string json = EventJson(event, random);
    if (damage && (&event == &model[0] || random() % 10 == 0)) {
      text += json.substr(0, 1 + random() % (json.size() - 1)) + std::string(random() % 3, '\0');
    } else if (!damage && random() % 10 == 0) {
      json.insert(1, "\"extra\":" + decoy + ",");
    }
    text += json + (&event == &model.back() ? "" : ",\n");
  }
  return absl::StrCat(text, R"(],"after":)", decoy, R"(,"baseTimeNanoseconds":)", kModelBaseNs,
                      "}");
}

TEST(TraceModelTest, AnyChunkingGivesWhatTheNaiveModelDoes) {
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    std::mt19937 random(seed);
    Model model = RandomModel(random);
    const bool damage = seed % 3 == 0 && !model.empty();
    const std::string text = TraceJson(model, damage, random);
    const TraceLoadOptions tiny = {.chunk_bytes = 1 + random() % 600, .run_bytes = random() % 2000};
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(seed % 2 ? Gzip(text) : text, tiny));
    PairNaively(model);
    ASSERT_EQ(EventsAsStored(loaded), EventsNaively(model)) << text;
    ASSERT_EQ(loaded.arrows, ArrowsNaively(model)) << text;
    ASSERT_EQ(loaded.trace.state, damage ? SourceState::kPartial : SourceState::kComplete) << text;

    LimitWorkers(1);
    const absl::StatusOr<LoadedText> at_once = LoadText(text);
    LimitWorkers(0);
    ASSERT_OK(at_once);
    ASSERT_EQ(EventsAsStored(*at_once), EventsAsStored(loaded)) << text;
    ASSERT_TRUE(at_once->trace.layout == loaded.trace.layout) << text;
    ASSERT_TRUE(at_once->trace.diagnostics == loaded.trace.diagnostics) << text;
  }
}

}  // namespace
}  // namespace tracectl
