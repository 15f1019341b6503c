#!/usr/bin/env python3
"""A small DDP job that logs its phases and profiles a few steps. README.md walks through it.

usage: torchrun --nproc-per-node 4 train.py DIRECTORY [--slow-rank N] [--hang-rank N]
"""

import argparse
import contextlib
import logging
import os
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn, profiler

FAULT_STEP = 30
WIDTH = 256


@contextlib.contextmanager
def phase(step: int, name: str) -> Iterator[None]:
    """Marks a phase both in the log, for every step, and in the profiler's trace."""
    logging.info("step %d %s start", step, name)
    with profiler.record_function(name):
        yield
    logging.info("step %d %s end", step, name)


def load_batch(step: int, options: argparse.Namespace) -> torch.Tensor:
    time.sleep(0.02)  # Stands in for reading from disk.
    if step >= FAULT_STEP and dist.get_rank() == options.slow_rank:
        time.sleep(0.15)
    if step >= FAULT_STEP and dist.get_rank() == options.hang_rank:
        time.sleep(3600)
    return torch.randn(64, WIDTH)


def train(options: argparse.Namespace, device: torch.device) -> None:
    layers = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
    model = nn.parallel.DistributedDataParallel(layers.to(device))
    optimizer = torch.optim.AdamW(model.parameters())
    save_trace = profiler.tensorboard_trace_handler(
        str(options.directory), f"rank{dist.get_rank()}", use_gzip=True
    )
    schedule = profiler.schedule(wait=FAULT_STEP + 4, warmup=1, active=5, repeat=1)
    logging.info("training starts")
    with profiler.profile(schedule=schedule, on_trace_ready=save_trace) as profile:
        for step in range(options.steps):
            with phase(step, "data_load"):
                batch = load_batch(step, options).to(device)
            with phase(step, "forward"):
                loss = nn.functional.mse_loss(model(batch), batch)
            with phase(step, "backward"):
                loss.backward()
            with phase(step, "optimizer"):
                optimizer.step()
                optimizer.zero_grad()
            logging.info("step %d done: loss %.4f", step, loss.item())
            profile.step()
    logging.info("training finished")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="for the logs and traces")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--slow-rank", type=int, help=f"loads data slowly from step {FAULT_STEP}")
    parser.add_argument("--hang-rank", type=int, help=f"never gets the data of step {FAULT_STEP}")
    options = parser.parse_args()

    device = torch.device("cpu")
    if torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"]):
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    backend = "nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, timeout=timedelta(seconds=60))
    options.directory.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(
        filename=options.directory / f"rank{dist.get_rank()}.log",
        format="%(asctime)s %(levelname)s %(message)s",
        level=logging.INFO,
    )
    try:
        train(options, device)
    except Exception:
        logging.exception("training failed")
        raise
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
