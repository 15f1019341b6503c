"""What /proc says of a process. A function that cannot tell returns nothing, and never raises."""
from __future__ import annotations

import os

# The system calls whose first argument is a file that they read or write.
_READS: dict[str, tuple[int, ...]] = {"x86_64": (0, 17, 19, 217), "aarch64": (63, 65, 67, 61)}
_WRITES: dict[str, tuple[int, ...]] = {"x86_64": (1, 18, 20, 74), "aarch64": (64, 66, 68, 82)}
# Those that take a directory and a path: openat, which also takes flags, then two kinds of stat.
_LOOKUPS: dict[str, tuple[int, ...]] = {"x86_64": (257, 262, 332), "aarch64": (56, 79, 291)}
_AT_FDCWD = -100 & 0xFFFFFFFF
_MAX_PATH = 4096


def read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode("utf-8", "replace")
    except OSError:
        return ""


def numbers(path: str) -> dict[str, int]:
    """The lines of the form `name: 123` or `name 123`."""
    rows = (line.split() for line in read(path).splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows if row[1:] and row[1].isdecimal()}


class Stat:
    """The state is the main thread's, as ps prints it, and empty once the process is gone."""

    def __init__(self, pid: int) -> None:
        head, _, tail = read(f"/proc/{pid}/stat").rpartition(")")
        fields = tail.split()
        self.name = head.partition("(")[2]
        self.state = fields[0] if fields and fields[0] not in "ZX" else ""
        fields = fields or ["0"] * 22
        self.parent = int(fields[1])
        self.cpu_ms = (int(fields[11]) + int(fields[12])) * 1000 // os.sysconf("SC_CLK_TCK")
        self.threads = int(fields[17])
        self.resident_bytes = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")


def own_memory_bytes(pid: int) -> int:
    """Leaves out mapped files, or reading a mapped data set would look like a leak."""
    pages = read(f"/proc/{pid}/statm").split() or ["0"] * 3
    return (int(pages[1]) - int(pages[2])) * os.sysconf("SC_PAGE_SIZE")


def children(pid: int) -> list[int]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdecimal())
    return [child for child in pids if Stat(child).parent == pid]


def catches(pid: int, signal: int) -> bool:
    mask = read(f"/proc/{pid}/status").partition("SigCgt:")[2].split()
    return bool(mask and int(mask[0], 16) >> (signal - 1) & 1)


def kernel_function(pid: int) -> str:
    """Where in the kernel the main thread sleeps."""
    name = read(f"/proc/{pid}/wchan")
    return "" if name == "0" else name


def _path_at(pid: int, directory: int, address: int) -> str:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        path = os.pread(memory.fileno(), _MAX_PATH, address).partition(b"\0")[0]
    link = "cwd" if directory & 0xFFFFFFFF == _AT_FDCWD else f"fd/{directory}"
    parts = os.readlink(f"/proc/{pid}/{link}"), path.decode("utf-8", "replace")
    return os.path.normpath(os.path.join(*parts))


def blocked_on(pid: int) -> tuple[str, str, str]:
    """The main thread's kernel function, then "reading" or "writing" and the file, if it is."""
    function, machine = kernel_function(pid), os.uname().machine
    call = read(f"/proc/{pid}/syscall")
    try:
        number, fd, address, flags = (int(word, 0) for word in call.split()[:4])
        for verb, calls in (("reading", _READS), ("writing", _WRITES)):
            if number in calls.get(machine, ()):
                return function, verb, os.readlink(f"/proc/{pid}/fd/{fd}")
        if number in _LOOKUPS.get(machine, ()):
            path = _path_at(pid, fd, address)
            writes = number == _LOOKUPS[machine][0] and flags & os.O_ACCMODE
            # Once the call has returned, that memory may hold anything.
            if read(f"/proc/{pid}/syscall") == call:
                return function, "writing" if writes else "reading", path
    except (OSError, ValueError):
        pass
    return function, "", ""


def available_bytes(pid: int) -> int:
    """How much more memory the process could take, within its machine and its control groups."""
    room = [numbers("/proc/meminfo").get("MemAvailable", 0) * 1024]
    for line in read(f"/proc/{pid}/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers == "memory":
            stat = numbers(f"/sys/fs/cgroup/memory{group}/memory.stat")
            if "hierarchical_memory_limit" in stat:
                room.append(stat["hierarchical_memory_limit"] - stat.get("total_rss", 0))
        elif not controllers:
            names = group.rstrip("/").split("/")
            for depth in range(len(names)):
                path = "/sys/fs/cgroup" + "/".join(names[:depth + 1])
                limit = read(f"{path}/memory.max").strip()
                if limit.isdecimal():
                    room.append(int(limit) - numbers(f"{path}/memory.stat").get("anon", 0))
    return max(min(room), 0)
