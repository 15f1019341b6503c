"""A recorder's side of `tracectl profile`. docs/sample-format.md describes the exchange."""
from __future__ import annotations

import os

from . import procfs


def replace_file(path: str, content: bytes) -> None:
    """Readers see all of it or none."""
    directory, name = os.path.split(path)
    hidden = os.path.join(directory, f".{name}.part")
    with open(hidden, "wb") as file:
        file.write(content)
    os.replace(hidden, path)


class ProfileRequests:
    """Its methods raise OSError if a file cannot be written."""

    def __init__(self, run_dir: str, name: str) -> None:
        self._run_dir, self._name = run_dir, name
        self._asked = ""  # The request that was last answered with "ready".
        self._planned = ""
        self._traces: dict[str, tuple[str, str]] = {}  # Request and final path, by scratch path.

    def poll(self, rank: int | None, world_size: int | None, step: int,
             step_us: int) -> tuple[int, int, str] | None:
        """Once they are agreed: the first step, how many, and where the job is to put its trace."""
        words = procfs.read(f"{self._run_dir}/.profile/.request").split()
        if not words or not all(word.isdecimal() for word in words):
            return None
        request = words[0]
        if len(words) == 1 and request != self._asked:
            self._asked = request
            self._answer(request, f"ready {-1 if rank is None else rank} {world_size or 1} "
                                  f"{step} {step_us}")
        if len(words) != 3 or request != self._asked or request == self._planned:
            return None
        self._planned = request
        first, count = int(words[1]), int(words[2])
        import tempfile  # Few recorders ever need it.
        try:
            # The job writes to the node's own disk, so as not to wait for the run's.
            scratch = os.path.join(tempfile.mkdtemp(prefix="tracectl-"), "trace.json")
        except OSError as error:
            self._answer(request, f"failed {error}")
            return None
        who = self._name if rank is None else f"rank{rank}"
        self._traces[scratch] = (request, f"traces/{request}-step{first}/{who}.pt.trace.json.gz")
        return first, count, scratch

    def finish(self, scratch: str, failure: str) -> None:
        import gzip
        import shutil
        request, name = self._traces.pop(scratch)
        path = os.path.join(self._run_dir, name)
        hidden = os.path.join(self._run_dir, ".profile", request, f".{self._name}.part")
        try:
            if not failure:
                with open(scratch, "rb") as trace, gzip.open(hidden, "wb", 1) as packed:
                    shutil.copyfileobj(trace, packed)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(hidden, path)
        except OSError as error:
            failure = f"cannot save the trace: {error}"
        shutil.rmtree(os.path.dirname(scratch), ignore_errors=True)
        self._answer(request, f"failed {failure}" if failure else f"done {name}")

    def fail_all(self) -> None:
        for scratch in list(self._traces):
            self.finish(scratch, "the job ended first")

    def _answer(self, request: str, answer: str) -> None:
        path = f"{self._run_dir}/.profile/{request}/.{self._name}.answer"
        replace_file(path, answer.encode(errors="replace"))
