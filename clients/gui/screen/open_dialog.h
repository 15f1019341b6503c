#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/screen/commands.h"
#include "clients/gui/screen/folder_listing.h"

namespace tracectl::gui {

// Ctrl+O: a path to type, over a list of the recent files and of the folder that it names. What is
// chosen is read beside the open workspace, which it replaces only once it has events.
class OpenDialog {
 public:
  OpenDialog();

  // Draws into the current popup, and closes it when it is done.
  void Draw(Workspace& workspace, Requests* requests);

 private:
  using Entries = std::vector<FolderEntry>;
  struct Line {
    // What the field would hold for it.
    std::string path;
    // Null for a recent file.
    const FolderEntry* entry = nullptr;
  };

  void Start(const Workspace& workspace);
  // The typed text up to its last slash, and the rest.
  std::string TypedFolder() const;
  std::string TypedName() const;
  std::string Resolve(const std::string& typed) const;
  void SetTyped(std::string typed);
  void UpdateLines(Workspace& workspace);
  void DrawField(float width);
  void Complete();
  const Line* DrawLines(ImVec2 size);
  void DrawOpening(Requests* requests);

  // Where relative paths start.
  std::string home_folder_;
  std::string typed_;
  // Whether `typed_` is newer than the text in the field.
  bool retyped_ = false;
  DiskAnswer<Entries> folder_;
  DiskAnswer<std::vector<std::string>> recent_;

  // `lines_` are for these, and point into the listing.
  std::optional<std::string> lines_typed_;
  std::shared_ptr<const Entries> lines_listing_;
  std::shared_ptr<const std::vector<std::string>> lines_recent_;
  std::vector<Line> lines_;
  // The one that the arrow keys have marked, or -1.
  int marked_ = -1;
  // Keys that came while the folder was being read.
  bool wants_completion_ = false;
};

}  // namespace tracectl::gui
