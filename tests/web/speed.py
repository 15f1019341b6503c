"""Times the browser's display through a slow link. Its arguments are those of `tracectl view`.

`./dev bench web` runs it. Each line has what was measured, the value, the unit and the target.
"""
import contextlib
import statistics
import sys
import time

from browser import Browser, chromium, viewer
from relay import Relay

DELAY_SECONDS = 0.05
BITS_PER_SECOND = 20e6
WIDTH, HEIGHT = 1600, 900
SECONDS = 3


def report(what: str, value: float, unit: str, target: float = 0) -> None:
    print(what, value, unit, target, sep="\t", flush=True)


def time_first_picture(browser: Browser, url: str, density: int, label: str) -> None:
    """Until the last paint, so with all the events. The last tab stays open."""
    seconds = []
    for _ in range(3):
        browser.open_tab(url, WIDTH, HEIGHT, density)
        browser.await_stillness(1.5)
        seconds.append(browser.paints()[-1] / 1000)
    report(f"the first whole picture{label}", statistics.median(seconds), "s", int(density == 1))


def hold(browser: Browser, keys: str) -> None:
    for key in keys:
        browser.key("keyDown", key)
        time.sleep(SECONDS / len(keys))
        browser.key("keyUp", key)


def time_motion(browser: Browser, relay: Relay, what: str, keys: str, target: float) -> None:
    sent, began = relay.down.bytes, browser.evaluate("performance.now()")
    hold(browser, keys)
    ended = browser.evaluate("performance.now()")
    browser.await_stillness()
    paints = [paint for paint in browser.paints() if paint > began]
    moving = [paint for paint in paints if paint < ended]
    report(what, (len(moving) - 1) * 1000 / (ended - moving[0]), "frames/s", target)
    report(f"{what}, sent", (relay.down.bytes - sent) / len(paints) / 1000, "kB/frame")


def main() -> None:
    with viewer(*sys.argv[1:]) as served, chromium() as browser, contextlib.closing(
            Relay(served.port, DELAY_SECONDS, BITS_PER_SECOND)) as relay:
        for density, label in ((1, ""), (2, " at twice the density")):
            time_first_picture(browser, relay.address_for(served.url), density, label)
            browser.mouse("Moved", WIDTH / 2, HEIGHT / 2)
            time_motion(browser, relay, f"zooming{label}", "wwswswws", 0)
            time_motion(browser, relay, f"panning{label}", "da", 30 * (density == 1))
            png = browser.evaluate("atob(canvas.toDataURL().split(',')[1]).length")
            report(f"such a frame as a PNG{label}", png / 1000, "kB/frame")
            sent = relay.down.bytes + relay.up.bytes
            time.sleep(SECONDS)
            report(f"sent while idle{label}", relay.down.bytes + relay.up.bytes - sent, "bytes")


if __name__ == "__main__":
    main()
