"""Starts small jobs that know nothing of tracectl, and a daemon that looks at them from outside."""
import os
import subprocess
import textwrap
from pathlib import Path
from typing import Any, Dict, List

from jobs import PYTHON, TRACECTL, Job, JobTest, eventually

SECRET = "hf_" + "x7" * 17

# Starts three ranks as torchrun does. They inherit its output.
LAUNCHER = """
import os, subprocess, sys
ranks = [subprocess.Popen([sys.executable, "-u", *sys.argv[1:]], env={
             **os.environ, "RANK": str(rank), "LOCAL_RANK": str(rank), "WORLD_SIZE": "3"})
         for rank in range(3)]
for rank in ranks:
    rank.wait()
"""

# Each rank has a worker. Rank 1 blocks on a shard, and the others wait in a line of their own.
STUCK_JOB = """
import os, threading, time
rank = int(os.environ["RANK"])
if os.fork() == 0:
    time.sleep(600)
threading.Thread(target=time.sleep, args=[600], daemon=True).start()
def 读取():
    os.mkfifo("分片.bin")
    os.read(os.open("分片.bin", os.O_RDWR), 1)
class Work:
    wait = staticmethod(time.sleep)
if rank == 0:
    for step in range(3):
        print(f"iter {step}: loss 2.5000, time 100.00ms")
open(f"ready{rank}", "w").close()
if rank == 1:
    读取()
Work.wait(600)
"""


class OutsideTest(JobTest):
    def setUp(self) -> None:
        super().setUp()
        self.dir.mkdir()
        self.log = self.dir / "train.log"
        self.env["HF_TOKEN"] = SECRET
        (self.tmp / "launch.py").write_text(LAUNCHER)

    def start_job(self, source: str = STUCK_JOB, shell: str = "{job} > {log}") -> Job:
        (self.tmp / "job.py").write_text(textwrap.dedent(source).lstrip(), encoding="utf-8")
        command = shell.format(job=f"{PYTHON} launch.py job.py --token {SECRET}", log=self.log,
                               python=PYTHON)
        job = self.start_alone(["bash", "-c", command], subprocess.DEVNULL)
        eventually(lambda: len(list(self.tmp.glob("ready?"))) == 3)
        return job

    def start_daemon(self, *flags: str) -> Job:
        daemon = self.start_alone(
            [str(Path(TRACECTL).with_name("tracectld")), "--listen", self.env["TRACECTL_SERVER"],
             "--state-dir", str(self.tmp / "state"), "--host", "gpu03", *flags], subprocess.DEVNULL)
        eventually(lambda: self.tracectl("status").returncode == 0)
        self.tracectl("watch", str(self.dir))
        self.tracectl("wait")
        return daemon

    def hide_py_spy(self) -> None:
        """From all that starts after this."""
        self.env["PATH"] = os.devnull

    def tracectl(self, *words: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([TRACECTL, *words], env=self.env, capture_output=True, text=True,
                              timeout=90)

    def processes(self) -> List[Dict[str, Any]]:
        return [row for row in self.ask("sources") if row["path"].startswith("/proc/")]

    def ranks_with(self, name: str) -> List[int]:
        return sorted({row["rank"] for row in self.ask("query", "--name", name)})

    def await_all_ranks(self) -> None:
        eventually(lambda: self.ranks_with("resident_bytes") == [0, 1, 2])
