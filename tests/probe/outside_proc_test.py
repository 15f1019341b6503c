"""What the daemon finds and records of a running job with /proc alone."""
import os
import shutil
import signal

from jobs import eventually
from outside_jobs import SECRET, STUCK_JOB, OutsideTest

RANKS_BY_HAND = "for r in 0 1 2; do RANK=$r WORLD_SIZE=3 {python} -u job.py %s & done; wait"


class FindingTest(OutsideTest):
    def expect_three_ranks(self, shell: str) -> None:
        self.start_job(shell=shell)
        self.hide_py_spy()
        self.start_daemon()
        self.await_all_ranks()
        self.assertEqual(len(self.processes()), 3)

    def test_through_pipes(self) -> None:
        self.expect_three_ranks("(" + RANKS_BY_HAND % "" + ") 2>&1 | cat | tee {log}")

    def test_when_only_one_rank_writes_the_log(self) -> None:
        self.expect_three_ranks(RANKS_BY_HAND % "> $([ $r = 0 ] && echo {log} || echo /dev/null)")

    def test_by_the_name_of_a_slurm_jobs_output(self) -> None:
        (self.dir / "slurm-42.out").write_text("iter 1: loss 2.5000, time 100.00ms\n")
        self.expect_three_ranks("SLURM_JOB_ID=42 {job}")

    def test_by_the_output_of_srun(self) -> None:
        self.log.write_text("iter 1: loss 2.5000, time 100.00ms\n")
        os.symlink(shutil.which("sleep") or "", self.tmp / "srun")
        self.expect_three_ranks("export SLURM_JOB_ID=42; ./srun 600 >> {log} & {job}")

    def expect_nothing(self, shell: str, *flags: str) -> None:
        self.log.write_text("iter 1: loss 2.5000, time 100.00ms\n")
        self.start_job(shell=shell)
        self.start_daemon(*flags)
        self.assertEqual(self.tracectl("why").returncode, 0)
        self.assertEqual(self.processes(), [])

    def test_not_a_job_that_only_reads_the_log(self) -> None:
        self.expect_nothing("{job} > other.log < {log}")

    def test_not_a_job_under_the_probe(self) -> None:
        self.expect_nothing("PYTHON_TRACECTL_DIR=elsewhere {job} >> {log}")

    def test_not_when_switched_off(self) -> None:
        self.expect_nothing("{job} >> {log}", "--sample-processes", "false")


class RecordingTest(OutsideTest):
    def test_says_what_proc_shows_and_how_to_get_the_rest(self) -> None:
        self.start_job()
        self.hide_py_spy()
        daemon = self.start_daemon()
        why = self.tracectl("why")
        self.assertIn("pip install py-spy", why.stderr)
        self.assertRegex(why.stdout, r"(?s)Rank 1 on gpu03.*分片\.bin")
        rows = self.ask("query", "--name", "resident_bytes")
        self.assertEqual({(row["rank"], row["host"]) for row in rows},
                         {(0, "gpu03"), (1, "gpu03"), (2, "gpu03")})
        workers = [row for row in self.ask("query") if "pid" in (row.get("args") or {})]
        self.assertEqual(sorted(row["rank"] for row in workers), [0, 1, 2])

        daemon.terminate()
        self.assertEqual(daemon.wait(60), 0)
        for path in (self.tmp / "state").rglob("*"):
            self.assertFalse(path.is_file() and SECRET[3:].encode() in path.read_bytes(), path)

    def test_names_the_file_of_a_blocked_open(self) -> None:
        self.start_job(STUCK_JOB.replace("os.O_RDWR", "os.O_RDONLY"))
        self.hide_py_spy()
        self.start_daemon()
        eventually(lambda: self.ranks_with(f"reading {self.tmp}/分片.bin") == [1])

    def test_follows_a_process_across_a_restart_and_to_its_end(self) -> None:
        job = self.start_job()
        self.hide_py_spy()
        daemon = self.start_daemon()
        self.await_all_ranks()
        self.tracectl("wait")
        daemon.kill()
        daemon.wait()

        self.start_daemon()
        os.killpg(job.pid, signal.SIGSTOP)
        eventually(lambda: self.ranks_with("stopped") == [0, 1, 2])
        os.killpg(job.pid, signal.SIGKILL)
        eventually(lambda: self.ranks_with("ended") == [0, 1, 2])
        self.assertEqual([row["state"] for row in self.processes()], ["complete"] * 3)

    def test_lets_go_of_a_run_that_is_no_longer_watched(self) -> None:
        self.start_job()
        self.hide_py_spy()
        self.start_daemon()
        self.await_all_ranks()
        self.tracectl("unwatch", str(self.dir))
        self.tracectl("why")
        self.assertEqual([row["state"] for row in self.processes()], ["complete"] * 3)

    def test_a_forgotten_run_stays_forgotten(self) -> None:
        self.start_job()
        self.hide_py_spy()
        self.start_daemon()
        self.await_all_ranks()
        self.assertEqual(self.tracectl("forget", self.dir.name).returncode, 0)
        self.tracectl("why")
        self.assertEqual(self.ask("runs"), [])
