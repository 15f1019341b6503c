"""All that the probe knows of JAX. It uses the modules that the job loads, and imports none."""
from __future__ import annotations

import sys


def rank_and_world_size() -> tuple[int, int] | None:
    """The process's index and their count, once it has called jax.distributed.initialize()."""
    try:
        state = vars(sys.modules["jax._src.distributed"])["global_state"]
        return None if state.client is None else (int(state.process_id), int(state.num_processes))
    except Exception:
        return None
