#!/usr/bin/env python3
"""Plays a job of four ranks in which only rank 0 prints, with no GPU and no PyTorch.

In step 20, rank 2 reads a file that never answers, and the others wait for it. Nothing says so.
"""
import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

RANKS, UNLUCKY_RANK, UNLUCKY_STEP = 4, 2, 20


def read_shard(path: Path) -> bytes:
    with path.open("r+b", buffering=0) as shard:
        return shard.read(1)


def all_reduce() -> None:
    os.write(sys.stdout.fileno(), b".")
    if not os.read(sys.stdin.fileno(), 1):
        sys.exit()


def train(rank: int, directory: Path) -> None:
    for step in range(1, 1000):
        unlucky = (rank, step) == (UNLUCKY_RANK, UNLUCKY_STEP)
        read_shard(directory / ("shard-00042.bin" if unlucky else "shard-00001.bin"))
        time.sleep(0.1)
        all_reduce()
        if rank == 0:
            print(f"step {step} loss {2 + 8 / step**0.5:.4f}", file=sys.stderr)


def launch(directory: Path) -> None:
    directory.mkdir(parents=True)
    (directory / "shard-00001.bin").write_bytes(b"tokens")
    os.mkfifo(directory / "shard-00042.bin")
    ranks = [
        subprocess.Popen([sys.executable, *sys.argv], bufsize=0,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                         env={**os.environ, "RANK": str(rank), "LOCAL_RANK": str(rank),
                              "WORLD_SIZE": str(RANKS)})
        for rank in range(RANKS)]
    try:
        while all(rank.stdout and rank.stdout.read(1) for rank in ranks):
            for rank in ranks:
                assert rank.stdin
                rank.stdin.write(b".")
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a new directory for the job's data")
    data = parser.parse_args().directory
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    if "RANK" in os.environ:
        train(int(os.environ["RANK"]), data)
    elif data.exists():
        parser.error(f"{data} exists; name a new directory")
    else:
        launch(data)
