#include "clients/gui/platform/wide_characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace tracectl::gui {
namespace {

constexpr ImWchar kFirstSurrogate = 0xD800;

// For each surrogate, the code point that has borrowed it, or 0.
std::array<char32_t, 2048> borrowers;

ImWchar Borrow(char32_t code_point) {
  const auto slot = std::ranges::find_if(
      borrowers, [&](char32_t borrower) { return borrower == code_point || borrower == 0; });
  if (slot == borrowers.end()) return IM_UNICODE_CODEPOINT_INVALID;
  *slot = code_point;
  return kFirstSurrogate + (slot - borrowers.begin());
}

// `bytes` has room for four. Returns how many it took.
int EncodeCharacter(ImWchar character, char* bytes) {
  return static_cast<int>(utf8proc_encode_char(static_cast<int>(CodePointOf(character)),
                                               reinterpret_cast<utf8proc_uint8_t*>(bytes)));
}

// ImGui's texts end at `end`, which may be null, or at a 0.
template <typename Char>
bool HasMore(const Char* text, const Char* end) {
  return (end == nullptr || text < end) && *text != 0;
}

}  // namespace

char32_t CodePointOf(ImWchar character) {
  const auto slot = static_cast<size_t>(character - kFirstSurrogate);
  return slot < borrowers.size() && borrowers[slot] != 0 ? borrowers[slot] : character;
}

// These stand in for functions of imgui_internal.h. layer.cmake has the same list.
int ImGuiCharFromUtf8(unsigned*, const char*,
                      const char*) __asm__("__real__Z18ImTextCharFromUtf8PjPKcS1_");
int CharFromUtf8(unsigned* character, const char* text,
                 const char* end) __asm__("__wrap__Z18ImTextCharFromUtf8PjPKcS1_");
int StrFromUtf8(ImWchar* out, int room, const char* text, const char* end,
                const char** rest) __asm__("__wrap__Z17ImTextStrFromUtf8PtiPKcS1_PS1_");
int StrToUtf8(char* out, int room, const ImWchar* text,
              const ImWchar* end) __asm__("__wrap__Z15ImTextStrToUtf8PciPKtS1_");
int CountUtf8Bytes(const ImWchar* text,
                   const ImWchar* end) __asm__("__wrap__Z27ImTextCountUtf8BytesFromStrPKtS0_");

int CharFromUtf8(unsigned* character, const char* text, const char* end) {
  const int size = ImGuiCharFromUtf8(character, text, end);
  utf8proc_int32_t wide = 0;
  if (size == 4 &&
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text), 4, &wide) == 4) {
    *character = Borrow(wide);
  }
  return size;
}

int StrFromUtf8(ImWchar* out, int room, const char* text, const char* end, const char** rest) {
  int size = 0;
  for (unsigned character = 0; size < room - 1 && HasMore(text, end); out[size++] = character) {
    text += CharFromUtf8(&character, text, end);
  }
  out[size] = 0;
  if (rest != nullptr) *rest = text;
  return size;
}

int StrToUtf8(char* out, int room, const ImWchar* text, const ImWchar* end) {
  int size = 0;
  for (char bytes[4]; HasMore(text, end); ++text) {
    const int length = EncodeCharacter(*text, bytes);
    if (size + length >= room) break;
    std::copy_n(bytes, length, out + size);
    size += length;
  }
  out[size] = 0;
  return size;
}

int CountUtf8Bytes(const ImWchar* text, const ImWchar* end) {
  int size = 0;
  for (char bytes[4]; HasMore(text, end); ++text) size += EncodeCharacter(*text, bytes);
  return size;
}

}  // namespace tracectl::gui
