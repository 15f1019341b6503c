#!/usr/bin/env python3
"""A small DDP job on CPUs in which, as in most jobs, only rank 0 prints. Start it with torchrun.

It is healthy unless its data is not; record.sh spoils the data in several ways.
"""
import argparse
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn, profiler

from data import WIDTH, load_batch


def start_profiler(path: Path) -> profiler.profile:
    """Records steps 2 to 5, with all that tracectl can use."""
    profile = profiler.profile(
        schedule=profiler.schedule(wait=1, warmup=1, active=4, repeat=1),
        on_trace_ready=lambda done: done.export_chrome_trace(str(path)),
        with_stack=True, record_shapes=True, profile_memory=True)
    profile.start()
    return profile


def train(options: argparse.Namespace) -> None:
    dist.init_process_group("gloo")
    rank, ranks = dist.get_rank(), dist.get_world_size()
    layers = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
    model = nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.AdamW(model.parameters())
    profile = start_profiler(options.trace) if options.trace and rank == 0 else None
    history: list[torch.Tensor] = []
    for step in range(options.steps):
        batch = load_batch(options.shards, step * ranks + rank)
        loss = nn.functional.mse_loss(model(batch), batch)
        time.sleep(0.2)  # Stands in for a larger model.
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if rank == options.leaking_rank:
            remember(batch, history)
        if rank == 0 and step % 10 == 0:
            print(f"step {step} loss {loss.item():.4f}")
        if profile:
            profile.step()
    dist.destroy_process_group()


def remember(batch: torch.Tensor, history: list[torch.Tensor]) -> None:
    history.append(batch.repeat(64, 1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path, help="the directory of the data")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--leaking-rank", type=int, help="keeps 4 MB more in each step")
    parser.add_argument("--trace", type=Path, help="where rank 0 writes a profile")
    train(parser.parse_args())
