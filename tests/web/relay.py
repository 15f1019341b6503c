"""A port that leads to another as `ssh -L` does, over a link that can be slow, or be cut."""
import contextlib
import math
import queue
import socket
import threading
import time
from typing import Any, Callable, List, Tuple

# A long message arrives bit by bit, as its packets would.
CHUNK_BYTES = 8192


def start(work: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Direction:
    """All connections share its rate."""

    def __init__(self, delay: float, bits_per_second: float) -> None:
        self.delay = delay
        self.bits_per_second = bits_per_second
        self.bytes = 0
        self.busy_until = 0.0
        self.lock = threading.Lock()

    def arrival(self, size: int) -> float:
        with self.lock:
            self.bytes += size
            begin = max(self.busy_until, time.monotonic())
            self.busy_until = begin + size * 8 / self.bits_per_second
            return self.busy_until + self.delay

    def carry(self, source: socket.socket, target: socket.socket) -> None:
        under_way: queue.SimpleQueue[Tuple[float, bytes]] = queue.SimpleQueue()
        start(self.deliver, under_way, target)
        with contextlib.suppress(OSError):
            while chunk := source.recv(CHUNK_BYTES):
                under_way.put((self.arrival(len(chunk)), chunk))
        under_way.put((self.arrival(0), b""))

    @staticmethod
    def deliver(under_way: queue.SimpleQueue[Tuple[float, bytes]], target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            for arrival, chunk in iter(under_way.get, None):
                time.sleep(max(0, arrival - time.monotonic()))
                if not chunk:
                    return target.shutdown(socket.SHUT_WR)
                target.sendall(chunk)


class Relay:
    def __init__(self, port: int, delay: float = 0, bits_per_second: float = math.inf) -> None:
        """`delay` is in seconds, each way."""
        self.target = ("127.0.0.1", port)
        self.up = Direction(delay, bits_per_second)
        self.down = Direction(delay, bits_per_second)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.sockets: List[socket.socket] = []
        start(self.accept)

    def address_for(self, url: str) -> str:
        return url.replace(f":{self.target[1]}/", f":{self.listener.getsockname()[1]}/")

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                start(self.connect, self.listener.accept()[0])

    def connect(self, near: socket.socket) -> None:
        # ssh takes a round trip to open a channel.
        time.sleep(self.up.delay + self.down.delay)
        with contextlib.suppress(OSError):
            self.sockets.append(near)
            self.sockets.append(far := socket.create_connection(self.target))
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            start(self.up.carry, near, far)
            self.down.carry(far, near)

    def cut(self) -> None:
        """Ends the connections that there are, and goes on taking new ones."""
        while self.sockets:
            with self.sockets.pop() as end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()
