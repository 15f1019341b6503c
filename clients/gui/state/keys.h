#pragma once

namespace tracectl::gui {

// Indexes into ImGui's array of keys. A key that types an ASCII character has that character's
// code, in lower case; these are the others that the program uses.
enum Key {
  kKeyBackspace = '\b',
  kKeyTab = '\t',
  kKeyEnter = '\r',
  kKeyEscape = 27,
  kKeyDelete = 127,
  kKeyLeft,
  kKeyRight,
  kKeyUp,
  kKeyDown,
  kKeyPageUp,
  kKeyPageDown,
  kKeyHome,
  kKeyEnd,
  kKeyInsert,
  kKeyF1,
};

}  // namespace tracectl::gui
