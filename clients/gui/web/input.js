'use strict';

// Passes the mouse, the keys and the clipboard on as the messages that page_input.h reads.

// With Ctrl or ⌘, these stay the browser's. V comes back as a paste event, as Shift+Insert does.
const BROWSER_SHORTCUTS = /^[lnqrtvw0-9+=_-]$/;
const NAMED_KEYS = /^(Arrow|Page|Backspace|Tab|Enter|Escape|Delete|Home|End|Insert|F1$)/;
const MAX_PASTED_CHARACTERS = 300000;
// What one notch of the wheel does, as in draw/timeline_pointer.cc.
const ZOOM_PER_NOTCH = 1.45, SCROLL_PER_NOTCH = 66, PAN_PER_NOTCH = 110;

class Input {
  constructor(canvas, field, send) {
    Object.assign(this, {canvas, field, send, typing: false});
    this.forget();
    const on = (target, types, handle) => {
      for (const type of types.split(' ')) {
        target.addEventListener(type, event => handle.call(this, event), {passive: false});
      }
    };
    on(canvas, 'pointerdown pointermove pointerup pointercancel', this.onPointer);
    on(canvas, 'pointerleave', event => event.buttons || send('leave'));
    // These would move the focus, open the browser's menu, or go back in its history.
    on(canvas, 'mousedown mouseup contextmenu', event => event.preventDefault());
    on(canvas, 'wheel', this.onWheel);
    on(canvas, 'gesturestart gesturechange', this.onSafariPinch);
    on(window, 'keydown', this.onKeyDown);
    on(window, 'keyup', this.onKeyUp);
    on(window, 'paste', this.onPaste);
    on(window, 'blur', () => { send('release'); this.forget(); });
    on(field, 'compositionupdate', event => send('compose ' + event.data));
    on(field, 'compositionend', () => { send('compose '); this.takeText(); });
    on(field, 'input', event => event.isComposing || this.takeText());
    canvas.focus();
  }

  // Once the program takes all keys and buttons to be up.
  forget() {
    this.modifiers = '0 0 0';
    this.buttons = 0;
    this.heldKeys = new Map();
  }

  // `caret` is set while a text field is open. An input method must be on only then, or it would
  // swallow W, A, S and D.
  setCaret(caret) {
    if (caret) {
      this.field.style.left = `${caret[0] - scrollX}px`;
      this.field.style.top = `${caret[1] - scrollY}px`;
    }
    if (Boolean(caret) === this.typing) return;
    this.typing = Boolean(caret);
    this.focus();
  }

  focus() { (this.typing ? this.field : this.canvas).focus({preventScroll: true}); }

  setModifiers({ctrlKey, metaKey, shiftKey, altKey}) {
    const modifiers = [ctrlKey || metaKey, shiftKey, altKey].map(held => held ? 1 : 0).join(' ');
    if (modifiers !== this.modifiers) this.send('modifiers ' + modifiers);
    this.modifiers = modifiers;
  }

  move(event) { this.send(`move ${Math.floor(event.pageX)} ${Math.floor(event.pageY)}`); }

  onPointer(event) {
    if (!event.isPrimary) return;
    if (event.type === 'pointerdown') {
      this.canvas.setPointerCapture(event.pointerId);
      this.focus();
    }
    this.setModifiers(event);
    this.move(event);
    // On a Mac, Ctrl and a click is a right click.
    const right = event.ctrlKey && event.buttons === 1 && navigator.platform.startsWith('Mac');
    const buttons = right ? 2 : event.buttons;
    if (buttons !== this.buttons) this.send('buttons ' + buttons);
    this.buttons = buttons;
  }

  zoom(event, logFactor) {
    this.setModifiers({ctrlKey: true});
    this.move(event);
    this.send(`wheel 0 ${clamp(logFactor / Math.log(ZOOM_PER_NOTCH), -1, 1)}`);
  }

  onWheel(event) {
    event.preventDefault();
    const pixels = [1, SCROLL_PER_NOTCH / 3, innerHeight][event.deltaMode];
    const x = event.deltaX * pixels, y = event.deltaY * pixels;
    // A pinch comes as a wheel with Ctrl, whose turn is 100 times the logarithm of its factor.
    if (event.ctrlKey || event.metaKey) return this.zoom(event, -y / 100);
    this.setModifiers(event);
    this.move(event);
    this.send(`wheel ${-x / PAN_PER_NOTCH} ${-y / SCROLL_PER_NOTCH}`);
  }

  onSafariPinch(event) {
    event.preventDefault();
    if (event.type === 'gesturechange') this.zoom(event, Math.log(event.scale / this.pinched));
    this.pinched = event.scale;
  }

  // On a layout with no Latin letters, a key means what it would on an American one.
  static nameOf({key, code}) {
    if (/^[ -~]$/.test(key)) return key.toLowerCase();
    if (NAMED_KEYS.test(key)) return key;
    return code.match(/^Key(.)$/)?.[1].toLowerCase();
  }

  onKeyDown(event) {
    // 229 marks a key that an input method has taken.
    if (event.isComposing || event.keyCode === 229) return;
    const name = Input.nameOf(event);
    const shortcut = (event.ctrlKey && !event.getModifierState('AltGraph')) || event.metaKey;
    const character = !shortcut && [...event.key].length === 1;
    this.setModifiers(event);
    if (shortcut ? BROWSER_SHORTCUTS.test(name) : event.shiftKey && name === 'Insert') return;
    // The field gets characters by itself. Before a new field is known here, they go from the keys.
    const inField = document.activeElement === this.field;
    if (name && !(character && inField)) event.preventDefault();
    if (character && !inField) this.send('text ' + event.key);
    if (!name) return;
    if (this.heldKeys.get(event.code) !== name) this.release(event.code);
    this.send('down ' + name);
    this.heldKeys.set(event.code, name);
    // A Mac does not tell of keys that are released while ⌘ is held.
    if (event.metaKey) [...this.heldKeys.keys()].forEach(code => this.release(code));
  }

  onKeyUp(event) {
    this.release(event.code);
    this.setModifiers(event);
  }

  release(code) {
    if (this.heldKeys.has(code)) this.send('up ' + this.heldKeys.get(code));
    this.heldKeys.delete(code);
  }

  takeText() {
    if (this.field.value) this.send('text ' + this.field.value);
    this.field.value = '';
  }

  onPaste(event) {
    event.preventDefault();
    this.send('paste ' + event.clipboardData.getData('text').slice(0, MAX_PASTED_CHARACTERS));
    this.setModifiers({ctrlKey: true});
    this.send('down v');
    this.send('up v');
  }
}
