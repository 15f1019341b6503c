#include "clients/gui/layout/rows.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/state/track_choices.h"
#include "clients/gui/state/track_tree.h"
#include "gtest/gtest.h"

namespace tracectl::gui {
namespace {

// Two ranks to a host. Each has a log, which does not know its host, and a trace of a GPU.
v1::ListTracksResponse JobTracks(int ranks) {
  v1::ListTracksResponse listed;
  for (int rank = 0; rank < ranks; ++rank) {
    for (const std::string name : {"forward", "backward", "stream 7"}) {
      const bool gpu = name == "stream 7";
      v1::Track* track = listed.add_tracks();
      track->set_key(absl::StrCat(rank, name));
      track->set_name(name);
      track->set_kind(v1::EVENT_KIND_SLICE);
      track->set_rank(rank);
      track->set_host(gpu ? absl::StrCat("Node", rank / 2) : "");
      track->set_process(gpu ? "GPU 0" : "log");
      track->set_process_key(absl::StrCat(rank, gpu));
      track->set_from_log(!gpu);
      track->set_device(gpu ? v1::DEVICE_GPU : v1::DEVICE_CPU);
      track->set_lanes(gpu ? 100 : 1);
    }
  }
  return listed;
}

// One dot for each level of indent.
std::string Outline(const RowList& list) {
  std::string outline;
  for (const Row& row : list.rows) {
    absl::StrAppend(&outline, std::string(row.indent, '.'), row.node->title,
                    row.collapsed ? "+" : "", "|");
  }
  return outline;
}

v1::ListTracksResponse SampledTracks(int ranks) {
  v1::ListTracksResponse listed;
  for (int rank = 0; rank < ranks; ++rank) {
    for (const std::string name : {"activity", "main thread", "cpu_cores"}) {
      v1::Track* track = listed.add_tracks();
      track->set_key(absl::StrCat(rank, name));
      track->set_name(name);
      track->set_tid(name);
      track->set_kind(name == "cpu_cores" ? v1::EVENT_KIND_COUNTER : v1::EVENT_KIND_SLICE);
      track->set_rank(rank);
      track->set_process_key(absl::StrCat(rank));
      track->set_lanes(name == "main thread" ? 30 : 1);
      track->set_events(100);
    }
  }
  return listed;
}

TEST(Rows, SampledRanksCanBeCompared) {
  const auto outline = [](int ranks) {
    return Outline(LayOutRows(TrackTree(SampledTracks(ranks)), {}).scrolling);
  };
  EXPECT_EQ(outline(1), "rank 0|.activity|.main thread|.cpu_cores+|");
  EXPECT_TRUE(outline(3).ends_with("rank 2|.activity|.main thread+|.cpu_cores+|")) << outline(3);

  const TrackTree many(SampledTracks(9));
  const RowLayout layout = LayOutRows(many, {});
  ASSERT_EQ(layout.scrolling.rows[0].summary.size(), 1);
  EXPECT_EQ(layout.scrolling.rows[0].summary[0].node->title, "activity");
}

TEST(Rows, OneHostAndOneRunGetNoRow) {
  const TrackTree tree(JobTracks(1));
  EXPECT_EQ(Outline(LayOutRows(tree, {}).scrolling),
            "rank 0|.log|..forward|..backward|.GPU 0|..stream 7|");
}

TEST(Rows, TheProfilersOwnProcessesShareOneRowAtTheEnd) {
  v1::ListTracksResponse listed;
  for (const std::string process : {"Traces", "python", "Spans"}) {
    v1::Track* track = listed.add_tracks();
    track->set_name("thread");
    track->set_process(process);
    track->set_process_key(process);
    track->set_events(process == "python" ? 5000 : 1);
  }
  const TrackTree tree(listed);
  EXPECT_EQ(Outline(LayOutRows(tree, {}).scrolling), "python|.thread|other+|");
}

TEST(Rows, WhatSaysMostComesFirst) {
  v1::ListTracksResponse listed;
  const auto add = [&](const char* pid, const char* name, v1::EventKind kind, bool gpu,
                       int events) {
    v1::Track* track = listed.add_tracks();
    track->set_key(name);
    track->set_name(name);
    track->set_kind(kind);
    track->set_device(gpu ? v1::DEVICE_GPU : v1::DEVICE_CPU);
    track->set_pid(pid);
    track->set_process(pid);
    track->set_process_key(pid);
    track->set_events(events);
  };
  add("-1", "overhead", v1::EVENT_KIND_SLICE, false, 11);
  add("CPU", "idle thread", v1::EVENT_KIND_SLICE, false, 40);
  add("CPU", "main", v1::EVENT_KIND_SLICE, false, 9000);
  add("CPU", "reserved", v1::EVENT_KIND_COUNTER, true, 500);
  add("CPU", "allocated", v1::EVENT_KIND_COUNTER, true, 500);
  add("GPU", "stream", v1::EVENT_KIND_SLICE, true, 900);
  const TrackTree tree(listed, {.constant = {"reserved"}});
  EXPECT_EQ(Outline(LayOutRows(tree, {}).scrolling),
            "GPU|.stream|CPU|.allocated|.main|.idle thread|.constant+|other+|");
}

TEST(Rows, ALargeJobStartsAsOneRowOfPhasesForEachRank) {
  const TrackTree tree(JobTracks(512));
  const RowList rows = LayOutRows(tree, {}).scrolling;
  ASSERT_EQ(rows.rows.size(), 256U + 512U);
  EXPECT_TRUE(Outline(rows).starts_with("Node0|.rank 0+|.rank 1+|Node1|.rank 2+|"));
  EXPECT_EQ(rows.rows[3].node->note, "ranks 2-3");
  EXPECT_EQ(rows.rows[1].summary, (std::vector<TrackLane>{{tree.FindTrack("0forward"), 0},
                                                          {tree.FindTrack("0backward"), 0}}));
  EXPECT_EQ(rows.Find(tree.FindTrack("1stream 7")), &rows.rows[2]);
}

TEST(Rows, TheFilterTakesWordsAndRanks) {
  const TrackTree tree(JobTracks(8));
  const std::pair<std::string, std::string> cases[] = {
      {"3 FORW", "Node1|.rank 3|..log|...forward|"},
      {"rank 3 forw", "Node1|.rank 3|..log|...forward|"},
      {"0,7 stream 7", "Node0|.rank 0|..GPU 0|...stream 7|Node3|.rank 7|..GPU 0|...stream 7|"},
      {"node3 back", "Node3|.rank 6|..log|...backward|.rank 7|..log|...backward|"},
      {"stream 8", ""},
  };
  for (const auto& [filter, outline] : cases) {
    TrackChoices choices;
    choices.SetFilter(filter);
    EXPECT_EQ(Outline(LayOutRows(tree, choices).scrolling), outline) << filter;
  }
}

TEST(Rows, PinsAndFoldsOutlastTheTree) {
  TrackChoices choices;
  {
    const TrackTree before(JobTracks(1));
    choices.TogglePin(before.FindTrack("0stream 7")->path);
    choices.SetCollapsed(before.FindTrack("0forward")->parent->path, true);
  }
  const TrackTree tree(JobTracks(1));
  const RowLayout layout = LayOutRows(tree, choices);
  EXPECT_EQ(Outline(layout.pinned), "stream 7|");
  EXPECT_EQ(Outline(layout.scrolling), "rank 0|.log+|.GPU 0|");
}

TEST(Rows, UncoveringATrackUndoesWhateverHidesIt) {
  const TrackTree tree(JobTracks(20));
  TrackChoices choices;
  choices.SetDevice(v1::DEVICE_CPU);
  choices.SetFilter("forward");
  const TrackNode* track = tree.FindTrack("17stream 7");
  choices.Uncover(*track);
  const RowList rows = LayOutRows(tree, choices).scrolling;
  ASSERT_NE(rows.Find(track), nullptr);
  EXPECT_EQ(rows.Find(track)->node, track);
}

TEST(Rows, OnlyTheLanesInViewAreListed) {
  const TrackTree tree(JobTracks(1));
  const RowList rows = LayOutRows(tree, {}).scrolling;
  const TrackNode* track = tree.FindTrack("0stream 7");
  const Row& row = *rows.Find(track);
  std::vector<TrackLane> lanes;
  AppendLanes(rows, row.LaneTop(40) + 1, row.LaneTop(42) + 1, &lanes);
  EXPECT_EQ(lanes, (std::vector<TrackLane>{{track, 40}, {track, 41}, {track, 42}}));
}

}  // namespace
}  // namespace tracectl::gui
