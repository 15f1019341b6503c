#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/catalog.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/state/time_span.h"
#include "clients/gui/state/view_options.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl::gui {

// The link to one daemon: connects and reconnects, chooses the run, and keeps its catalog current.
// UI thread only; nothing here blocks.
class Session {
 public:
  enum class Updates {
    kFollow,  // Subscribe to changes, and reconnect when the daemon is lost.
    kOnce,    // Read what is there now.
  };

  Session(Calls* calls, const ViewOptions& options, Updates updates);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Call it once a frame. If `take_new_run`, a run that appears replaces the one shown, unless the
  // user chose that one.
  void Update(bool take_new_run);

  void ChooseRun(const std::string& name);

  // The selected runs and the command line's filters, but for the device and the range.
  const v1::Filter& filter() const { return filter_; }
  // Empty until the first one comes. Nodes of its tree are valid for as long as it is held.
  const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }
  // All the daemon's runs, the newest last.
  const v1::ListRunsResponse& runs() const;
  // Where the events lie. It keeps up with a live run better than the catalog does.
  std::optional<TimeSpan> extent() const;
  // Where open slices of live sources end.
  int64_t NowNs() const;

  // Grows whenever events may have changed.
  uint64_t version() const { return version_; }
  // The version at which a trace last came, went or was replaced.
  uint64_t structure_version() const { return structure_version_; }

  // Whether the catalog covers all that the files held at the start, or could not be had.
  bool loaded() const { return loaded_; }
  // Null unless files are being read.
  const v1::Progress* progress() const;
  // Why there is no daemon or no catalog.
  const absl::Status& status() const { return link_.ok() ? catalog_call_.status() : link_; }
  // Whether it will try again by itself.
  bool reconnecting() const { return reconnecting_; }
  // Empty for a private daemon that reads files.
  const std::string& address() const { return address_; }
  bool is_private() const { return is_private_; }

 private:
  void Connect();
  void OnConnected();
  void OnLost(const absl::Status& status);
  void OnChange(const v1::Change& change);
  void PublishChanges();
  void TakeNewestRun(bool take_new_run);
  void SetRun(const std::string& name);
  void SubscribeToSelectedRuns();
  void UpdateCatalog();

  Calls& calls_;
  const ViewOptions options_;
  const Updates updates_;
  v1::Filter filter_;
  bool run_is_chosen_;
  absl::flat_hash_set<std::string> known_runs_;

  std::string address_;
  bool is_private_ = false;
  absl::Status link_;
  bool connected_ = false;
  bool ever_connected_ = false;
  bool reconnecting_ = false;
  std::optional<absl::Duration> retry_at_;

  bool waiting_ = true;
  bool loaded_ = false;
  std::optional<v1::Progress> wait_progress_;
  v1::Change change_;
  absl::Duration change_time_;
  // The last frame in which the daemon was there.
  absl::Duration connected_time_;
  bool unpublished_ = false;
  absl::Duration published_at_;
  uint64_t version_ = 1;
  uint64_t structure_version_ = 1;
  uint64_t runs_version_ = 1;
  std::shared_ptr<const Catalog> catalog_ = std::make_shared<Catalog>();

  Remote<v1::ListRunsRequest, v1::ListRunsResponse> runs_call_;
  Remote<v1::Filter, Catalog> catalog_call_;
  Call wait_call_;
  Call all_runs_subscription_;
  Call subscription_;
};

}  // namespace tracectl::gui
