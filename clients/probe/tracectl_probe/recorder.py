"""The process that writes one job process's files, and watches it from outside.

Its standard input brings the sampler's messages, its standard output takes requests back, and its
descriptor 2 brings what faulthandler dumps.
"""
from __future__ import annotations

import os
import re
import select
import sys
import time
from contextlib import suppress
from typing import Any

from . import link, procfs
from .profile_request import ProfileRequests, replace_file
from .sample_file import SampleFile, frames_of

__all__ = ["main"]

TICK_S = 1.0
READ_INTERVAL_MS = 500
SILENT_TICKS = 3
DUMP_TICKS = 5
MEMORY_TICKS = 10
# A thread that waits for the GIL wakes 200 times a second. One that is stopped never does.
MIN_WAKES_PER_TICK = 30

_SAMPLES, _REQUESTS, _DUMPS = 0, 1, 2
_DUMPED_THREAD = re.compile(r"hread 0x([0-9a-f]+).*\n((?:  .*\n)*)")
_DUMPED_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_DUMPED_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")


def parse_dump(dump: str) -> dict[int, list[Any]]:
    """The stacks in faulthandler's text, by thread, in the sampler's form."""
    def unescape(text: str) -> str:
        return _DUMPED_ESCAPE.sub(lambda code: chr(int("".join(code.groups("")), 16)), text)

    return {int(ident, 16): [field for file, line, function in _DUMPED_FRAME.findall(frames)
                             for field in (unescape(file), unescape(function), int(line))]
            for ident, frames in _DUMPED_THREAD.findall(dump)}


class Recorder:
    def __init__(self, run_dir: str, pid: int, sampler_tid: int, main_ident: int) -> None:
        self._run_dir, self._pid = run_dir, pid
        self._sampler_tid, self._main_ident = sampler_tid, main_ident
        self._host = os.uname().nodename
        # A container that restarts has the same host and pid again.
        name = f"{self._host}-{pid}-{int(time.time() * 1000):x}"
        self._file = SampleFile(f"{run_dir}/samples/{name}.samples")
        self._profiles = ProfileRequests(run_dir, name)

        self._received = bytearray()
        self._rank: int | None = None
        self._world_size: int | None = None
        self._step, self._step_began = 0, 0.0
        self._steps_us: list[int] = []  # The latest durations.
        self._blocked: tuple[Any, ...] = ()
        self._flight_record = ""  # Its path, while the rank stands still.
        self._has_ended = False

        self._ticks = 0
        self._last_heard, self._quiet_ticks = time.time(), 0
        self._may_signal, self._dump_ticks, self._wakes = False, DUMP_TICKS, 0

    def run(self) -> None:
        # Waking for each sample would cost more than handling it, so only the pipe's end wakes us.
        closed = select.poll()
        closed.register(_SAMPLES, select.POLLHUP)
        next_tick = time.monotonic() + TICK_S / 4
        while self._read_messages() and not self._has_ended:
            if time.monotonic() >= next_tick:
                if not self._tick():
                    break
                next_tick = time.monotonic() + TICK_S
            closed.poll(READ_INTERVAL_MS)
        if not self._has_ended:
            when = time.time()
            self._on_end(when, "vanished" if self._is_dying() else "detached", "")
        self._file.flush()
        with suppress(OSError):
            self._profiles.fail_all()

    def _read_messages(self) -> bool:
        """Returns whether more may come."""
        while select.select([_SAMPLES], [], [], 0.1 if self._received else 0)[0]:
            chunk = os.read(_SAMPLES, 1 << 16)
            if not chunk:
                return False
            self._hear()
            self._received += chunk
            for kind, *fields in link.take_messages(self._received):
                with suppress(OSError):
                    getattr(self, f"_on_{kind}")(*fields)
        return True

    def _is_dying(self) -> bool:
        """A process gives up its memory before its descriptors; one that execs has new memory."""
        return procfs.Stat(self._pid).resident_bytes == 0

    def _on_process(self, rank: int | None, world_size: int | None, *rest: object) -> None:
        self._rank, self._world_size = rank, world_size
        self._file.identify(self._host, self._pid, rank, world_size, *rest)

    def _on_heartbeat(self, when: float, may_signal: bool) -> None:
        self._may_signal = may_signal

    def _on_stack(self, when: float, stack: list[Any]) -> None:
        self._file.stack(when, frames_of(stack))
        self._note_movement()

    def _on_step(self, when: float, step: int) -> None:
        if self._step:
            duration_us = int((when - self._step_began) * 1e6 / (step - self._step))
            self._steps_us = [*self._steps_us[-9:], duration_us]
        self._step, self._step_began = step, when
        self._file.record("step", when, step)
        self._note_movement()

    def _on_blocked(self, when: float, *how: str) -> None:
        self._file.release_stack()
        if how != self._blocked and any(how):
            self._file.record("blocked", when, *how)
        self._blocked = how

    def _on_thread(self, when: float, name: str, stack: list[Any]) -> None:
        self._file.thread(when, name, frames_of(stack))

    def _on_child(self, when: float, *fields: object) -> None:
        self._file.record("child", when, *fields)

    def _on_still(self, flight_record: bytes) -> None:
        self._ring()
        if flight_record and self._rank is not None:
            self._flight_record = f"{self._run_dir}/samples/flight_recorder_{self._rank}"
            replace_file(self._flight_record, flight_record)

    def _on_profiled(self, scratch: str, failure: str) -> None:
        self._profiles.finish(scratch, failure)

    def _on_end(self, when: float, how: str, exception: str) -> None:
        self._file.release_stack()
        self._file.record("end", when, how, exception)
        self._has_ended = True

    def _note_movement(self) -> None:
        self._blocked = ()
        stale, self._flight_record = self._flight_record, ""
        if stale:
            os.unlink(stale)

    def _ring(self) -> None:
        """Tells `tracectl run` that it is worth asking why."""
        with suppress(OSError), open(f"{self._run_dir}/.still", "w") as bell:
            bell.write(str(time.time()))

    def _hear(self) -> None:
        self._last_heard = time.time()
        if self._quiet_ticks >= SILENT_TICKS:
            self._file.record("heard", self._last_heard)
        if self._quiet_ticks >= self._dump_ticks:
            # This job holds the GIL for long and goes on. It must not do so during a dump.
            self._dump_ticks = 2 * self._quiet_ticks
        self._quiet_ticks = 0

    def _tick(self) -> bool:
        """Returns whether the process is still there."""
        now, stat = time.time(), procfs.Stat(self._pid)
        if not stat.state:
            return False
        io = procfs.numbers(f"/proc/{self._pid}/io")
        self._file.record("usage", now, stat.state, stat.cpu_ms,
                          procfs.own_memory_bytes(self._pid), io.get("rchar"), io.get("wchar"))
        if self._ticks % MEMORY_TICKS == 0:
            self._file.record("available", now, procfs.available_bytes(self._pid))
        self._ticks += 1
        self._quiet_ticks += 1
        if self._quiet_ticks >= SILENT_TICKS:
            self._watch_silence()
        self._file.flush()
        if self._steps_us:
            with suppress(OSError):
                plan = self._profiles.poll(self._rank, self._world_size, self._step,
                                           min(self._steps_us))
                if plan:
                    os.write(_REQUESTS, link.encode(plan))
        return True

    def _watch_silence(self) -> None:
        status = procfs.numbers(f"/proc/{self._pid}/task/{self._sampler_tid}/status")
        before, self._wakes = self._wakes, status.get("voluntary_ctxt_switches", 0)
        if self._quiet_ticks == SILENT_TICKS:
            self._file.release_stack()
            self._file.record("silent", self._last_heard)
            self._ring()
        elif (self._quiet_ticks == self._dump_ticks and self._may_signal
              and self._wakes - before >= MIN_WAKES_PER_TICK
              and not select.select([_SAMPLES], [], [], 0)[0]):
            with suppress(OSError):
                self._dump_stacks()

    def _dump_stacks(self) -> None:
        """For a process in which one call has held the GIL for seconds, so that no frame moves."""
        _read_dump()
        os.kill(self._sampler_tid, link.DUMP_SIGNAL)  # Linux hands it to that very thread.
        stacks = parse_dump(_read_dump())
        if self._main_ident in stacks:
            self._file.stack(self._last_heard, frames_of(stacks.pop(self._main_ident)))
            self._file.release_stack()
        for ident, stack in stacks.items():
            if not any(file.startswith(os.path.dirname(__file__)) for file in stack[::3]):
                self._on_thread(time.time(), str(ident), stack)


def _read_dump() -> str:
    dump = b""
    while select.select([_DUMPS], [], [], 0.2)[0] and (chunk := os.read(_DUMPS, 1 << 16)):
        dump += chunk
    return dump.decode("ascii", "replace")


def main() -> None:
    if os.fork():
        os._exit(0)
    os.setsid()
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.umask(0o077)
    run_dir, *numbers = sys.argv[2:]
    Recorder(run_dir, *map(int, numbers)).run()
