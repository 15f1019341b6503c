"""All that the probe knows of PyTorch. It uses the modules that the job loads, and imports none."""
from __future__ import annotations

import os
import sys
from time import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

MAX_STEPS_PER_SAMPLE = 3  # Of a faster job, the latest ones are recorded.

_hooked = False
_news: list[tuple[Any, ...]] = []  # Messages from the job's threads.


def _loaded(module: str, name: str) -> Any:
    return vars(sys.modules[module]).get(name) if sys.modules.get(module) else None


def rank_and_world_size() -> tuple[int, int] | None:
    members = _loaded("torch.distributed.distributed_c10d", "GroupMember")
    try:
        group = members.WORLD
        return int(group.rank()), int(group.size())
    except Exception:
        return None


def is_training() -> bool:
    return steps.done > 0 or rank_and_world_size() is not None


def is_starting_rank(stack: list[Any]) -> bool:
    return "init_process_group" in stack[1::3] or any(
        file.endswith("torch/multiprocessing/spawn.py") and function == "_wrap"
        for file, function in zip(stack[::3], stack[1::3]))


def is_pooled(stack: list[Any]) -> bool:
    """Whether multiprocessing or the compiler started this process, by its outermost frames."""
    files = stack[-6::3]
    return (any("/compile_worker/" in file for file in stack[::3])
            or files[1:] == ["<string>"] and "/multiprocessing/" in files[0])


def flight_record() -> bytes:
    """The latest collectives as JSON; empty if there are none."""
    if rank_and_world_size() is None:
        return b""
    for name in ("_dump_nccl_trace_json", "_dump_fr_trace_json"):
        try:
            record = bytes(_loaded("torch._C._distributed_c10d", name)())
        except Exception:
            continue
        if b'"entries"' in record:
            return record
    return b""


def take_news() -> list[tuple[Any, ...]]:
    """The messages about steps and profiles since the last call."""
    return [queue.pop(0) for queue in (steps.latest, _news) for _ in range(len(queue))]


def install_hooks(stack: list[Any]) -> None:
    """Does so once, as soon as the job has imported PyTorch."""
    global _hooked
    if _hooked:
        return
    register = _loaded("torch.optim.optimizer", "register_optimizer_step_post_hook")
    # An optimizer that is going through its hooks would fail on finding another.
    if register is None or sys.modules["torch.optim.optimizer"].__file__ in stack[::3]:
        return
    _hooked = True
    profiler.give_way_to_the_job()
    # Otherwise a compiled step would be compiled again for each value of our counter.
    hide_from_compiler = _loaded("torch._compile", "_disable_dynamo")
    if hide_from_compiler:
        register(hide_from_compiler(_after_optimizer_step))


def _after_optimizer_step(optimizer: object, args: object, kwargs: object) -> None:
    if steps.count(optimizer):
        profiler.step(steps.done)


class Steps:
    def __init__(self) -> None:
        self.done = 0
        self.last_duration_s = 0.0
        self.latest: list[tuple[Any, ...]] = []
        self._last_end = 0.0
        self._optimizers: set[int] = set()

    def count(self, optimizer: object) -> bool:
        """A job may have several optimizers, so a step ends when one of them comes round again."""
        if self._optimizers and id(optimizer) not in self._optimizers:
            self._optimizers.add(id(optimizer))
            return False
        self._optimizers = {id(optimizer)}
        now = time()
        self.last_duration_s = now - self._last_end if self.done else 0.0
        self._last_end = now
        self.done += 1
        self.latest.append(("step", now, self.done))
        del self.latest[:-MAX_STEPS_PER_SAMPLE]
        return True


class Profiler:
    """Records the steps that were asked for, on the thread that runs them."""

    def __init__(self) -> None:
        self._plan: tuple[int, int, str] | None = None
        self._running: Any = None
        self._pid = 0
        self._can_give_way = False
        self._is_calling = False
        self._job_is_profiling = False

    def plan(self, first: int, count: int, path: str) -> None:
        if self._plan:
            _news.append(("profiled", path, "another profile is under way"))
        else:
            self._plan = (first, first + count, path)

    def step(self, number: int) -> None:
        """Step `number` begins."""
        if not self._plan or number < self._plan[0]:
            return
        first, end, path = self._plan
        try:
            if not self._running:
                self._start(number, first)
            elif number < end:
                self._call(self._running.step)
            else:
                running, self._running = self._running, None
                self._call(running.stop)
                self._call(lambda: running.export_chrome_trace(path))
                self._plan = None
                _news.append(("profiled", path, ""))
        except Exception as error:
            self.abandon(str(error) or type(error).__name__)

    def abandon(self, reason: str) -> None:
        plan, running, self._plan, self._running = self._plan, self._running, None, None
        if plan:
            _news.append(("profiled", plan[2], reason))
        try:
            if running and self._pid == os.getpid():
                self._call(running.stop)
        except Exception:
            pass

    def disown(self) -> None:
        """For a forked child, which must leave its parent's profile alone."""
        self._plan = None

    def give_way_to_the_job(self) -> None:
        """A second profiler would raise inside the job, and nothing shows one that warms up."""
        module = sys.modules.get("torch.autograd.profiler")
        calls = {"_prepare_profiler": True, "_enable_profiler": True, "_disable_profiler": False}
        self._can_give_way = all(hasattr(module, name) for name in calls)
        if self._can_give_way:
            for name, starts in calls.items():
                setattr(module, name, self._noticing(getattr(module, name), starts))

    def _noticing(self, function: Callable[..., Any], starts: bool) -> Callable[..., Any]:
        def noticed(*args: Any, **kwargs: Any) -> Any:
            if not self._is_calling:
                self._job_is_profiling = starts
                if self._running:
                    self.abandon("the job started a profiler of its own")
            return function(*args, **kwargs)
        return noticed

    def _start(self, number: int, first: int) -> None:
        if number > first:
            raise RuntimeError(f"the request arrived after step {first} had begun")
        if not self._can_give_way:
            raise RuntimeError("this version of PyTorch is not supported")
        if self._job_is_profiling:
            raise RuntimeError("the job is running a profiler of its own")
        module, cuda = sys.modules["torch.profiler"], sys.modules["torch.cuda"]
        activities = [module.ProfilerActivity.CPU]
        if cuda.is_initialized():
            activities.append(module.ProfilerActivity.CUDA)
        # It marks steps only if it has a schedule.
        running = module.profile(activities=activities, record_shapes=True,
                                 schedule=lambda step: module.ProfilerAction.RECORD)
        running.step_num = first
        self._call(running.start)
        self._running, self._pid = running, os.getpid()

    def _call(self, function: Callable[[], object]) -> None:
        warnings = sys.modules["warnings"]
        self._is_calling = True
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                function()
        finally:
            self._is_calling = False


steps = Steps()
profiler = Profiler()
