"""The dataset of train.py: one compressed file for each batch."""
import bz2
from pathlib import Path

import torch

WIDTH = 256


def decode(packed: bytes) -> torch.Tensor:
    pixels = torch.frombuffer(bytearray(bz2.decompress(packed)), dtype=torch.uint8)
    return pixels[:64 * WIDTH].reshape(-1, WIDTH) / 255


def load_batch(directory: Path, index: int) -> torch.Tensor:
    with open(directory / f"shard-{index:05}.bz2", "rb") as shard:
        packed = shard.read()
    return decode(packed)
