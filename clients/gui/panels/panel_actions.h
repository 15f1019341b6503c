#pragma once

#include <string>

#include "clients/gui/control/workspace.h"
#include "tracectl/v1/common.pb.h"

// What more than one panel does with events and their names.

namespace tracectl::gui {

// An event's time as the ruler has it. Among files with dates, one without counts from its own 0.
std::string EventTimeText(const Workspace& workspace, int64_t time_ns);

// Puts `text` on the clipboard, and says so.
void Copy(Workspace& workspace, const std::string& text);

// 1 if N was pressed, -1 if Shift+N was, and else 0.
int StepKeyPressed();

// The label that tables have for an event's, in which a step's number or an address is "*".
v1::Label FoldedLabel(v1::Label label);

// Narrows `filter` to the events that a table's row with `label` counts. It may lack a category.
void NarrowToLabel(const v1::Label& label, v1::Filter* filter);

// Opens the Instances panel on those events.
void ListInstances(Workspace& workspace, const v1::Label& label);

// The lines of a menu for `label`; none if it has no name.
void DrawNameMenu(Workspace& workspace, const v1::Label& label);

}  // namespace tracectl::gui
