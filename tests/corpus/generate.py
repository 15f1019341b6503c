#!/usr/bin/env python3
"""Writes the logs or the traces of a small data-parallel job. Equal arguments give equal bytes.

In each step every rank loads its data and computes, and then waits for the slowest in an
all-reduce. A slow rank is slow in the second half of the steps.
"""
import argparse
import json
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MS = 1000  # Times are microseconds.


@dataclass
class Phase:
    step: int
    name: str
    start: int
    end: int


def phases_of(rank: int, job: argparse.Namespace) -> Iterator[Phase]:
    names = job.phases.split(",")
    noise = random.Random(rank)
    step_start = (datetime.fromisoformat(job.start + "+00:00") - EPOCH) // timedelta(microseconds=1)
    for index in range(job.steps):
        delay = job.delay_ms * MS if job.slow is not None and index >= job.steps // 2 else 0
        step_end = step_start + len(names) * job.phase_ms * MS + delay
        now = step_start
        for name in names:
            end = now + job.phase_ms * MS - noise.randrange(3) * MS
            if rank == job.slow and name == (job.slow_phase or names[0]):
                end += delay
            yield Phase(job.first_step + index, name, now, step_end if name == names[-1] else end)
            now = end
        step_start = step_end


def log_of(rank: int, job: argparse.Namespace) -> str:
    def line(time: int, text: str) -> str:
        stamp = (EPOCH + timedelta(microseconds=time)).strftime("%Y-%m-%d %H:%M:%S,%f")[:-3]
        return f"{stamp} INFO {text}\n"

    names = job.phases.split(",")
    lines = []
    for phase in phases_of(rank, job):
        lines.append(line(phase.start, f"step {phase.step} {phase.name} begins"))
        last_step = phase.step == job.first_step + job.steps - 1
        hangs_in = names[0] if rank == job.hung else names[-1]
        if job.hung is not None and last_step and phase.name == hangs_in:
            break
        lines.append(line(phase.end, f"step {phase.step} {phase.name} ends"))
        if phase.name == names[-1]:
            lines.append(line(phase.end, f"step {phase.step} loss {8 / (phase.step + 2):.3f}"))
    return "".join(lines)


def trace_of(rank: int, job: argparse.Namespace) -> str:
    """As PyTorch's profiler writes it. Each phase but the first launches one kernel."""
    names = job.phases.split(",")
    cpu, gpu = {"pid": 100 + rank, "tid": 1}, {"pid": 0, "tid": 7}
    events: list[dict[str, Any]] = []

    def add_slice(thread: dict[str, int], cat: str, name: str, start: int, end: int) -> None:
        events.append({"ph": "X", "cat": cat, "name": name, "ts": start, "dur": end - start}
                      | thread)

    step_start = 0
    for flow, phase in enumerate(phases_of(rank, job)):
        add_slice(cpu, "user_annotation", phase.name, phase.start, phase.end)
        if phase.name == names[0]:
            step_start = phase.start
            continue
        last = phase.name == names[-1]
        if last:
            add_slice(cpu, "user_annotation", f"ProfilerStep#{phase.step}", step_start, phase.end)
        add_slice(cpu, "cuda_runtime", "cudaLaunchKernel", phase.start + 10, phase.start + 20)
        kernel = job.collective if last else job.kernel
        add_slice(gpu, "kernel", kernel, phase.start + 50, phase.end)
        arrow = {"cat": "ac2g", "name": "ac2g", "id": flow}
        events.append({"ph": "s", "ts": phase.start + 10} | arrow | cpu)
        events.append({"ph": "f", "ts": phase.start + 50, "bp": "e"} | arrow | gpu)
    host = {"host_name": job.host.format(rank=rank)} if job.host else {}
    return json.dumps({"distributedInfo": {"rank": rank, "world_size": job.ranks}} | host
                      | {"traceEvents": events})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["logs", "traces"])
    parser.add_argument("path", help="of each rank's file, in which {rank} stands for its number")
    parser.add_argument("--ranks", type=int, default=4)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--first-step", type=int, default=0)
    parser.add_argument("--start", default="2024-04-01T09:00:00", help="in UTC")
    parser.add_argument("--phases", default="data_load,forward,backward")
    parser.add_argument("--phase-ms", type=int, default=100)
    parser.add_argument("--slow", type=int, metavar="RANK")
    parser.add_argument("--slow-phase", help="default: the first")
    parser.add_argument("--delay-ms", type=int, default=200)
    parser.add_argument("--hung", type=int, metavar="RANK", help="it hangs in the last step")
    parser.add_argument("--host", help="what traces call their host; it may hold {rank}")
    parser.add_argument("--kernel", default="void blas::gemm<float, 128>(float const*, float*)")
    parser.add_argument("--collective", default="ncclDevKernel_AllReduce_Sum_f32_RING_LL")
    job = parser.parse_args()
    for rank in range(job.ranks):
        path = Path(job.path.format(rank=rank))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(log_of(rank, job) if job.kind == "logs" else trace_of(rank, job))
        changed_s = max(phase.end for phase in phases_of(rank, job)) / 1e6
        os.utime(path, (changed_s, changed_s))


if __name__ == "__main__":
    main()
