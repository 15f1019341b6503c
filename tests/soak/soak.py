"""Runs a real tracectld under load and under kill -9, and prints what docs/reliability.md quotes.

Exits with 1 if an event is lost or repeated, or if the daemon grows or stays busy.
"""
import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

BIN = Path(os.environ.get("TRACECTL_BIN", Path(__file__).resolve().parents[2] / "build/bin"))
RULES = r"""
trace:
  timestamp_unit: unix_ms
  events:
    - {name: step, start_pattern: '^(\d+) step (\d+) start', end_pattern: '^(\d+) step (\d+) end',
       id_group: 2}
"""
TRACE = json.dumps({"traceEvents": [
    {"ph": "X", "name": "op", "pid": 1, "tid": 1, "ts": ts, "dur": 1} for ts in range(50)]})


def step_lines(step: int) -> str:
    now = time.time_ns() // 1_000_000
    return f"{now} step {step} start\n{now + 1} step {step} end\n"


def append(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(text)


def require(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")


@dataclass
class Usage:
    heap_mb: float
    threads: int
    descriptors: int
    cpu_seconds: float


class Daemon:
    def __init__(self, home: Path) -> None:
        self.home, self.run = home, home / "run"
        self.run.mkdir()
        (home / "rules.yaml").write_text(RULES)
        self.client = [str(BIN / "tracectl"), "--server", f"unix:{home}/socket"]

    def start(self) -> None:
        self.process = subprocess.Popen(
            [str(BIN / "tracectld"), "--listen", self.client[2], "--state-dir", f"{self.home}/state",
             "--watch", str(self.run), "--rules", f"{self.home}/rules.yaml"],
            stderr=subprocess.DEVNULL)
        while subprocess.run([*self.client, "status"], capture_output=True).returncode:
            require(self.process.poll() is None, "the daemon starts")
            time.sleep(0.005)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, *arguments: str) -> str:
        return subprocess.run([*self.client, *arguments], check=True, stdout=subprocess.PIPE,
                              text=True).stdout

    def usage(self) -> Usage:
        proc = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
        ticks = sum(map(int, (proc / "stat").read_text().split()[13:15]))
        return Usage(int(status["RssAnon"].split()[0]) / 1024, int(status["Threads"]),
                     len(list((proc / "fd").iterdir())), ticks / os.sysconf("SC_CLK_TCK"))


@contextlib.contextmanager
def new_daemon() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="tracectl-soak") as home:
        daemon = Daemon(Path(home))
        daemon.start()
        try:
            yield daemon
        finally:
            daemon.kill()


def kills(count: int) -> None:
    """Kills the daemon at random moments while a log is written in fragments and rotated."""
    pauses, cuts, done, steps = random.Random(1), random.Random(2), threading.Event(), 0

    def write(log: Path) -> None:
        nonlocal steps
        while not done.is_set():
            text = "".join(step_lines(steps + i) for i in range(10))
            cut = cuts.randrange(len(text))
            append(log, text[:cut])
            time.sleep(0.002)
            append(log, text[cut:])
            steps += 10
            if steps % 5000 == 0:
                rotated = log.with_name(f"train.log.{steps // 5000}")
                log.rename(rotated)
                if steps % 10_000 == 0:
                    subprocess.run(["gzip", rotated], check=True)

    with new_daemon() as daemon:
        def rows(*filters: str) -> list[dict[str, object]]:
            lines = daemon.ask("query", "--format", "jsonl", *filters).splitlines()
            return [json.loads(line) for line in lines]

        writer = threading.Thread(target=write, args=[daemon.run / "train.log"])
        writer.start()
        seen: set[object] = set()
        try:
            for _ in range(count):
                time.sleep(pauses.choice([0.005, 0.02, 0.1, 0.3, 1.1]) * pauses.random())
                if pauses.random() < 0.3:
                    daemon.ask("wait")
                    seen.update(row["id"] for row in rows("--range=-50ms.."))
                daemon.kill()
                daemon.start()
        finally:
            done.set()
            writer.join()
        daemon.ask("wait")
        stored = rows()
    closed = Counter(json.dumps(row["args"]) for row in stored if row["dur_ns"] is not None)
    require(len(stored) == len(closed) == steps, f"{steps} steps are stored once each")
    require(seen <= {row["id"] for row in stored}, "every id that a client saw is still there")
    print(f"{count} kills: {steps} slices stored once each, {len(seen)} ids seen and kept")


def make_files(run: Path) -> None:
    """10,000 files in 100 directories: small traces, finished logs and checkpoints."""
    for number in range(10_000):
        path = run / f"old{number % 100}/{number}"
        path.parent.mkdir(exist_ok=True)
        suffix, content = [(".json", TRACE), (".log", step_lines(0)), (".pt", "PK\3\4")][number % 3]
        path.with_suffix(suffix).write_text(content)


def idle(daemon: Daemon, seconds: int) -> None:
    began = time.monotonic()
    make_files(daemon.run)
    daemon.ask("wait")
    print(f"10,000 files written and read in {time.monotonic() - began:.1f} s")
    time.sleep(3)
    before = daemon.usage()
    time.sleep(seconds)
    share = (daemon.usage().cpu_seconds - before.cpu_seconds) / seconds
    print(f"idle for {seconds} s: {share:.2%} of a core, {before.heap_mb:.0f} MB of heap")
    require(share < 0.01, "idling takes under 1% of a core")


def load(daemon: Daemon, seconds: int) -> None:
    """200 logs take a step a second. 100 clients follow one rank each, and 20 never read."""
    clients = [subprocess.Popen([*daemon.client, "query", "--follow", "--rank", str(rank),
                                 "--format", "jsonl"], stdout=subprocess.DEVNULL)
               for rank in range(100)]
    samples = []
    try:
        began = time.monotonic()
        for step in range(seconds):
            for rank in range(200):
                append(daemon.run / f"rank{rank}.log", step_lines(step))
                time.sleep(max(0, began + step + rank / 200 - time.monotonic()))
            if step == seconds // 8:
                for client in clients[:20]:
                    client.send_signal(signal.SIGSTOP)
            samples.append(daemon.usage())
        require(all(client.poll() is None for client in clients), "every client is still served")
    finally:
        for client in clients:
            client.kill()
            client.wait()
    daemon.ask("wait")
    count = int(daemon.ask("query", "--count", "--rank", "0-199"))
    require(count == 200 * seconds, f"{200 * seconds} slices are stored, not {count}")

    early, late = samples[seconds // 2], samples[-1]
    for label, usage in (("half way", early), ("at the end", late)):
        print(f"{label}: {usage.heap_mb:.0f} MB of heap, {usage.threads} threads, "
              f"{usage.descriptors} descriptors")
    busy = (late.cpu_seconds - early.cpu_seconds) / (seconds - 1 - seconds // 2)
    print(f"under load for {seconds} s: {busy:.0%} of a core")
    require(busy < 0.5, "followers cost little beside the files that do not change")
    require(late.heap_mb < early.heap_mb * 1.1 + 10, "memory stays flat")
    require(late.threads <= early.threads + 8, "threads stay flat")
    require(late.descriptors <= early.descriptors + 16, "descriptors stay flat")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--idle-seconds", type=int, default=60)
    parser.add_argument("--load-seconds", type=int, default=600)
    options = parser.parse_args()
    if options.kills:
        kills(options.kills)
    if options.idle_seconds:
        with new_daemon() as daemon:
            idle(daemon, options.idle_seconds)
            if options.load_seconds:
                load(daemon, options.load_seconds)


if __name__ == "__main__":
    main()
