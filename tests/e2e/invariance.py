#!/usr/bin/env python3
"""Renaming hosts, folders, files and phases, or exporting and reading back, changes no verdict.

usage: invariance.py BIN [FIRST_SEED COUNT]
"""
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

RULES = r"""
rules:
  - {match: 'step (?P<n>\d+) (?P<phase>\S+) start', begin: '{phase}', id: n}
  - {match: 'step (?P<n>\d+) (?P<phase>\S+) end', end: '{phase}', id: n}
"""
USUAL_PHASES = ["data_load", "forward", "backward", "optimizer"]
# Many of these suggest a role that the phase does not have.
ODD_PHASES = ["validate_batch", "init_state", "test_aug", "save_acts", "warmup_lr", "x", "stage_b",
              "前向", "验证", "evaluate_loss", "compile_masks", "sync_bn", "reduce_lr", "wait_data",
              "read_loss", "load_balance"]
PLACES = ["alpha", "beta", "old", "backup", "copy", "master", "worker", "n1", "n10", "节点", "a b"]
HOSTS = ["gpu0", "nid00", "kestrel-", "c7.cluster.local-", "x"]
PHASE_MS = [10, 100, 200, 20]
WAITING_PHASE = 2
STEPS = 40


@dataclass
class Fault:
    ranks: int
    culprit: int
    phase: int
    hangs: bool
    seed: int


def lines_by_rank(fault: Fault, phases: list[str]) -> list[list[str]]:
    """The ranks leave the third phase together. From half way, one is late or never comes."""
    noise = random.Random(fault.seed)
    now = [1_750_000_000_000] * fault.ranks
    logs: list[list[str]] = [[] for _ in now]
    running = set(range(fault.ranks))

    def mark(text: str) -> None:
        for rank in running:
            stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(now[rank] // 1000))
            logs[rank].append(f"{stamp},{now[rank] % 1000:03} INFO {text}\n")

    for step in range(STEPS):
        for index, name in enumerate(phases):
            mark(f"step {step} {name} start")
            faulty = step >= STEPS // 2 and index == fault.phase
            if faulty and fault.hangs:
                running.remove(fault.culprit)
            for rank in running:
                late = 150 if faulty and rank == fault.culprit else 0
                now[rank] += PHASE_MS[index] + noise.randint(0, 2) + late
            if index == WAITING_PHASE:
                if len(running) < fault.ranks:
                    return logs
                now = [max(now)] * fault.ranks
            mark(f"step {step} {name} end")
    return logs


def write_job(job: Path, fault: Fault, phases: list[str], names: random.Random) -> list[str]:
    """Returns, for each rank, a text that only its own worker's name holds."""
    logs = lines_by_rank(fault, phases)
    layout = names.choice(["ranks", "folders", "files", "labels"])
    places = names.sample(PLACES, fault.ranks)
    job.mkdir()
    if layout == "labels":
        host = names.choice(HOSTS)
        labels = [f"{host}{rank + 1}" for rank in range(fault.ranks)]
        lines = [f"{label}: {line}" for label, log in zip(labels, logs) for line in log]
        (job / "all.log").write_text("".join(sorted(lines, key=lambda line: line.split()[1:3])))
        return labels
    paths = {"ranks": [f"rank{rank}.log" for rank in range(fault.ranks)],
             "folders": [f"{place}/train.log" for place in places],
             "files": [f"{place}.log" for place in places]}[layout]
    for path, log in zip(paths, logs):
        (job / path).parent.mkdir(exist_ok=True)
        (job / path).write_text("".join(log))
    return [f"rank {rank}" for rank in range(fault.ranks)] if layout == "ranks" else paths


def tracectl(*words: object) -> str:
    command = [f"{sys.argv[1]}/tracectl", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "TZ": "UTC"})
    assert done.returncode == 0, done.stderr
    return done.stdout


def blamed(fault: Fault, *files: object) -> list[tuple[str, str]]:
    output = tracectl("stalls" if fault.hangs else "stragglers", *files, "--format", "jsonl")
    rows = [json.loads(line) for line in output.splitlines()]
    return [(row["worker"], row["name"]) for row in rows if row.get("suspect", True)]


def check(seed: int, folder: Path) -> None:
    draw = random.Random(seed)
    hangs = seed % 2 == 0
    ranks = draw.randint(3, 6)
    phase = draw.choice([0, 1] if hangs else [0, 1, 3])
    fault = Fault(ranks, draw.randrange(ranks), phase, hangs, seed)
    rules = folder / "rules.yaml"
    rules.write_text(RULES)
    for name, phases in (("usual", USUAL_PHASES), ("odd", draw.sample(ODD_PHASES, 4))):
        job, kept = folder / name, folder / f"{name}.json"
        workers = write_job(job, fault, phases, draw)
        found = blamed(fault, job, "--rules", rules)
        context = f"seed {seed}: {fault}, {phases}, {workers}: {found}"
        assert len(found) == 1, context
        assert workers[fault.culprit] in found[0][0] and found[0][1] == phases[fault.phase], context
        tracectl("export", job, "--rules", rules, "-o", kept)
        assert blamed(fault, kept) == found, f"{context}, but exported: {blamed(fault, kept)}"


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:] or (1, 24))
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as scratch:
            check(seed, Path(scratch))
