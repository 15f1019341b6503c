"""Starts the built `tracectl view --web`, and drives a real Chromium through ChromeDriver."""
import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, NamedTuple
from urllib.parse import urlsplit

BUILD = Path(__file__).resolve().parents[2] / "build"
TRACECTL = str(Path(os.environ.get("TRACECTL_BIN", BUILD / "bin")).resolve() / "tracectl")
NO_DISPLAY = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", *["--no-sandbox"] * (os.geteuid() == 0)]
# The bits of the DevTools protocol.
ALT, CTRL, COMMAND, SHIFT = 1, 2, 4, 8

# Notes when each picture is painted, in milliseconds since the page was asked for.
WATCH_PAINTS = """
    window.paints = [];
    const put = CanvasRenderingContext2D.prototype.putImageData;
    CanvasRenderingContext2D.prototype.putImageData = function(...given) {
      put.apply(this, given);
      paints.push(performance.now());
    };"""


def eventually(holds: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


class Viewer(NamedTuple):
    url: str
    port: int
    pid: int


@contextlib.contextmanager
def viewer(*arguments: str) -> Iterator[Viewer]:
    with tempfile.TemporaryDirectory() as state, subprocess.Popen(
            [TRACECTL, "view", "--web", *arguments], env={**NO_DISPLAY, "XDG_STATE_HOME": state},
            text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout and process.stderr
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield Viewer(url, urlsplit(url).port or 0, process.pid)
        finally:
            process.terminate()


class Browser:
    def __init__(self, driver_port: int) -> None:
        self.driver_port = driver_port
        self.path = "/session"
        capabilities = {"alwaysMatch": {"goog:chromeOptions": {"args": CHROMIUM_FLAGS}}}
        self.path += "/" + self.call("POST", "", capabilities=capabilities)["sessionId"]

    def call(self, method: str, path: str, **body: Any) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.driver_port)) as link:
            link.request(method, self.path + path, json.dumps(body) if method == "POST" else None)
            reply = link.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.call("POST", "/goog/cdp/execute", cmd=command, params=parameters)

    def evaluate(self, expression: str, *arguments: Any) -> Any:
        return self.call("POST", "/execute/sync", script="return " + expression, args=arguments)

    def resize(self, width: int, height: int, density: float = 1) -> None:
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=density, mobile=False)

    def open_tab(self, url: str, width: int, height: int, density: float = 1) -> str:
        tab: str = self.call("POST", "/window/new", type="tab")["handle"]
        self.switch_to(tab)
        self.resize(width, height, density)
        self.devtools("Page.addScriptToEvaluateOnNewDocument", source=WATCH_PAINTS)
        self.call("POST", "/url", url=url)
        return tab

    def switch_to(self, tab: str) -> None:
        self.call("POST", "/window", handle=tab)

    def paints(self) -> List[float]:
        return list(self.evaluate("paints"))

    def await_stillness(self, seconds: float = 0.5) -> None:
        eventually(lambda: self.evaluate("performance.now() - paints.at(-1) > arguments[0]",
                                         seconds * 1000))

    def key(self, kind: str, key: str, modifiers: int = 0, **more: Any) -> None:
        event: Dict[str, Any] = {"code": "Key" + key.upper() if len(key) == 1 else key, **more}
        if kind == "keyDown" and len(key) == 1 and not modifiers & (CTRL | COMMAND):
            event["text"] = key
        self.devtools("Input.dispatchKeyEvent", type=kind, key=key, modifiers=modifiers, **event)

    def press(self, *keys: str, modifiers: int = 0) -> None:
        for key in keys:
            self.key("keyDown", key, modifiers)
            self.key("keyUp", key)

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.devtools("Input.dispatchMouseEvent", type="mouse" + kind, x=x, y=y, **more)

    def drag(self, x: float, y: float, to_x: float, to_y: float, modifiers: int = 0) -> None:
        self.mouse("Moved", x, y, modifiers=modifiers)
        self.mouse("Pressed", x, y, button="left", buttons=1, modifiers=modifiers)
        self.mouse("Moved", to_x, to_y, button="left", buttons=1, modifiers=modifiers)
        self.mouse("Released", to_x, to_y, button="left", modifiers=modifiers)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with subprocess.Popen(["chromedriver", "--port=0"], text=True,
                          stdout=subprocess.PIPE) as driver:
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout or ())
            browser = Browser(int(next(filter(None, ports))[1]))
            try:
                yield browser
            finally:
                browser.call("DELETE", "")
        finally:
            driver.terminate()
