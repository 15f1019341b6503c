"""Writes one process's samples, in the form that docs/sample-format.md describes."""
from __future__ import annotations

import linecache
import os
import re
import time
from typing import Any, Tuple

Frame = Tuple[str, str, int]  # File, function, line.

MAX_FILE_BYTES = 4_000_000
BYTES_PER_SECOND = 1250
BURST_BYTES = 400_000
MAX_DEPTH = 256
MAX_TEXT_CHARACTERS = 1000

_UNWRITABLE = re.compile("[\0-\x1f\ud800-\udfff]")
_CALL = re.compile(r"\.?\b\w+\(")
_CUT_LINE_END = b"\x18\n"


def frames_of(stack: list[Any]) -> list[Frame]:
    """Turns the sampler's flat stack into frames, outermost first."""
    frames = list(zip(stack[-3::-3], stack[-2::-3], stack[-1::-3]))
    if len(frames) > MAX_DEPTH:
        frames[MAX_DEPTH // 2:1 - MAX_DEPTH // 2] = [("", "(frames left out)", 0)]
    return frames


def _calls_on(file: str, line: int) -> str:
    """The names that a line calls. The rest of it could hold a secret."""
    try:
        source = linecache.getline(file, line) if os.path.isfile(file) else ""
    except (SyntaxError, ValueError):
        return ""
    return " ".join(f"{call})" for call in _CALL.findall(source[:MAX_TEXT_CHARACTERS]))


def _text(field: object) -> str:
    if isinstance(field, str):
        return _UNWRITABLE.sub("\ufffd", field[:MAX_TEXT_CHARACTERS])
    return "" if field is None else str(field)


class SampleFile:
    """Keeps records in memory until flush(). Times are seconds since the Unix epoch."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._origin_ms = int(time.time() * 1000)
        self._identity: tuple[object, ...] = ()
        self._stack: list[Frame] = []
        self._held_back: tuple[float, list[Frame]] | None = None
        self._credit, self._credited_at = float(BURST_BYTES), time.monotonic()
        self._has_existed = False
        self._unwritten, self._is_fresh = bytearray(), True
        self._start_afresh()

    def identify(self, *fields: object) -> None:
        if fields != self._identity:
            self._identity = fields
            self._add("process", *fields)

    def record(self, kind: str, when: float, *fields: object) -> None:
        self._add(kind, int(when * 1000) - self._origin_ms, *fields)

    def stack(self, when: float, frames: list[Frame]) -> None:
        """While the file grows too fast, a stack is held back, and the next takes its place."""
        self._held_back = (when, frames)
        if self._credit > 0:
            self.release_stack()

    def release_stack(self) -> None:
        if not self._held_back:
            return
        (when, frames), self._held_back = self._held_back, None
        kept = 0
        for old, new in zip(self._stack, frames):
            if old != new:
                break
            kept += 1
        self._stack = frames
        self.record("stack", when, kept, *self._ids_of(frames[kept:]))

    def thread(self, when: float, name: str, frames: list[Frame]) -> None:
        self.record("thread", when, name, *self._ids_of(frames))

    def flush(self) -> None:
        """What cannot be written, as on a full disk, is lost; the file goes on after it."""
        now = time.monotonic()
        earned = (now - self._credited_at) * BYTES_PER_SECOND
        self._credit, self._credited_at = min(self._credit + earned, BURST_BYTES), now
        try:
            if self._append() >= MAX_FILE_BYTES:
                os.replace(self._path, self._path + ".1")
                self._start_afresh()
        except OSError:
            self._start_afresh()

    def _append(self) -> int:
        if not self._has_existed:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
        # Closing the file each time is what shows it to the other clients of NFS.
        flags = os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW | (os.O_CREAT if self._is_fresh else 0)
        with open(os.open(self._path, flags, 0o600), "ab") as file:
            self._has_existed = True
            if self._is_fresh and file.tell() > 0:
                file.write(_CUT_LINE_END)
            file.write(self._unwritten)
            self._unwritten, self._is_fresh = bytearray(), False
            return file.tell()

    def _start_afresh(self) -> None:
        """What follows a header needs nothing that came before it."""
        self._unwritten, self._is_fresh = bytearray(), True
        self._ids: dict[Frame, int] = {}
        linecache.clearcache()
        self._add("tracectl-samples", 1, self._origin_ms)
        if self._identity:
            self._add("process", *self._identity)
        frames, self._stack = self._stack, []
        if frames:
            self._held_back = self._held_back or (time.time(), frames)
            self.release_stack()

    def _ids_of(self, frames: list[Frame]) -> list[int]:
        for frame in frames:
            if frame not in self._ids:
                file, function, line = frame[0], frame[1], max(frame[2] or 0, 0)
                self._add("frame", len(self._ids), file, line, function, _calls_on(file, line))
                self._ids[frame] = len(self._ids)
        return [self._ids[frame] for frame in frames]

    def _add(self, *fields: object) -> None:
        line = ("\t".join(map(_text, fields)) + "\n").encode()
        self._unwritten += line
        self._credit -= len(line)
