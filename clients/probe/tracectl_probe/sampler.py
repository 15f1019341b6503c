"""The thread that samples a job's process, and sends what it sees to the recorder."""
from __future__ import annotations

import _signal
import _thread
import atexit
import gc
import os
import sys
from time import monotonic, thread_time, time

from . import jax, link, procfs, pytorch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    # File, function, line, file, function, line..., innermost first. It is flat because a tuple for
    # each frame would hasten the job's garbage collections.
    Stack = list[Any]
    Message = tuple[Any, ...]

MIN_INTERVAL_S, MAX_INTERVAL_S = 0.05, 0.11
MAX_CPU_SHARE = 0.003
HEARTBEAT_S = 1.0
MIN_LIFE_S = 1.0  # A process that ends sooner leaves no file.
STILL_S = 5.0  # A rank whose stack and step stay the same for so long has stopped moving.
MAX_SNAPSHOT_GAP_S = 60.0
MAX_SNAPSHOT_ROWS = 64  # Of threads, and of child processes.
EXIT_WAIT_S = 0.5

# Names the rank that an ancestor is, since its helpers inherit RANK.
_RANK_TAKEN = "TRACECTL_RANK_TAKEN"

_sampler: Sampler | None = None


def install(run_dir: str) -> None:
    """Samples this process from now on. Call it on the main thread, before the job's own code."""
    claim = "/".join(os.environ.get(name, "") for name in ("RANK", "LOCAL_RANK"))
    inherited = claim != "/" and os.environ.get(_RANK_TAKEN) == claim
    if claim != "/":
        os.environ[_RANK_TAKEN] = claim
    link.keep_signal_stack_on_this_thread()
    _start(run_dir, inherited)
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork_in_child)
    atexit.register(_at_exit)
    # As on a terminal, so that a line arrives when it is printed.
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore


def _start(run_dir: str, is_helper: bool) -> None:
    global _sampler
    _sampler = Sampler(run_dir, is_helper)
    # The job's signals are for its own threads, and a new thread inherits our mask.
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals() - {link.DUMP_SIGNAL})
    try:
        _thread.start_new_thread(_sampler.run, ())
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)


def _before_fork() -> None:
    # Python warns of a fork beside threads. The job should not hear of it on our account.
    if sys.version_info >= (3, 12) and _sampler and procfs.Stat(os.getpid()).threads == 2:
        import warnings
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)


def _after_fork_in_child() -> None:
    global _sampler
    parent, _sampler = _sampler, None
    try:
        pytorch.profiler.disown()
        if parent:
            parent.unlink()
            about_to_exec = sys._getframe(1).f_globals.get("__name__") == "subprocess"
            if not (about_to_exec or pytorch.is_training()):
                _start(parent.run_dir, is_helper=True)
    except Exception:
        pass


def _at_exit() -> None:
    pytorch.profiler.abandon("the job ended first")
    if _sampler:
        _sampler.stop()


def _current_frames() -> dict[int, FrameType]:
    if sys.version_info[:2] != (3, 11) or not gc.isenabled():
        return sys._current_frames()
    # This Python can deadlock if it collects garbage in that call. No other thread runs between
    # calls that are made from C, so the job never finds its collector off.
    from _operator import call
    call_in_c: Any = call
    results = list(map(call_in_c, (gc.disable, sys._current_frames, gc.enable)))
    frames: dict[int, FrameType] = results[1]
    return frames


def _stack_of(frame: FrameType | None) -> Stack:
    stack: Stack = []
    while frame:
        code = frame.f_code
        stack += code.co_filename, code.co_name, frame.f_lineno
        frame = frame.f_back
    return stack


def _ending() -> list[Message]:
    """How the interpreter is ending, after the stack of the exception that ended it."""
    traceback = getattr(sys, "last_traceback", None)
    if traceback is None:
        return [("end", time(), "exit", "")]
    stack: Stack = []
    while traceback:
        code = traceback.tb_frame.f_code
        stack[:0] = code.co_filename, code.co_name, traceback.tb_lineno
        traceback = traceback.tb_next
    return [("stack", time(), stack), ("end", time(), "exception", type(sys.last_value).__name__)]


def _number_in(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else None


class Sampler:
    def __init__(self, run_dir: str, is_helper: bool) -> None:
        """A helper is recorded only if it turns out to be a rank."""
        self.run_dir = run_dir
        self._is_helper = is_helper
        self._main = _thread.get_ident()
        self._link: link.Link | None = None
        self._stop, self._stopped = _thread.allocate_lock(), _thread.allocate_lock()
        self._stop.acquire()
        self._stopped.acquire()

        self._born = self._last_beat = self._last_move = self._last_snapshot = monotonic()
        self._snapshots = 0
        self._stack: Stack = []
        self._group: tuple[int, int] | None = None

    def run(self) -> None:
        """The thread's body. Whatever goes wrong ends the samples, and nothing else."""
        try:
            phase, interval, cpu_s, cost_s = 0.0, MIN_INTERVAL_S, thread_time(), 0.0
            while not self._stop.acquire(True, interval):
                self._sample()
                # Uneven intervals cannot fall into step with the job.
                phase = (phase + 0.618034) % 1
                interval = MIN_INTERVAL_S + phase * (MAX_INTERVAL_S - MIN_INTERVAL_S)
                before_s, cpu_s = cpu_s, thread_time()
                cost_s += (min(cpu_s - before_s, MAX_CPU_SHARE * HEARTBEAT_S) - cost_s) / 16
                interval *= max(1, cost_s / MAX_CPU_SHARE / ((MIN_INTERVAL_S + MAX_INTERVAL_S) / 2))
            if self._link:
                self._link.send([*pytorch.take_news(), *_ending()])
        except BaseException:
            pass
        finally:
            self.unlink()
            self._stopped.release()

    def stop(self) -> None:
        self._stop.release()
        self._stopped.acquire(True, EXIT_WAIT_S)

    def unlink(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _sample(self) -> None:
        stack, now = _stack_of(_current_frames().get(self._main)), monotonic()
        pytorch.install_hooks(stack)
        if not self._link:
            if not self._is_worth_recording(stack, now):
                return
            self._link = link.Link(self.run_dir, _thread.get_native_id(), self._main)
            self._last_move = now
            self._link.send(self._heartbeat(now, self._link.can_dump))
            return

        messages = pytorch.take_news()
        if stack != self._stack:
            self._stack = stack
            messages.append(("stack", time(), stack))
        if messages:
            self._last_move = now
        if now - self._last_beat >= HEARTBEAT_S:
            self._last_beat = now
            messages += self._heartbeat(now, self._link.can_dump)
            for request in self._link.receive():
                pytorch.profiler.plan(*request)
        self._link.send(messages)

    def _is_worth_recording(self, stack: Stack, now: float) -> bool:
        # A job that waits for any child would be handed the one that starts the recorder.
        return (pytorch.is_training() or pytorch.is_starting_rank(stack) or (
            now - self._born >= MIN_LIFE_S and not self._is_helper and not pytorch.is_pooled(stack)
        )) and procfs.kernel_function(os.getpid()) != "do_wait"

    def _identity(self) -> Message:
        """Until there is a process group, a launcher's word for the rank will do."""
        self._group = pytorch.rank_and_world_size() or jax.rank_and_world_size() or self._group
        local_rank = _number_in("LOCAL_RANK") if self._group or not self._is_helper else None
        claim = (None, None) if local_rank is None else map(_number_in, ("RANK", "WORLD_SIZE"))
        script = os.path.basename(sys.argv[0]) if getattr(sys, "argv", None) else ""
        return ("process", *(self._group or claim), local_rank, script)

    def _heartbeat(self, now: float, can_dump: bool) -> list[Message]:
        may_signal = can_dump and _signal.getsignal(link.DUMP_SIGNAL) == _signal.SIG_DFL
        messages = [self._identity(), ("heartbeat", time(), may_signal)]
        still_s = now - self._last_move
        if still_s >= HEARTBEAT_S:
            messages.append(("blocked", time(), *procfs.blocked_on(os.getpid())))
        gap_s = min(self._snapshots * STILL_S, MAX_SNAPSHOT_GAP_S)
        if (still_s >= max(STILL_S, 2 * pytorch.steps.last_duration_s)
                and self._last_snapshot <= min(self._last_move, now - gap_s)):
            self._last_snapshot = now
            self._snapshots += 1
            messages += self._snapshot()
        return messages

    def _snapshot(self) -> list[Message]:
        stacks = {ident: _stack_of(frame) for ident, frame in _current_frames().items()}
        threads = getattr(sys.modules.get("threading"), "_active", {})
        others = [ident for ident in stacks if ident not in (self._main, _thread.get_ident())]
        now = time()
        messages: list[Message] = [
            ("thread", now, str(getattr(threads.get(ident), "name", ident)), stacks[ident])
            for ident in others[:MAX_SNAPSHOT_ROWS]]
        # Only an ancestor may see which file a process reads, so the recorder cannot do this.
        for pid in procfs.children(os.getpid())[:MAX_SNAPSHOT_ROWS]:
            stat = procfs.Stat(pid)
            messages.append(("child", now, pid, stat.name, stat.state, *procfs.blocked_on(pid)))
        return [*messages, ("still", pytorch.flight_record())]
