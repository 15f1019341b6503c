"""`tracectl view --web`, in a real Chromium. The page's address tells what the program shows."""
import base64
import contextlib
import http.client
import json
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Dict, List, Tuple
from urllib.parse import unquote, urlsplit

from browser import (COMMAND, CTRL, NO_DISPLAY, SHIFT, TRACECTL, Browser, Viewer, chromium,
                     eventually, viewer)
from relay import Relay

WIDTH, HEIGHT = 1000, 600

# The share of the canvas's pixels that are clearly not those of a PNG.
SHARE_THAT_DIFFERS = """(async () => {
    const bytes = Uint8Array.from(atob(arguments[0]), letter => letter.charCodeAt());
    const png = await createImageBitmap(new Blob([bytes]));
    if (png.width !== canvas.width || png.height !== canvas.height) return 1;
    const [ours, theirs] = [canvas, png].map(picture => {
      const context = new OffscreenCanvas(png.width, png.height).getContext('2d');
      context.drawImage(picture, 0, 0);
      return context.getImageData(0, 0, png.width, png.height).data;
    });
    return ours.filter((value, i) => Math.abs(value - theirs[i]) > 4).length / ours.length;
  })()"""


def write_trace(path: Path) -> None:
    events = []
    for step in range(200):
        host, gpu = {"pid": 1, "tid": 1}, {"pid": 0, "tid": 7}
        us, flow = step * 1000, {"cat": "ac2g", "name": "ac2g", "id": step}
        events += [
            {"ph": "X", "name": f"前向 🚀 {step % 7}", "ts": us, "dur": 900, **host},
            {"ph": "X", "name": "launch", "ts": us + 100, "dur": 50 + step, **host},
            {"ph": "X", "name": "gemm", "cat": "kernel", "ts": us + 600, "dur": 300, **gpu},
            {"ph": "s", "ts": us + 100, **flow, **host},
            {"ph": "f", "ts": us + 600, "bp": "e", **flow, **gpu},
            {"ph": "C", "name": "loss", "ts": us, "args": {"loss": 9 / (step + 1)}, **host}]
    path.write_text(json.dumps({"traceEvents": events}))


class ServedTest(unittest.TestCase):
    folder: Path
    trace: str
    served: Viewer

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.trace = str(cls.folder / "训练.json")
        write_trace(Path(cls.trace))
        cls.served = cls.enterClassContext(viewer(cls.trace))


class AdmissionTest(ServedTest):
    def status(self, target: str, **headers: str) -> int:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.served.port)) as link:
            link.request("GET", target, headers={name.replace("_", "-"): value
                                                 for name, value in headers.items()})
            return link.getresponse().status

    def test_only_its_own_page_with_the_token_is_admitted(self) -> None:
        token = urlsplit(self.served.url).query
        own = {"Host": "localhost:9", "Origin": "http://localhost:9"}
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Version": "13",
                   "Sec_WebSocket_Key": base64.b64encode(bytes(16)).decode()}
        refused: List[Tuple[str, Dict[str, str]]] = [
            ("", own), ("token=", own), (token[:-1], own), ("token=" + "0" * 32, own),
            (token, {"Host": "site.example:9", "Origin": "http://site.example:9"}),
            (token, {"Host": "localhost.example", "Origin": "http://localhost.example"}),
            (token, {**own, "Origin": "http://localhost:10"}), (token, {**own, "Origin": "null"})]
        for path, admitted in (("/", 200), ("/socket", 101)):
            more = upgrade if admitted == 101 else {}
            self.assertEqual(self.status(f"{path}?{token}", **own, **more), admitted)
            for query, headers in refused:
                with self.subTest(path=path, query=query, headers=headers):
                    self.assertEqual(self.status(f"{path}?{query}", **headers, **more), 403)
        self.assertEqual(self.status(f"/socket?{token}", **upgrade), 403)

    def test_it_listens_on_loopback_alone(self) -> None:
        listening = [line.split()[1] for table in Path("/proc/net").glob("tcp*")
                     for line in table.read_text().splitlines() if line.split()[3] == "0A"]
        port = f":{self.served.port:04X}"
        self.assertEqual([at for at in listening if at.endswith(port)], ["0100007F" + port])

    def test_failures_name_the_remedy(self) -> None:
        taken = f"--web --port {self.served.port}"
        for flags, remedy in (("", "add --web"), (taken, "leave out --port")):
            failed = subprocess.run([TRACECTL, "view", self.trace, *flags.split()], env=NO_DISPLAY,
                                    capture_output=True, text=True, timeout=60)
            self.assertEqual(failed.returncode, 1)
            self.assertIn(remedy, failed.stderr)


class PageTest(ServedTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.browser = cls.enterClassContext(chromium())
        cls.browser.devtools("Browser.grantPermissions",
                             permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])

    def open(self, url: str) -> str:
        """Ends with the address filled in."""
        tab = self.browser.open_tab(url, WIDTH, HEIGHT)
        eventually(lambda: self.browser.evaluate("document.title") == "训练.json - tracectl")
        self.browser.mouse("Moved", 600, 300)
        self.browser.press("Home")
        eventually(lambda: self.flag("--range").startswith("@"))
        return tab

    def flag(self, name: str) -> str:
        address = self.browser.evaluate("location.hash")
        words = [unquote(word) for word in address[1:].split("&")]
        return words[words.index(name) + 1] if name in words else ""

    def span(self, name: str = "--range") -> range:
        return range(*map(int, self.flag(name).replace("@", "").split("..")))

    def shows(self, *flags: str) -> bool:
        png = self.folder / "picture.png"
        subprocess.run([TRACECTL, "view", self.trace, "--screenshot", png, *flags], check=True)
        encoded = base64.b64encode(png.read_bytes()).decode()
        return bool(self.browser.evaluate(SHARE_THAT_DIFFERS, encoded) < 1e-4)

    def test_it_shows_what_a_screenshot_does_at_any_size_and_density(self) -> None:
        view = ["--range", "3ms..20ms", "--flows", "--theme=light"]
        self.browser.open_tab(self.served.url + "#" + "&".join(view), WIDTH, HEIGHT)
        eventually(lambda: self.shows(*view, "--size", f"{WIDTH}x{HEIGHT}"))
        self.browser.resize(800, 500, 1.5)
        eventually(lambda: self.shows(*view, "--size", "800x500", "--scale", "1.5"))
        # These frames are sent as changes to the ones before.
        self.browser.press("d", "w")
        eventually(lambda: self.flag("--range").startswith("@") and self.shows(
            "--range", self.flag("--range"), *view[2:], "--size", "800x500", "--scale", "1.5"))

    def test_keys_the_mouse_and_a_pinch_move_the_view(self) -> None:
        self.open(self.served.url)
        whole = self.span()
        self.browser.press("w")
        eventually(lambda: len(self.span()) < len(whole))
        before = self.span()
        self.browser.devtools("Input.synthesizePinchGesture", x=600, y=300, scaleFactor=2,
                              gestureSourceType="mouse")
        eventually(lambda: 0.4 < len(self.span()) / len(before) < 0.6)
        self.assertEqual(self.browser.evaluate("visualViewport.scale"), 1)
        before = self.span()
        self.browser.drag(600, 400, 700, 400)
        eventually(lambda: self.span().start < before.start)
        before = self.span()
        self.browser.mouse("Wheel", 600, 300, deltaX=50, deltaY=0)
        eventually(lambda: self.span().start > before.start)
        self.browser.drag(500, 400, 700, 400, SHIFT)
        eventually(lambda: self.flag("--measure"))
        self.assertGreater(len(self.span("--measure")), len(before) / 6)

    def test_text_comes_from_keys_an_input_method_and_the_clipboard(self) -> None:
        browser = self.browser
        relay = self.enterContext(contextlib.closing(Relay(self.served.port, delay=0.05)))
        self.open(relay.address_for(self.served.url))
        # The first letters are typed before the page knows of the field.
        browser.press(*"/gemm")
        eventually(lambda: self.flag("--search") == "gemm")
        browser.press("a", modifiers=COMMAND)
        browser.devtools("Input.imeSetComposition", text="qian", selectionStart=4, selectionEnd=4)
        browser.key("keyDown", "Escape", windowsVirtualKeyCode=229)
        browser.devtools("Input.insertText", text="前向")
        eventually(lambda: self.flag("--search") == "前向")
        browser.evaluate("navigator.clipboard.writeText(' 🚀 &#%+')")
        browser.key("keyDown", "v", CTRL, commands=["paste"])
        eventually(lambda: self.flag("--search") == "前向 🚀 &#%+")
        browser.press("a", "c", modifiers=COMMAND)
        eventually(lambda: browser.evaluate("navigator.clipboard.readText()") == "前向 🚀 &#%+")

    def test_tabs_are_apart_and_an_address_restores_a_view(self) -> None:
        browser = self.browser
        first = self.open(self.served.url)
        browser.press("w", *"/it's")
        eventually(lambda: self.flag("--search") == "it's")
        zoomed = self.span()
        self.open(browser.evaluate("location.href"))
        browser.press("c", modifiers=CTRL)
        command = f"--range @{zoomed.start}..@{zoomed.stop} --search 'it'\\''s'"
        eventually(lambda: command in browser.evaluate("navigator.clipboard.readText()"))
        browser.press("f")
        eventually(lambda: len(self.span()) > len(zoomed))
        browser.switch_to(first)
        browser.press("x")
        eventually(lambda: self.flag("--search") == "it'sx")
        self.assertEqual(self.span(), zoomed)
        children = [child for path in Path(f"/proc/{self.served.pid}/task").glob("*/children")
                    for child in path.read_text().split()]
        self.assertLessEqual(len(children), 1, "the tabs share one daemon")

    def test_it_is_silent_when_idle_and_goes_on_after_a_cut(self) -> None:
        relay = self.enterContext(contextlib.closing(Relay(self.served.port)))
        self.open(relay.address_for(self.served.url))
        self.browser.press(*"/ge")
        eventually(lambda: self.flag("--search") == "ge")

        def silent() -> bool:
            before = relay.up.bytes + relay.down.bytes
            time.sleep(1.2)
            return relay.up.bytes + relay.down.bytes == before
        eventually(silent)
        paints = len(self.browser.paints())
        relay.cut()
        eventually(lambda: len(self.browser.paints()) > paints)
        # No address says that a field is open.
        self.browser.press(*"mm")
        eventually(lambda: self.flag("--search") == "gemm")
