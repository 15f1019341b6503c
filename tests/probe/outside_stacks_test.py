"""The stacks that the daemon takes of a running job, with a real py-spy."""
import shutil
import unittest

from jobs import eventually
from outside_jobs import OutsideTest


@unittest.skipUnless(shutil.which("py-spy"), "py-spy is not on the PATH")
class StacksTest(OutsideTest):
    def test_a_silence_brings_stacks_unasked(self) -> None:
        self.start_job()
        self.start_daemon()
        eventually(lambda: self.ranks_with("job.py:8 读取") == [1])
        eventually(lambda: self.ranks_with("waiting") == [0, 2])
        eventually(lambda: self.ranks_with(f"reading {self.tmp}/分片.bin") == [1])
