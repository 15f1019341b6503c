"""Runs small Python jobs under the built `tracectl run`, and reads what they leave."""
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path
from typing import Any, Callable, Dict, List, TypeVar

T = TypeVar("T")
Record = List[str]
Job = subprocess.Popen[bytes]

ROOT = Path(__file__).resolve().parents[2]
TRACECTL = str(Path(os.environ.get("TRACECTL_BIN", ROOT / "build/bin")).resolve() / "tracectl")
# The probe supports more versions than the one that runs these tests.
PYTHON = os.environ.get("TRACECTL_TEST_PYTHON", sys.executable)
sys.path.append(str(ROOT / "clients/probe"))


def eventually(get: Callable[[], T]) -> T:
    deadline = time.monotonic() + 60
    while not (result := get()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def read_records(path: Path) -> List[Record]:
    """Each stack is spelled out whole, as "LINE FUNCTION" for each frame."""
    records: List[Record] = []
    frames: Dict[str, str] = {}
    stack: List[str] = []
    for line in path.read_text(encoding="utf-8").split("\n")[:-1]:
        fields = line.split("\t")
        if fields[0] == "frame":
            frames[fields[1]] = f"{fields[3]} {fields[4]}"
        elif fields[0] == "stack":
            stack[int(fields[2]):] = [frames[frame] for frame in fields[3:]]
            fields[2:] = stack
        elif fields[0] == "thread":
            fields[3:] = [frames[frame] for frame in fields[3:]]
        records.append(fields)
    return records


class JobTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(scratch.cleanup)
        self.tmp = Path(scratch.name).resolve()
        self.dir = self.tmp / "运行"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.tmp), "LANG": "C.UTF-8",
                    "TRACECTL_CONFIG": os.devnull, "TRACECTL_SERVER": f"unix:{self.tmp}/socket"}

    def python(self, source: str) -> List[str]:
        (self.tmp / "job.py").write_text(textwrap.dedent(source).lstrip(), encoding="utf-8")
        return [PYTHON, str(self.tmp / "job.py")]

    def start(self, command: List[str], stdio: int = subprocess.PIPE) -> Job:
        prefix = [TRACECTL, "run", "--dir", str(self.dir), "--"]
        return self.start_alone(prefix + command, stdio)

    def start_alone(self, command: List[str], stdio: int = subprocess.PIPE) -> Job:
        job = subprocess.Popen(command, env=self.env, cwd=self.tmp, start_new_session=True,
                               stdin=stdio, stdout=stdio, stderr=stdio)

        def end() -> None:
            with job, contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, 9)
        self.addCleanup(end)
        return job

    def output_of(self, command: List[str]) -> str:
        """Of a job that must succeed, and print no error."""
        job = self.start(command)
        out, err = job.communicate(timeout=60)
        self.assertEqual((job.returncode, err.decode()), (0, ""))
        return out.decode()

    def records(self, kind: str) -> List[Record]:
        return [record[1:] for path in sorted(self.dir.glob("samples/*.samples"))
                for record in read_records(path) if record[0] == kind]

    def ask(self, *words: str) -> List[Dict[str, Any]]:
        asked = subprocess.run([TRACECTL, *words, "--format", "jsonl"], env=self.env,
                               capture_output=True, timeout=60)
        return [json.loads(line) for line in asked.stdout.splitlines()]

    def wait_for(self, kind: str, *fields: str) -> Record:
        return eventually(lambda: [r for r in self.records(kind) if set(fields) <= set(r)])[-1]
