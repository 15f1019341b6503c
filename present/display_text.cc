#include "present/display_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace tracectl {
namespace {

struct Character {
  int32_t code;  // Negative for an invalid byte.
  size_t bytes;
};

Character FirstCharacter(absl::string_view text) {
  int32_t code = 0;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes)} : Character{-1, 1};
}

bool IsPrintableAscii(absl::string_view text) {
  // With no early exit, this compiles to vector instructions.
  uint8_t greatest = 0;
  for (const char byte : text) greatest = std::max<uint8_t>(greatest, byte - ' ');
  return greatest <= '~' - ' ';
}

bool ControlsDisplay(int32_t code) {
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  switch (property.bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_FSI:
    case UTF8PROC_BIDI_CLASS_PDF:
    case UTF8PROC_BIDI_CLASS_PDI:
      return true;
    default:
      return property.category == UTF8PROC_CATEGORY_CC ||
             property.category == UTF8PROC_CATEGORY_ZL || property.category == UTF8PROC_CATEGORY_ZP;
  }
}

int ColumnsOf(Character character) {
  return character.code < 0 ? 1 : utf8proc_charwidth(character.code);
}

}  // namespace

std::string EscapeControls(absl::string_view text) {
  if (IsPrintableAscii(text)) return std::string(text);
  std::string escaped;
  while (!text.empty()) {
    const auto [code, bytes] = FirstCharacter(text);
    if (code >= 0 && !ControlsDisplay(code)) {
      escaped.append(text.data(), bytes);
    } else if (code == '\n' || code == '\r' || code == '\t') {
      escaped.append(code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    } else if (code < ' ') {
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<uint8_t>(text.front()));
    } else {
      // JSON may hold these characters as they are, and this way stays JSON.
      absl::StrAppendFormat(&escaped, "\\u%04x", code);
    }
    text.remove_prefix(bytes);
  }
  return escaped;
}

std::string EscapeControlsInLines(absl::string_view text) {
  return absl::StrJoin(absl::StrSplit(text, '\n'), "\n",
                       [](std::string* out, auto line) { out->append(EscapeControls(line)); });
}

int DisplayWidth(absl::string_view text) {
  if (IsPrintableAscii(text)) return std::ssize(text);
  int columns = 0;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    columns += ColumnsOf(character);
    text.remove_prefix(character.bytes);
  }
  return columns;
}

std::string FitToWidth(absl::string_view text, int columns, Cut cut) {
  // Not U+2026, which CJK terminals draw two columns wide and others one.
  constexpr absl::string_view kEllipsis = "..";
  const int width = DisplayWidth(text);
  if (width <= columns) return std::string(text);
  const int kept = columns - std::ssize(kEllipsis);
  if (kept < 0) return std::string(std::max(columns, 0), '.');

  size_t at = 0;
  for (int before = 0; at < text.size();) {
    const Character next = FirstCharacter(text.substr(at));
    const int next_columns = ColumnsOf(next);
    // An accent stays with its letter.
    if (next_columns > 0 &&
        (cut == Cut::kEnd ? before + next_columns > kept : width - before <= kept)) {
      break;
    }
    before += next_columns;
    at += next.bytes;
  }
  return cut == Cut::kEnd ? absl::StrCat(text.substr(0, at), kEllipsis)
                          : absl::StrCat(kEllipsis, text.substr(at));
}

}  // namespace tracectl
