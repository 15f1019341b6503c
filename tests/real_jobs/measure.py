#!/usr/bin/env python3
"""Runs real PyTorch jobs under `tracectl run`, and measures how soon and how truly `why` answers.

The Python that runs this must have PyTorch, transformers and Lightning. It prints a Markdown
table, and exits with 1 if a target is missed.
"""
import argparse
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

JOB = Path(__file__).resolve().with_name("job.py")
RANKS, CULPRIT = 3, 1
START_UP_S = 300

Row = dict[str, Any]


@dataclass
class Fault:
    title: str
    flags: str
    cause: str
    function: str  # It must be on the stack that is named.
    target_s: float


FAULTS = [
    Fault("a read that never returns", "--fault blocked_read", "stuck", "read_from_hung_disk", 20),
    Fault("the same in a DataLoader's worker", "--fault blocked_read --workers 2", "stuck",
          "__next__", 20),
    Fault("the same before `init_process_group`", "--fault before_init", "stuck",
          "read_from_hung_disk", 20),
    Fault("a deadlock, under Lightning", "--fault deadlock --trainer lightning", "stuck",
          "misbehave", 20),
    Fault("a call that holds the GIL", "--fault held_gil", "stuck", "misbehave", 20),
    Fault("a stopped process", "--fault stopped", "stuck", "", 20),
    Fault("a skipped barrier", "--fault skipped_barrier", "collective_mismatch", "backward", 20),
    Fault("a rank that doubles the step", "--fault slow", "straggler", "decode", 30),
    Fault("the same under Hugging Face's Trainer", "--fault slow --trainer hugging_face",
          "straggler", "decode", 30),
    Fault("a rank that adds 20%", "--fault slow --delay 0.2", "straggler", "decode", 180),
    Fault("all ranks slow down alike", "--fault all_slow --fault-step 150", "slowdown", "misbehave",
          60),
    Fault("a leak of 2 MB a step", "--fault leak", "memory_leak", "", 90),
]

HEALTHY = [
    "--pause-every 300 --pause-seconds 25",
    "--pause-every 40 --pause-seconds 3 --jitter 0.6 --workers 1",
    "--pause-every 30 --pause-seconds 12 --step-seconds 2 --jitter 0.3",
    "--pause-every 200 --pause-seconds 12 --trainer hugging_face",
    "--pause-every 100 --pause-seconds 12 --trainer lightning --step-seconds 0.4",
    "--pause-every 1000 --pause-seconds 15 --step-seconds 0.05",
]


@dataclass
class Outcome:
    seconds: float | None = None  # Until the fault was named, or for which a healthy job trained.
    false_alarms: set[str] = field(default_factory=set)
    bytes_per_rank_hour: float = 0


def family_of(root: int) -> list[int]:
    """torchrun gives each rank a process group of its own."""
    table = subprocess.check_output(["ps", "-eo", "pid=,ppid="], text=True)
    parents = [[int(word) for word in line.split()] for line in table.splitlines()]
    family = [root]
    for member in family:
        family += [pid for pid, parent in parents if parent == member]
    return family


@contextlib.contextmanager
def running(flags: str) -> Iterator[Path]:
    """Yields the directory that holds the job's `out`, tracectl's `run` and a daemon's `socket`."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="tracectl-accuracy-",
                                     ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={RANKS}",
                    "--master-addr=127.0.0.1", f"--master-port={port}"]
        command = ["tracectl", "run", "--dir", f"{scratch}/run", "--", *torchrun, str(JOB),
                   f"{scratch}/out", f"--culprit={CULPRIT}", *flags.split()]
        (scratch / "run").mkdir(mode=0o700)
        daemon = subprocess.Popen(["tracectld", "--watch", scratch / "run", "--state-dir",
                                   scratch / "state",
                                   "--listen", f"unix:{scratch}/socket"], stderr=subprocess.DEVNULL)
        with (scratch / "terminal").open("w") as terminal:
            job = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=terminal,
                                   stderr=terminal)
        try:
            yield scratch
            if job.poll() is not None:
                last_output = (scratch / "terminal").read_text()[-2000:]
                sys.exit(f"the job with {flags} ended:\n{last_output}")
        finally:
            for pid in family_of(job.pid) if job.poll() is None else []:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            job.wait()
            daemon.terminate()
            daemon.wait()


def await_file(path: Path) -> float:
    """Returns when it was made."""
    deadline = time.time() + START_UP_S
    while not path.exists():
        if time.time() > deadline:
            sys.exit(f"a job did not start:\n{(path.parents[1] / 'terminal').read_text()[-2000:]}")
        time.sleep(0.2)
    return path.stat().st_mtime


def why(scratch: Path) -> list[Row]:
    rows = subprocess.check_output(["tracectl", "why", "--server", f"unix:{scratch}/socket",
                                    "--format", "jsonl"],
                                   stderr=subprocess.DEVNULL)
    return [json.loads(row) for row in rows.splitlines()]


def measure_fault(fault: Fault) -> Outcome:
    outcome = Outcome()
    culprits = [] if fault.cause == "slowdown" else [CULPRIT]
    with running(fault.flags) as scratch:
        began = await_file(scratch / "out/began")
        while outcome.seconds is None and time.time() < began + 2 * fault.target_s:
            time.sleep(1)
            for row in why(scratch):
                if (row["cause"], row["ranks"]) == (fault.cause, culprits):
                    if fault.function in " ".join(row["stack"]):
                        outcome.seconds = time.time() - began
                elif row["ranks"] or row["failure"]:
                    outcome.false_alarms.add(f"{row['cause']} {row['ranks']}")
    return outcome


def measure_healthy(flags: str, seconds: float) -> Outcome:
    outcome = Outcome(seconds)
    with running(flags) as scratch:
        started = time.time()
        began = await_file(scratch / "out/training")
        while time.time() < began + seconds:
            time.sleep(2)
            outcome.false_alarms |= {f"{row['cause']} {row['ranks']}" for row in why(scratch)}
        largest = max(path.stat().st_size for path in scratch.glob("run/samples/*.samples"))
        outcome.bytes_per_rank_hour = largest * 3600 / (time.time() - started)
    return outcome


def measure_cost() -> float:
    """The sampler holds the GIL while it runs, so a Python-bound job loses its time on the CPU."""
    loop = """
import time
def descend(depth): return descend(depth - 1) if depth else sum(i * i for i in range(1000))
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: descend(40)
burn(3)
before = time.process_time() - time.thread_time()
burn(10)
print((time.process_time() - time.thread_time() - before) / 10)
"""
    with tempfile.TemporaryDirectory(prefix="tracectl-accuracy-",
                                     ignore_cleanup_errors=True) as run:
        return float(subprocess.check_output(["tracectl", "run", "--dir", run, "--", sys.executable,
                                              "-c", loop],
                                             stderr=subprocess.DEVNULL))


def report(what: str, target: str, measured: str, met: bool) -> bool:
    print(f"| {what} | {target} | {measured}{'' if met else ' (missed)'} |", flush=True)
    return met


def report_fault(fault: Fault, outcome: Outcome) -> bool:
    measured = "never" if outcome.seconds is None else f"{outcome.seconds:.0f} s"
    wrong = "".join(f"; also said {alarm}" for alarm in sorted(outcome.false_alarms))
    met = outcome.seconds is not None and outcome.seconds <= fault.target_s and not wrong
    return report(fault.title, f"{fault.target_s:.0f} s", measured + wrong, met)


def report_healthy(outcomes: list[Outcome]) -> bool:
    alarms = [f"{alarm} with {flags}" for flags, outcome in zip(HEALTHY, outcomes)
              for alarm in sorted(outcome.false_alarms)]
    minutes = sum(outcome.seconds or 0 for outcome in outcomes) / 60
    megabytes = max(outcome.bytes_per_rank_hour for outcome in outcomes) / 1e6
    return all([
        report(f"false alarms in {minutes:.0f} minutes of {len(outcomes)} healthy jobs", "none",
               "; ".join(alarms) or "none", not alarms),
        report("samples per rank and hour, at most", "5 MB", f"{megabytes:.1f} MB",
               megabytes <= 5)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev accuracy", description=__doc__)
    parser.add_argument("--healthy-minutes", type=float, default=60,
                        help="of all such jobs together")
    parser.add_argument("--at-once", type=int, default=1, metavar="JOBS", help="each takes 1.5 GB")
    parser.add_argument("--faults", metavar="TEXT", default="",
                        help="only those whose flags hold it")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", GLOO_SOCKET_IFNAME="lo", HF_HUB_OFFLINE="1",
                      TRACECTL_SERVER=f"unix:{JOB.parent}/no-daemon", TRACECTL_HOSTS="")
    faults = [fault for fault in FAULTS if options.faults in fault.flags]
    seconds = options.healthy_minutes * 60 / len(HEALTHY)

    print("| | target | measured |\n|---|---|---|")
    with ThreadPoolExecutor(options.at_once) as pool:
        met = [report_fault(*both) for both in zip(faults, pool.map(measure_fault, faults))]
        if seconds > 0:
            healthy = pool.map(lambda flags: measure_healthy(flags, seconds), HEALTHY)
            met.append(report_healthy(list(healthy)))
            cost = measure_cost()
            met.append(report("the sampler's share of a Python-bound job's time", "0.5%",
                              f"{cost:.2%}", cost < 0.005))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
