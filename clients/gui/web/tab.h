#pragma once

#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "clients/gui/app/app.h"
#include "clients/gui/app/gui_options.h"
#include "clients/gui/web/frame_encoder.h"
#include "clients/gui/web/page_input.h"
#include "clients/gui/web/send_window.h"
#include "clients/gui/web/socket.h"

namespace tracectl::gui {

// What one tab of a browser shows: an App on a thread of its own. It outlives its socket, so that a
// page that connects again finds all as it left it. Safe to use from any thread.
class Tab {
 public:
  // `launch` must outlive it. `size` is as for SetPageSize. `notice` is shown at first.
  static absl::StatusOr<std::unique_ptr<Tab>> Open(const GuiOptions& options,
                                                   const GuiOptions* launch, absl::string_view size,
                                                   std::string notice);
  Tab(const Tab&) = delete;
  Tab& operator=(const Tab&) = delete;
  ~Tab();

  // Hangs up on the socket that it had.
  void Attach(std::shared_ptr<Socket> socket, absl::string_view size);
  // These do nothing unless `socket` is the attached one.
  void Detach(const Socket* socket);
  void Receive(const Socket* socket, std::string message);

  bool attached() const;

 private:
  // What other threads have left for the tab's.
  struct Mail {
    std::vector<std::string> messages;
    std::shared_ptr<Socket> socket;
    bool woken = false;
    bool closing = false;
  };

  explicit Tab(const GuiOptions* launch) : launch_(*launch) {}

  void Run();
  Mail WaitForMail();
  void Handle(const std::vector<std::string>& messages);
  void BuildFrame();
  void SendFrame();
  std::string Surroundings();

  const GuiOptions& launch_;

  mutable absl::Mutex mutex_;
  Mail mail_ ABSL_GUARDED_BY(mutex_);
  SendWindow window_ ABSL_GUARDED_BY(mutex_);

  // The rest is the thread's own.
  PageInput input_;
  std::unique_ptr<App> app_;
  std::shared_ptr<Socket> socket_;
  FrameEncoder encoder_;
  std::string sent_surroundings_;
  int frames_owed_ = 0;
  // Whether the frame that was built last has yet to be sent.
  bool unsent_ = false;
  // Until the user does something, the address stays as it was given.
  bool touched_ = false;
  std::thread thread_;
};

}  // namespace tracectl::gui
