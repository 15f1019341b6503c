#include "clients/gui/web/tab.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/web/view_address.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

// ImGui's current context and the theme are global, so tabs take turns.
std::mutex imgui_turn;

const char* CssCursor(ImGuiMouseCursor shape) {
  switch (shape) {
    case ImGuiMouseCursor_TextInput:
      return "text";
    case ImGuiMouseCursor_ResizeAll:
      return "grabbing";
    case ImGuiMouseCursor_ResizeNS:
      return "ns-resize";
    case ImGuiMouseCursor_ResizeEW:
      return "ew-resize";
    case ImGuiMouseCursor_Hand:
      return "pointer";
    default:
      return "default";
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tab>> Tab::Open(const GuiOptions& options, const GuiOptions* launch,
                                               absl::string_view size, std::string notice) {
  std::unique_ptr<Tab> tab(new Tab(launch));
  const auto wake = [tab = tab.get()] {
    const absl::MutexLock lock(&tab->mutex_);
    tab->mail_.woken = true;
  };
  const std::scoped_lock turn(imgui_turn);
  SetPageSize(size, &tab->input_);
  ASSIGN_OR_RETURN(
      tab->app_,
      App::Create({.scale = tab->input_.scale, .dark = options.dark, .wake = wake}, options.view));
  UsePageClipboard(&tab->input_);
  if (!notice.empty()) tab->app_->workspace().Notify(std::move(notice));
  tab->thread_ = std::thread(&Tab::Run, tab.get());
  return tab;
}

Tab::~Tab() {
  {
    const absl::MutexLock lock(&mutex_);
    mail_.closing = true;
  }
  if (thread_.joinable()) thread_.join();
}

void Tab::Attach(std::shared_ptr<Socket> socket, absl::string_view size) {
  {
    const absl::MutexLock lock(&mutex_);
    std::swap(mail_.socket, socket);
    mail_.messages.insert(mail_.messages.end(), {"release", absl::StrCat("size ", size)});
    window_ = {};
  }
  if (socket != nullptr) socket->HangUp();
}

void Tab::Detach(const Socket* socket) {
  const absl::MutexLock lock(&mutex_);
  if (mail_.socket.get() != socket) return;
  mail_.socket = nullptr;
  // A key that stayed down would pan for ever.
  mail_.messages.emplace_back("release");
}

void Tab::Receive(const Socket* socket, std::string message) {
  const absl::MutexLock lock(&mutex_);
  if (mail_.socket.get() != socket) return;
  if (message == "shown") return window_.Shown(FrameClock::Read());
  mail_.messages.push_back(std::move(message));
}

bool Tab::attached() const {
  const absl::MutexLock lock(&mutex_);
  return mail_.socket != nullptr;
}

void Tab::Run() {
  for (Mail mail; !(mail = WaitForMail()).closing;) {
    if (std::exchange(socket_, mail.socket) != socket_) {
      encoder_ = {};
      sent_surroundings_.clear();
    }
    if (mail.woken || !mail.messages.empty()) frames_owed_ = 1 + App::kFramesAfterInput;
    if (frames_owed_ > 0 || app_->clock().due() <= FrameClock::Read()) {
      const std::scoped_lock turn(imgui_turn);
      app_->MakeCurrent();
      Handle(mail.messages);
      BuildFrame();
      frames_owed_ = std::max(frames_owed_ - 1, 0);
    }
    SendFrame();
  }
  const std::scoped_lock turn(imgui_turn);
  app_->MakeCurrent();
  app_.reset();
}

Tab::Mail Tab::WaitForMail() {
  const FrameClock& clock = app_->clock();
  absl::SleepFor(clock.now() + kPageFrameInterval - FrameClock::Read());
  const auto has_work = [this]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    return frames_owed_ > 0 || mail_.woken || mail_.closing || !mail_.messages.empty() ||
           (unsent_ && mail_.socket != nullptr && window_.open());
  };
  const absl::MutexLock lock(&mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&has_work), clock.due() - FrameClock::Read());
  return std::exchange(mail_, {.socket = mail_.socket});
}

// A press is read where the pointer and the wheel were before it. The frames after a key let a
// field that it opens take the text that follows, as when a slow link delivers "/gemm" at once.
void Tab::Handle(const std::vector<std::string>& messages) {
  int frames_due = 0;
  for (const std::string& message : messages) {
    const bool press = IsPress(message);
    if (press && &message != &messages.front()) frames_due = std::max(frames_due, 1);
    for (; frames_due > 0; --frames_due) BuildFrame();
    HandlePageMessage(message, &input_);
    if (press) frames_due = absl::StartsWith(message, "down ") ? 1 + App::kFramesAfterInput : 1;
    touched_ |= absl::StartsWith(message, "down ") || absl::StartsWith(message, "wheel ") ||
                ImGui::IsAnyMouseDown();
  }
}

void Tab::BuildFrame() {
  if (input_.scale != app_->scale()) {
    // The fonts opened once already.
    app_->SetScale(input_.scale).IgnoreError();
    encoder_ = {};
  }
  app_->BuildFrame({input_.width, input_.height}, input_.composition);
  unsent_ = true;
}

void Tab::SendFrame() {
  if (socket_ == nullptr || !unsent_) return;
  if (const auto copied = std::exchange(input_.copied, std::nullopt)) {
    socket_->SendText(absl::StrCat(R"({"copied":)", JsonText(*copied), "}"));
  }
  if (const absl::MutexLock lock(&mutex_); !window_.open()) return;
  unsent_ = false;
  std::unique_lock turn(imgui_turn);
  app_->MakeCurrent();
  const float scale = app_->scale();
  const std::string frame = encoder_.Encode(*ImGui::GetDrawData(), app_->atlas(), scale,
                                            static_cast<int>(std::lround(input_.width * scale)),
                                            static_cast<int>(std::lround(input_.height * scale)));
  const std::string surroundings = Surroundings();
  turn.unlock();
  if (std::exchange(sent_surroundings_, surroundings) != surroundings) {
    socket_->SendText(surroundings);
  }
  if (frame.empty()) return;
  if (const absl::MutexLock lock(&mutex_); mail_.socket == socket_) {
    window_.Sent(FrameClock::Read());
  }
  socket_->SendDeflated(frame);
}

// All that the page shows but the picture, as JSON.
std::string Tab::Surroundings() {
  std::string json = absl::StrCat(R"({"title":)", JsonText(app_->Title()), R"(,"cursor":")",
                                  CssCursor(ImGui::GetMouseCursor()), "\"");
  if (const std::optional<ImVec2> caret = TextCaret()) {
    absl::StrAppend(&json, R"(,"caret":[)", std::lround(caret->x), ",", std::lround(caret->y), "]");
  }
  Workspace& workspace = app_->workspace();
  if (touched_ && workspace.catalog().extent) {
    ViewOptions view = workspace.CurrentOptions();
    if (workspace.view().camera.mode() == Camera::Mode::kFollow) view.filter.clear_range();
    json += R"(,"view":[)";
    for (const std::string& word : AddressArguments(std::move(view), app_->dark(), launch_)) {
      absl::StrAppend(&json, json.back() == '[' ? "" : ",", JsonText(word));
    }
    json += "]";
  }
  return json + "}";
}

}  // namespace tracectl::gui
