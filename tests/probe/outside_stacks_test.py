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

    def test_a_command_given_the_log_names_the_rank_and_its_line(self) -> None:
        self.start_job()
        groups = self.ask("stacks", str(self.log))
        self.assertEqual([group["ranks"] for group in groups], [[1], [0, 2]])
        cause = self.ask("why", str(self.log))[0]
        self.assertEqual((cause["cause"], cause["ranks"]), ("stuck", [1]))
        self.assertIn("job.py:8 读取", cause["stack"][-1])

    def test_stacks_are_taken_across_hosts(self) -> None:
        self.start_job()
        self.start_daemon()
        groups = self.ask("--hosts", self.env.pop("TRACECTL_SERVER"), "stacks")
        self.assertEqual([(group["ranks"], group["hosts"]) for group in groups],
                         [([1], ["gpu03"]), ([0, 2], ["gpu03"])])
