"""Tries files that are past a limit, or that tempt quadratic work, under a cap on memory and time.

Exits with 1 if one is not refused or counted as docs/reliability.md says, or if ten times the size
takes far more than ten times as long.
"""
import gzip
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterable

from soak import BIN, RULES, require

MAX_BYTES = 2 << 30
MAX_SECONDS = 60
EPOCH_MS = 1_700_000_000_000
MORE_RULES = r"""    - {name: greedy, start_pattern: '^(\d+) (a|aa)+$', end_pattern: '^(\d+) never'}
"""


def event(ts: int, dur: int = 1, name: str = "op", tid: int = 1, args: str = "{}") -> str:
    return f'{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{ts},"dur":{dur},"args":{args}}}'


def trace(events: Iterable[str]) -> bytes:
    return ('{"traceEvents":[' + ",\n".join(events) + "]}").encode()


def edge(ms: int, step: int, which: str) -> str:
    return f"{EPOCH_MS + ms} step {step} {which}\n"


def log(spans: Iterable[tuple[int, int]]) -> bytes:
    return "".join(edge(start, step, "start") + edge(end, step, "end")
                   for step, (start, end) in enumerate(spans)).encode()


# What each file must be told, by its message or by the name of a diagnostic.
PAST_A_LIMIT: dict[str, tuple[Callable[[], bytes], str]] = {
    "a line of 200 MB": (lambda: log([(0, 1)]) + b"x" * 200_000_000 + b"\n", "long"),
    "an event of 200 MB": (
        lambda: trace([event(0), event(1, args=f'{{"a":"{"x" * 200_000_000}"}}')]), "too_large"),
    "args nested a million deep": (
        lambda: trace([event(0), event(1, args='{"a":' + "[" * 10**6)]), "partial"),
    "10 GB of spaces, gzipped": (
        lambda: gzip.compress(trace([event(0)])[:-2]) + gzip.compress(b" " * 10**7) * 1000, "expands"),
    "3 million threads": (lambda: trace(event(0, tid=i) for i in range(3_000_000)), "tracks"),
    "a million open log slices": (
        lambda: "".join(edge(i, i, "start") for i in range(10**6)).encode(), "open"),
    "a pattern that backtracks": (
        lambda: log([(0, 1)]) + f"{EPOCH_MS} {'a' * 60} b\n".encode() * 1000, "pattern"),
}

SHAPES: dict[str, Callable[[int], bytes]] = {
    "trace, overlapping slices": lambda n: trace(event(i, n) for i in range(n)),
    "trace, distinct names": lambda n: trace(event(i, name=f"op{i}") for i in range(n)),
    "trace, distinct threads": lambda n: trace(event(i, tid=i) for i in range(n)),
    "trace, reversed order": lambda n: trace(event(n - i) for i in range(n)),
    "log, overlapping slices": lambda n: log((i, i + n) for i in range(n)),
    "log, reversed order": lambda n: log((2 * (n - i), 2 * (n - i) + 1) for i in range(n)),
}


def read(content: bytes) -> tuple[dict[str, object], float]:
    """Returns the file's row of `tracectl sources`, and the seconds that it took."""
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))

    with tempfile.TemporaryDirectory(prefix="tracectl-limits") as home:
        (Path(home) / "input").write_bytes(content)
        (Path(home) / "rules.yaml").write_text(RULES + MORE_RULES)
        began = time.monotonic()
        done = subprocess.run(
            [str(BIN / "tracectl"), "sources", "input", "--rules", "rules.yaml", "--format", "jsonl"],
            cwd=home, capture_output=True, text=True, timeout=MAX_SECONDS, preexec_fn=cap)
        seconds = time.monotonic() - began
    return json.loads(done.stdout) if done.stdout else {"message": done.stderr}, seconds


def main() -> None:
    for name, (make, cause) in PAST_A_LIMIT.items():
        row, seconds = read(make())
        told = json.dumps([row.get(key) for key in ("state", "message", "diagnostics")])
        print(f"{name}: {row.get('state', 'refused')} in {seconds:.2f} s")
        require(cause in told, f"the cause is named, in {told}")
    for name, shape in SHAPES.items():
        (_, small), (row, large) = read(shape(100_000)), read(shape(1_000_000))
        print(f"{name}: {small:.2f} s for 100,000 and {large:.2f} s for a million")
        require(row.get("slices") == 1_000_000, f"every slice is read, in {row}")
        require(large < 20 * small, "time grows in proportion")


if __name__ == "__main__":
    main()
