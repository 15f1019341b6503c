#!/usr/bin/env python3
"""Plays a data-parallel training job of four ranks, with no GPU and no PyTorch.

Each rank writes a log, and for a few steps a trace in the form of PyTorch's profiler. From step 20
on, rank 2 loads its data slowly, and the other ranks wait for it in the all-reduce of `backward`.
"""
import argparse
import gzip
import json
import random
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

MS = 1_000_000  # Times are nanoseconds.
RANKS = 4
SLOW_RANK, SLOW_FROM_STEP = 2, 20
TRACED_STEPS = range(17, 25)
STEPS_ALREADY_DONE = 40

ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<4, at::native::{}<float> >(int, float*)"
GEMM = "void cutlass::Kernel2<cutlass_80_tensorop_bf16_gemm_256x128_64x3_tn>(Params)"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
# The operators of each phase, with their kernels.
OPERATORS: dict[str, list[tuple[str, str]]] = {
    "data_load": [],
    "forward": [("aten::linear", GEMM), ("aten::gelu", ELEMENTWISE.format("GeluFunctor"))] * 6,
    "backward": [("aten::mm", GEMM), ("aten::mul", ELEMENTWISE.format("MulFunctor"))] * 9,
    "optimizer": [("aten::add_", ELEMENTWISE.format("CUDAFunctor_add"))] * 4,
}


@dataclass
class Phase:
    name: str
    start: int
    busy_until: int  # After that it waits for the other ranks.
    end: int


def plan_step(step: int, start: int, rng: random.Random) -> list[list[Phase]]:
    """Returns each rank's phases."""

    def add(phases: list[Phase], name: str, milliseconds: int) -> None:
        begin = phases[-1].end if phases else start
        end = begin + int(milliseconds * MS * rng.uniform(0.95, 1.05))
        phases.append(Phase(name, begin, end, end))

    ranks: list[list[Phase]] = [[] for _ in range(RANKS)]
    for rank, phases in enumerate(ranks):
        add(phases, "data_load", 130 if rank == SLOW_RANK and step >= SLOW_FROM_STEP else 10)
        add(phases, "forward", 60)
        add(phases, "backward", 110)
    reduced = max(phases[-1].end for phases in ranks) + 8 * MS
    for phases in ranks:
        phases[-1].end = reduced
        add(phases, "optimizer", 15)
    return ranks


class Profiler:
    """Gathers one rank's trace."""

    CPU, COMPUTE_STREAM, NCCL_STREAM = (1000, 1000), (0, 7), (0, 20)

    def __init__(self, rank: int, base: int) -> None:
        self.rank, self.base = rank, base
        self.events: list[dict[str, Any]] = []
        for (pid, tid), process, thread in [
            (self.CPU, "python", "主线程"),
            (self.COMPUTE_STREAM, "GPU 0", "stream 7"),
            (self.NCCL_STREAM, "GPU 0", "stream 20"),
        ]:
            for key, name in (("process_name", process), ("thread_name", thread)):
                self.events.append({"ph": "M", "name": key, "pid": pid, "tid": tid, "args": {"name": name}})

    def add(self, thread: tuple[int, int], at: int, **fields: Any) -> None:
        self.events.append({"pid": thread[0], "tid": thread[1], "ts": (at - self.base) / 1000, **fields})

    def add_slice(self, thread: tuple[int, int], category: str, name: str, start: int, end: int) -> None:
        self.add(thread, start, ph="X", cat=category, name=name, dur=(end - start) / 1000)

    def add_operator(self, name: str, kernel: str, stream: tuple[int, int], start: int, end: int) -> None:
        flow = {"cat": "ac2g", "name": "ac2g", "id": len(self.events)}
        launch, running = start + MS // 10, start + MS // 2
        self.add_slice(self.CPU, "cpu_op", name, start, start + MS)
        self.add_slice(self.CPU, "cuda_runtime", "cudaLaunchKernel", launch, running)
        self.add(self.CPU, launch, ph="s", **flow)
        self.add_slice(stream, "kernel", kernel, running, end)
        self.add(stream, running, ph="f", bp="e", **flow)

    def add_step(self, step: int, phases: list[Phase]) -> None:
        self.add_slice(self.CPU, "user_annotation", f"ProfilerStep#{step}", phases[0].start, phases[-1].end)
        for phase in phases:
            self.add_slice(self.CPU, "user_annotation", phase.name, phase.start, phase.end)
            operators = OPERATORS[phase.name]
            for index, (name, kernel) in enumerate(operators):
                each = (phase.busy_until - phase.start) // len(operators)
                start = phase.start + index * each
                self.add_operator(name, kernel, self.COMPUTE_STREAM, start, start + each)
            if phase.end > phase.busy_until:
                self.add_operator("nccl:all_reduce", ALL_REDUCE, self.NCCL_STREAM, phase.busy_until, phase.end)

    def save(self, path: Path) -> None:
        trace = {
            "distributedInfo": {"backend": "nccl", "rank": self.rank, "world_size": RANKS},
            "baseTimeNanoseconds": self.base,
            "traceEvents": self.events,
        }
        path.write_bytes(gzip.compress(json.dumps(trace).encode()))


def log_when_due(directory: Path, lines: list[tuple[int, int, str]]) -> None:
    """Appends each (time, rank, text) to its rank's log, once its time has come."""
    for at, rank, text in sorted(lines, key=lambda line: line[0]):
        time.sleep(max(0, at - time.time_ns()) / 1e9)
        stamp = datetime.fromtimestamp(at / 1e9).isoformat(" ", "milliseconds").replace(".", ",")
        with (directory / f"rank{rank}.log").open("a", encoding="utf-8") as log:
            log.write(f"{stamp} INFO {text}\n")


def train(directory: Path, last_step: int) -> None:
    rng = random.Random(1)
    now = time.time_ns() - STEPS_ALREADY_DONE * 280 * MS
    profilers = [Profiler(rank, now) for rank in range(RANKS)]
    log_when_due(directory, [(now, rank, "开始训练") for rank in range(RANKS)])
    for step in range(1, last_step + 1):
        ranks = plan_step(step, now, rng)
        now = max(phases[-1].end for phases in ranks) + MS
        loss = 2 + 8 / step**0.5 + rng.gauss(0, 0.05)
        lines = []
        for rank, phases in enumerate(ranks):
            for phase in phases:
                lines.append((phase.start, rank, f"step {step} {phase.name} start"))
                lines.append((phase.end, rank, f"step {step} {phase.name} end"))
            lines.append((now, rank, f"step {step} done: loss {loss:.4f}"))
            if step in TRACED_STEPS:
                profilers[rank].add_step(step, phases)
            if step == TRACED_STEPS[-1]:
                profilers[rank].save(directory / f"rank{rank}.pt.trace.json.gz")
        log_when_due(directory, lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a new directory for the logs and traces")
    parser.add_argument("--steps", type=int, default=100_000, help=f"the first {STEPS_ALREADY_DONE} take no time")
    arguments = parser.parse_args()
    if any(arguments.directory.glob("rank*")):
        parser.error(f"{arguments.directory} already holds a job; name a new directory")
    arguments.directory.mkdir(parents=True, exist_ok=True)
    train(arguments.directory, arguments.steps)


if __name__ == "__main__":
    main()
