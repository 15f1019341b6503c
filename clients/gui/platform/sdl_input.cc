#include "clients/gui/platform/sdl_input.h"

#include <cfloat>
#include <string>
#include <utility>

#include "SDL.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "imgui.h"

namespace tracectl::gui {
namespace {

constexpr std::pair<SDL_Keycode, int> kNamedKeys[] = {
    {SDLK_LEFT, kKeyLeft},      {SDLK_RIGHT, kKeyRight},   {SDLK_UP, kKeyUp},
    {SDLK_DOWN, kKeyDown},      {SDLK_PAGEUP, kKeyPageUp}, {SDLK_PAGEDOWN, kKeyPageDown},
    {SDLK_HOME, kKeyHome},      {SDLK_END, kKeyEnd},       {SDLK_INSERT, kKeyInsert},
    {SDLK_KP_ENTER, kKeyEnter}, {SDLK_F1, kKeyF1},
};

// 0 for a key that the program has no use for.
int KeyIndex(const SDL_Keysym& key) {
  const SDL_Keycode code = key.sym;
  for (const auto& [sdl, index] : kNamedKeys) {
    if (sdl == code) return index;
  }
  if (code > 0 && code < 128) return code;
  // On a layout with no Latin letters, a key means what it would on an American one.
  const bool letter = key.scancode >= SDL_SCANCODE_A && key.scancode <= SDL_SCANCODE_Z;
  return letter ? 'a' + key.scancode - SDL_SCANCODE_A : 0;
}

void HandleKey(const SDL_KeyboardEvent& event) {
  const auto held = [&](int modifiers) { return (event.keysym.mod & modifiers) != 0; };
  // The Command key of a Mac that shows this window over X acts as Ctrl.
  SetModifiers(held(KMOD_CTRL | KMOD_GUI), held(KMOD_SHIFT), held(KMOD_ALT));
  if (const int index = KeyIndex(event.keysym)) SetKey(index, event.type == SDL_KEYDOWN);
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
      HandleKey(event.key);
      left_alt_held_ = (event.key.keysym.mod & KMOD_LALT) != 0;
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
      // X sends the letter of a shortcut such as Alt+R as text too. The right Alt may be AltGr.
      if (!left_alt_held_) TypeText(event.text.text);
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
