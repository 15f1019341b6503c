#include "clients/gui/platform/sdl_input.h"

#include <cfloat>
#include <string>
#include <utility>

#include "SDL.h"
#include "clients/gui/state/keys.h"
#include "imgui.h"

namespace tracectl::gui {
namespace {

constexpr struct {
  SDL_Keycode sdl;
  int key;
  ImGuiKey imgui;
} kNamedKeys[] = {
    {SDLK_TAB, kKeyTab, ImGuiKey_Tab},
    {SDLK_LEFT, kKeyLeft, ImGuiKey_LeftArrow},
    {SDLK_RIGHT, kKeyRight, ImGuiKey_RightArrow},
    {SDLK_UP, kKeyUp, ImGuiKey_UpArrow},
    {SDLK_DOWN, kKeyDown, ImGuiKey_DownArrow},
    {SDLK_PAGEUP, kKeyPageUp, ImGuiKey_PageUp},
    {SDLK_PAGEDOWN, kKeyPageDown, ImGuiKey_PageDown},
    {SDLK_HOME, kKeyHome, ImGuiKey_Home},
    {SDLK_END, kKeyEnd, ImGuiKey_End},
    {SDLK_INSERT, kKeyInsert, ImGuiKey_Insert},
    {SDLK_DELETE, kKeyDelete, ImGuiKey_Delete},
    {SDLK_BACKSPACE, kKeyBackspace, ImGuiKey_Backspace},
    {SDLK_SPACE, ' ', ImGuiKey_Space},
    {SDLK_RETURN, kKeyEnter, ImGuiKey_Enter},
    {SDLK_KP_ENTER, kKeyEnter, ImGuiKey_Enter},
    {SDLK_ESCAPE, kKeyEscape, ImGuiKey_Escape},
    {SDLK_a, 'a', ImGuiKey_A},
    {SDLK_c, 'c', ImGuiKey_C},
    {SDLK_v, 'v', ImGuiKey_V},
    {SDLK_x, 'x', ImGuiKey_X},
    {SDLK_y, 'y', ImGuiKey_Y},
    {SDLK_z, 'z', ImGuiKey_Z},
};

// 0 for a key that the program has no use for.
int KeyIndex(const SDL_Keysym& key) {
  const SDL_Keycode code = key.sym;
  for (const auto& named : kNamedKeys) {
    if (named.sdl == code) return named.key;
  }
  if (code == SDLK_F1) return kKeyF1;
  if (code > 0 && code < 128) return code;
  // On a layout with no Latin letters, a key means what it would on an American one.
  const bool letter = key.scancode >= SDL_SCANCODE_A && key.scancode <= SDL_SCANCODE_Z;
  return letter ? 'a' + key.scancode - SDL_SCANCODE_A : 0;
}

void HandleKey(const SDL_KeyboardEvent& event, ImGuiIO& io) {
  // The Command key of a Mac that shows this window over X acts as Ctrl.
  io.KeyCtrl = (event.keysym.mod & (KMOD_CTRL | KMOD_GUI)) != 0;
  io.KeyShift = (event.keysym.mod & KMOD_SHIFT) != 0;
  io.KeyAlt = (event.keysym.mod & KMOD_ALT) != 0;
  const int index = KeyIndex(event.keysym);
  if (index != 0) io.KeysDown[index] = event.type == SDL_KEYDOWN;
}

void HandleButton(const SDL_MouseButtonEvent& event, ImGuiIO& io) {
  const bool down = event.type == SDL_MOUSEBUTTONDOWN;
  if (event.button == SDL_BUTTON_LEFT) io.MouseDown[ImGuiMouseButton_Left] = down;
  if (event.button == SDL_BUTTON_RIGHT) io.MouseDown[ImGuiMouseButton_Right] = down;
  if (event.button == SDL_BUTTON_MIDDLE) io.MouseDown[ImGuiMouseButton_Middle] = down;
}

void HandleWindow(const SDL_WindowEvent& event, ImGuiIO& io) {
  if (event.event == SDL_WINDOWEVENT_LEAVE && !io.MouseDown[ImGuiMouseButton_Left]) {
    io.MousePos = {-FLT_MAX, -FLT_MAX};
  }
}

std::string TakeSdlText(char* text) {
  std::string taken = text != nullptr ? text : "";
  SDL_free(text);
  return taken;
}

}  // namespace

SdlInput::SdlInput(float scale) : scale_(scale) {
  ImGuiIO& io = ImGui::GetIO();
  for (const auto& named : kNamedKeys) io.KeyMap[named.imgui] = named.key;
  io.SetClipboardTextFn = [](void*, const char* text) { SDL_SetClipboardText(text); };
  io.GetClipboardTextFn = [](void*) {
    static std::string pasted;
    pasted = TakeSdlText(SDL_GetClipboardText());
    return pasted.c_str();
  };
}

bool SdlInput::Handle(const SDL_Event& event, WindowInput* input) {
  ImGuiIO& io = ImGui::GetIO();
  switch (event.type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
      HandleKey(event.key, io);
      return event.key.repeat == 0;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
      HandleButton(event.button, io);
      io.MousePos = {event.button.x / scale_, event.button.y / scale_};
      return true;
    case SDL_MOUSEMOTION:
      io.MousePos = {event.motion.x / scale_, event.motion.y / scale_};
      return false;
    case SDL_MOUSEWHEEL:
      io.MouseWheel += event.wheel.preciseY;
      io.MouseWheelH -= event.wheel.preciseX;
      return false;
    case SDL_TEXTINPUT:
      io.AddInputCharactersUTF8(event.text.text);
      input->composition.clear();
      return false;
    case SDL_TEXTEDITING:
      input->composition = event.edit.text;
      return false;
    case SDL_TEXTEDITING_EXT:
      input->composition = TakeSdlText(event.editExt.text);
      return false;
    case SDL_DROPFILE:
      dropping_.push_back(TakeSdlText(event.drop.file));
      return false;
    case SDL_DROPCOMPLETE:
      input->dropped = std::exchange(dropping_, {});
      return true;
    case SDL_WINDOWEVENT:
      HandleWindow(event.window, io);
      return false;
    case SDL_QUIT:
      input->closed = true;
      return true;
    default:
      return false;
  }
}

}  // namespace tracectl::gui
