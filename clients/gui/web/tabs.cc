#include "clients/gui/web/tabs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "clients/common/connection.h"
#include "clients/common/file_arguments.h"
#include "clients/gui/web/view_address.h"
#include "util/status_macros.h"

namespace tracectl::gui {

absl::Status Tabs::ReadFiles() {
  const absl::MutexLock lock(&mutex_);
  return launch_.view.files.empty() ? absl::OkStatus() : KeepReading();
}

absl::Status Tabs::KeepReading() {
  if (reader_ != nullptr && reader_->Call(&TraceStub::ListRuns, {}).ok()) return absl::OkStatus();
  const ViewOptions& view = launch_.view;
  ASSIGN_OR_RETURN(reader_, Connection::Open(view.connection, Connection::Purpose::kReadFiles));
  return AddFiles(*reader_, view.files, RunNameFor(view.files), /*follow=*/true);
}

absl::StatusOr<std::shared_ptr<Tab>> Tabs::Attach(const PageGreeting& page,
                                                  std::shared_ptr<Socket> socket) {
  const absl::MutexLock lock(&mutex_);
  auto known = std::ranges::find_if(tabs_, [&](const auto& tab) { return tab.first == page.id; });
  if (known == tabs_.end()) {
    ASSIGN_OR_RETURN(std::shared_ptr<Tab> opened, OpenTab(page));
    known = tabs_.emplace(tabs_.end(), page.id, std::move(opened));
  }
  known->second->Attach(std::move(socket), page.size);
  return known->second;
}

absl::StatusOr<std::shared_ptr<Tab>> Tabs::OpenTab(const PageGreeting& page) {
  if (tabs_.size() == kMaxTabs) {
    const auto lost =
        std::ranges::find_if(tabs_, [](const auto& tab) { return !tab.second->attached(); });
    if (lost == tabs_.end()) {
      return absl::ResourceExhaustedError(
          absl::StrCat(kMaxTabs, " tabs are open already. Close one, and load this page again."));
    }
    tabs_.erase(lost);
  }
  const absl::StatusOr<GuiOptions> asked = OptionsFromAddress(page.arguments, launch_);
  GuiOptions options = asked.value_or(launch_);
  ViewOptions& view = options.view;
  if (!view.files.empty() && view.files == launch_.view.files &&
      ToArguments(view.connection) == ToArguments(launch_.view.connection)) {
    RETURN_IF_ERROR(KeepReading());
    view.reader = reader_;
  }
  const std::string notice =
      asked.ok() ? "" : absl::StrCat("The address names no view: ", asked.status().message());
  return Tab::Open(options, &launch_, page.size, notice);
}

void Tabs::Forget(const Tab* tab) {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(tabs_, [&](const auto& entry) { return entry.second.get() == tab; });
}

}  // namespace tracectl::gui
