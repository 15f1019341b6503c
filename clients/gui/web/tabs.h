#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "clients/gui/app/gui_options.h"
#include "clients/gui/web/socket.h"
#include "clients/gui/web/tab.h"

namespace tracectl::gui {

// What a page says of itself as it connects.
struct PageGreeting {
  // Random, and the same until the page is loaded again.
  std::string id;
  std::string size;
  // Those of its address.
  std::vector<std::string> arguments;
};

// The tabs of one server, and the private daemon that reads the command line's files once for all
// of them. Safe to use from any thread.
class Tabs {
 public:
  static constexpr size_t kMaxTabs = 16;

  explicit Tabs(GuiOptions launch) : launch_(std::move(launch)) {}

  // Starts reading the files, so that the first page need not wait for that.
  absl::Status ReadFiles();

  // Attaches `socket` to the page's tab, which it opens if there is none.
  absl::StatusOr<std::shared_ptr<Tab>> Attach(const PageGreeting& page,
                                              std::shared_ptr<Socket> socket);
  // The page has gone for good.
  void Forget(const Tab* tab);

 private:
  absl::Status KeepReading() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<std::shared_ptr<Tab>> OpenTab(const PageGreeting& page)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const GuiOptions launch_;
  absl::Mutex mutex_;
  std::shared_ptr<const Connection> reader_ ABSL_GUARDED_BY(mutex_);
  // With their pages' ids, the oldest first.
  std::vector<std::pair<std::string, std::shared_ptr<Tab>>> tabs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tracectl::gui
