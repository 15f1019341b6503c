#!/usr/bin/env python3
"""A small training job on CPUs, in which only rank 0 prints and one rank may be given a fault.

    torchrun --nproc-per-node 3 job.py DIRECTORY --trainer plain --fault blocked_read

DIRECTORY/training appears with the first step, and DIRECTORY/began with the fault.
"""
import argparse
import ctypes
import os
import random
import signal
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler

FAULTS = ("none", "blocked_read", "held_gil", "stopped", "before_init", "deadlock", "slow",
          "all_slow", "skipped_barrier", "leak")
FEATURES, BATCH, SAMPLES = 64, 8, 2400

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("directory", type=Path)
parser.add_argument("--trainer", choices=("plain", "hugging_face", "lightning"), default="plain")
parser.add_argument("--fault", choices=FAULTS, default="none")
parser.add_argument("--culprit", type=int, default=1)
parser.add_argument("--fault-step", type=int, default=40)
parser.add_argument("--delay", type=float, default=1, help="of a slow rank, in steps")
parser.add_argument("--step-seconds", type=float, default=0.15)
parser.add_argument("--jitter", type=float, default=0.1, help="how much batches differ in cost")
parser.add_argument("--workers", type=int, default=0, help="of the DataLoader")
parser.add_argument("--pause-every", type=int, default=10**9, help="steps between evaluations")
parser.add_argument("--pause-seconds", type=float, default=5)
options = parser.parse_args()
rank = int(os.environ["RANK"])
kept: list[Any] = []


def strikes(fault: str, step: int = options.fault_step) -> bool:
    spared = rank != options.culprit and fault != "all_slow"
    if fault != options.fault or spared or step < options.fault_step:
        return False
    if not (options.directory / "began").exists():
        (options.directory / "began").touch()
    return True


def read_from_hung_disk() -> None:
    shard = options.directory / f"shard-{os.getpid()}.bin"
    os.mkfifo(shard)
    os.read(os.open(shard, os.O_RDWR), 1)


def decode() -> None:
    time.sleep(options.delay * options.step_seconds / BATCH)


class Samples:
    def __init__(self, count: int) -> None:
        self.count, self.served = count, 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> dict[str, Any]:
        self.served += max(options.workers, 1)
        if strikes("blocked_read", self.served // BATCH):
            read_from_hung_disk()
        if strikes("slow", self.served // BATCH):
            decode()
        features = torch.randn(FEATURES)
        return {"features": features, "labels": features.sum(0, keepdim=True)}


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(FEATURES, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1))
        self.steps = 0

    def forward(self, features: Any, labels: Any) -> dict[str, Any]:
        # Sleeping stands for the time that a GPU would take, so that few cores can run many ranks.
        seconds = options.step_seconds * random.uniform(1 - options.jitter, 1 + options.jitter)
        time.sleep(seconds / 2)
        hidden = self.layers(features)
        time.sleep(seconds / 2)
        if self.training:
            self.steps += 1
            if self.steps == 1:
                (options.directory / "training").touch()
            misbehave(self.steps)
        return {"loss": torch.nn.functional.mse_loss(hidden, labels)}


def misbehave(step: int) -> None:
    if strikes("held_gil", step):
        ctypes.PyDLL(None).pause()
    if strikes("stopped", step):
        os.kill(os.getpid(), signal.SIGSTOP)
    if strikes("deadlock", step):
        signal.pause()
    if strikes("all_slow", step):
        time.sleep(options.delay * options.step_seconds)
    if strikes("leak", step):
        kept.append(torch.ones(1 << 19))
    if options.fault == "skipped_barrier" and step == options.fault_step:
        if not strikes("skipped_barrier"):
            dist.barrier()


def score(model: Any) -> None:
    """An evaluation whose name does not give it away."""
    model.eval()
    end = time.monotonic() + options.pause_seconds
    with torch.no_grad():
        while time.monotonic() < end:
            model(torch.randn(BATCH, FEATURES), torch.randn(BATCH, 1))
    model.train()


def save_checkpoint(model: Any) -> None:
    torch.save(model.state_dict(), options.directory / "model.pt")
    time.sleep(options.pause_seconds)  # As a large one would take.


def train_plain() -> None:
    if strikes("before_init"):
        read_from_hung_disk()
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(Model())
    optimizer = torch.optim.AdamW(model.parameters())
    samples = Samples(SAMPLES)
    loader = DataLoader(samples, BATCH, sampler=DistributedSampler(samples),
                        num_workers=options.workers)
    step = 0
    while True:
        for batch in loader:
            loss = model(**batch)["loss"]
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            step += 1
            if rank == 0:
                print(f"step {step} loss {loss.item():.4f}")
            if step % options.pause_every == 0:
                if rank == 0:
                    score(model.module)
                    save_checkpoint(model.module)
                dist.barrier()


def evaluation_samples() -> Samples:
    steps = options.pause_seconds / options.step_seconds
    return Samples(int(steps) * BATCH * int(os.environ["WORLD_SIZE"]))


def train_hugging_face() -> None:
    from transformers import Trainer, TrainingArguments

    arguments = TrainingArguments(
        str(options.directory), use_cpu=True, ddp_backend="gloo", max_steps=10**6, report_to=[],
        per_device_train_batch_size=BATCH, per_device_eval_batch_size=BATCH, logging_steps=10,
        eval_strategy="steps", eval_steps=options.pause_every, save_steps=options.pause_every,
        save_total_limit=1, dataloader_num_workers=options.workers)
    Trainer(Model(), arguments, train_dataset=Samples(SAMPLES),
            eval_dataset=evaluation_samples()).train()


def train_lightning() -> None:
    import lightning

    class Module(lightning.LightningModule):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = Model()

        def training_step(self, batch: Any) -> Any:
            return self.model(**batch)["loss"]

        def validation_step(self, batch: Any) -> None:
            self.log("val_loss", self.model(**batch)["loss"], sync_dist=True)

        def configure_optimizers(self) -> Any:
            return torch.optim.AdamW(self.parameters())

    trainer = lightning.Trainer(
        accelerator="cpu", devices=int(os.environ["WORLD_SIZE"]), strategy="ddp", max_epochs=-1,
        val_check_interval=options.pause_every, check_val_every_n_epoch=None,
        default_root_dir=options.directory, logger=False)
    trainer.fit(Module(), DataLoader(Samples(SAMPLES), BATCH, num_workers=options.workers),
                DataLoader(evaluation_samples(), BATCH))


if __name__ == "__main__":
    options.directory.mkdir(parents=True, exist_ok=True)
    {"plain": train_plain, "hugging_face": train_hugging_face,
     "lightning": train_lightning}[options.trainer]()
