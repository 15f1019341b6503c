"""The pipes between a job's process and its recorder.

A message is a tuple, sent as its length in four bytes and then its marshalled form.
"""
from __future__ import annotations

import faulthandler
import marshal
import os
import sys

from . import procfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# SIGURG, which does nothing to a process that has stopped handling it.
DUMP_SIGNAL = 23

_PYTHON_NEEDS = ("LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE")
_RECORDER = "import sys; sys.path[0] = sys.argv[1]; from tracectl_probe.recorder import *; main()"

_handles_signal = False


def encode(message: tuple[Any, ...]) -> bytes:
    body = marshal.dumps(message)
    return len(body).to_bytes(4, "little") + body


def take_messages(received: bytearray) -> list[tuple[Any, ...]]:
    """Removes the whole messages from the front of `received`."""
    messages = []
    while len(received) >= (end := 4 + int.from_bytes(received[:4], "little")):
        messages.append(marshal.loads(received[4:end]))
        del received[:end]
    return messages


class _PipeEnd:
    """The job may close any descriptor, and then open a file of its own under that number."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._stat = os.fstat(fd)

    def fd(self) -> int:
        if not os.path.samestat(os.fstat(self._fd), self._stat):
            raise BrokenPipeError
        return self._fd

    def close(self) -> None:
        try:
            os.close(self.fd())
        except OSError:
            pass


class Link:
    """The job's end. Only the sampler's thread waits on it; OSError means that it is broken."""

    def __init__(self, run_dir: str, sampler_tid: int, main_ident: int) -> None:
        """Starts the recorder."""
        if not os.path.basename(sys.executable).startswith("python"):
            raise OSError("Python is embedded in another program")
        for fd in range(3):
            os.fstat(fd)  # If one were closed, a pipe would take its place.
        self._received = bytearray()
        their_samples, samples = os.pipe()
        their_dumps, dumps = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
        requests, their_requests = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
        self._samples, self._dumps, self._requests = map(_PipeEnd, (samples, dumps, requests))
        theirs = (their_samples, their_requests, their_dumps)
        try:
            _spawn_recorder([run_dir, str(os.getpid()), str(sampler_tid), str(main_ident)], theirs)
        finally:
            for fd in theirs:
                os.close(fd)
        self.can_dump = _dump_stacks_on_signal(dumps)

    def send(self, messages: list[tuple[Any, ...]]) -> None:
        unsent = memoryview(b"".join(map(encode, messages)))
        while unsent:
            unsent = unsent[os.write(self._samples.fd(), unsent):]

    def receive(self) -> list[tuple[Any, ...]]:
        try:
            self._received += os.read(self._requests.fd(), 1 << 16)
        except BlockingIOError:
            pass
        return take_messages(self._received)

    def close(self) -> None:
        """The signal's handler stays, since the job may have put its own in that place."""
        self._samples.close()
        self._requests.close()


def _dump_stacks_on_signal(fd: int) -> bool:
    """Returns false if the job has its own use for the signal.

    The handler needs no GIL, and the recorder sends the signal only when no frame can change.
    faulthandler's timer would also fire as a stopped job resumes, and often crashes it then.
    """
    global _handles_signal  # A forked child inherits the handler.
    if _handles_signal or not procfs.catches(os.getpid(), DUMP_SIGNAL):
        faulthandler.register(DUMP_SIGNAL, fd, all_threads=True)
        _handles_signal = True
    return _handles_signal


def keep_signal_stack_on_this_thread() -> None:
    """faulthandler makes its stack for the first thread to use it, which must be the main one."""
    faulthandler.register(DUMP_SIGNAL, 2)
    faulthandler.unregister(DUMP_SIGNAL)


def _spawn_recorder(arguments: list[str], standard_fds: tuple[int, ...]) -> None:
    home = os.path.dirname(os.path.dirname(__file__))
    pid = os.posix_spawn(
        sys.executable, [sys.executable, "-S", "-B", "-c", _RECORDER, home, *arguments],
        {name: os.environ[name] for name in _PYTHON_NEEDS if name in os.environ},
        file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(standard_fds)])
    try:
        os.waitpid(pid, 0)  # It forks at once, so as to be no child of the job's.
    except ChildProcessError:
        pass
