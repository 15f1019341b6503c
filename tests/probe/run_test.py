"""`tracectl run` stands in for its job, and `tracectl profile` agrees on steps."""
import fcntl
import os
import pty
import signal
import struct
import termios

from jobs import TRACECTL, JobTest, eventually
from tracectl_probe.profile_request import ProfileRequests


class RunTest(JobTest):
    def kept(self) -> str:
        return "".join(path.read_text() for path in self.dir.glob("output-*.log"))

    def test_input_output_words_and_exit_code_pass_through(self) -> None:
        words = ["", "--format", "view", "[a,b]", "--", "--help", "{}", "%%", "++", "a b"]
        script = 'cat; printf "<%s>" "$@"; printf "10%%\\r20%%\\r\\n" >&2; exit 7'
        job = self.start(["sh", "-c", script, "sh", *words])
        out, err = job.communicate("损失 2.5\n".encode())
        shown = "".join(f"<{word}>" for word in words)
        self.assertEqual((job.returncode, out.decode(), err.partition(b"\n$ tracectl why")[0]),
                         (7, f"损失 2.5\n{shown}", b"10%\r20%\r\n"))
        self.assertRegex(self.kept(), r"\A(\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}Z .+\n){5}\Z")
        self.assertCountEqual([line[31:] for line in self.kept().splitlines()],
                              ["损失 2.5", shown, "10%", "20%", "tracectl run: exit code 7"])

    def test_a_missing_command_ends_as_in_a_shell(self) -> None:
        job = self.start(["./missing"])
        self.assertIn(b"cannot run ./missing", job.communicate()[1])
        self.assertEqual(job.returncode, 127)

    def test_task_0_says_why_the_job_failed(self) -> None:
        for task, says_why in ("0", True), ("1", False):
            self.env["SLURM_PROCID"] = task
            job = self.start(self.python('raise ValueError("第 3 行是空的")'))
            out, err = job.communicate()
            self.assertEqual((job.returncode, out), (1, b""))
            verdict = err.decode().partition("$ tracectl why")[2]
            self.assertEqual("第 3 行是空的" in verdict, says_why, err.decode())

    def test_a_job_that_is_killed_without_a_word_has_failed(self) -> None:
        job = self.start(["sh", "-c", "echo step 1 loss 2.5; kill -KILL $$"])
        self.assertIn(b"got SIGKILL", job.communicate()[1])

    def test_a_terminal_stays_one(self) -> None:
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, 111, 0, 0))
        job = self.start(self.python("""
            import os
            print([os.isatty(fd) for fd in range(3)], os.get_terminal_size().columns)
        """), stdio=theirs)
        self.assertEqual(job.wait(), 0)
        self.assertEqual(os.read(ours, 100), b"[True, True, True] 111\r\n")

    def test_each_signal_arrives_once(self) -> None:
        job = self.start(self.python("""
            import os, signal, time
            for number in signal.SIGUSR1, signal.SIGUSR2:
                signal.signal(number, lambda number, frame: os.write(1, b"%d\\n" % number))
            print("ready")
            for _ in range(1000):
                time.sleep(0.02)
        """))
        assert job.stdout
        job.stdout.readline()
        os.killpg(job.pid, signal.SIGUSR1)
        self.assertEqual(job.stdout.readline(), b"10\n")
        job.send_signal(signal.SIGUSR2)
        self.assertEqual(job.stdout.readline(), b"12\n")
        job.terminate()
        self.assertEqual((job.stdout.read(), job.wait()), (b"", -signal.SIGTERM))

    def test_a_reader_that_leaves_breaks_the_pipe(self) -> None:
        job = self.start(["yes"])
        assert job.stdout
        job.stdout.close()
        self.assertEqual(job.wait(), -signal.SIGPIPE)

    def test_a_process_left_behind_can_still_print(self) -> None:
        job = self.start(["sh", "-c", "(until [ -e go ]; do sleep 0.05; done; echo late) &"])
        self.assertEqual(job.wait(), 0)
        (self.tmp / "go").touch()
        self.assertEqual(job.communicate(), (b"late\n", b""))

    def test_the_tasks_of_a_step_share_a_default_directory_and_one_speaks(self) -> None:
        self.dir = self.tmp / ".local/state/tracectl/runs/slurm-77.2"
        self.env.update(SLURM_JOB_ID="77", SLURM_STEP_ID="2", SLURM_STEP_NUM_TASKS="2")
        for task, said in ("0", f"tracectl: recording to {self.dir}\n"), ("1", ""):
            self.env["SLURM_PROCID"] = task
            job = self.start_alone([TRACECTL, "run", "echo", task])
            self.assertEqual(job.communicate()[1].decode(), said)
        self.assertEqual(len(list(self.dir.glob("output-*.log"))), 2)
        self.assertEqual(self.dir.stat().st_mode & 0o777, 0o700)

    def test_a_run_within_a_run_keeps_each_line_once(self) -> None:
        self.assertEqual(self.output_of([TRACECTL, "run", "--", "echo", "once"]), "once\n")
        self.assertEqual(self.kept().count("once"), 1)

    def test_the_users_daemon_watches_the_run(self) -> None:
        self.start_alone([TRACECTL + "d", "--state-dir", str(self.tmp / "state"),
                          "--listen", self.env["TRACECTL_SERVER"]])
        eventually((self.tmp / "socket").exists)
        self.env.update(RANK="3", LOCAL_RANK="1", SLURM_PROCID="0")
        self.start(self.python("""
            print({"loss": 2.5, "grad_norm": 1.0, "learning_rate": 0.001, "epoch": 0.1})
            input()
        """))
        self.assertEqual(eventually(lambda: self.ask("query", "--name", "loss"))[0]["value"], 2.5)
        frame = eventually(lambda: self.ask("query", "--name", "job.py:2 <module>"))[0]
        self.assertEqual((frame["rank"], frame["host"], frame["dur_ns"]),
                         (3, os.uname().nodename, None))


class ProfileTest(JobTest):
    def test_ranks_get_the_same_steps_and_a_failure_is_told(self) -> None:
        self.output_of(["true"])
        asker = self.start_alone([TRACECTL, "profile", str(self.dir), "--steps", "4"])
        ranks = [ProfileRequests(str(self.dir), f"host-{rank}") for rank in range(2)]
        plans = {}

        def poll() -> bool:
            for rank, requests in enumerate(ranks):
                if plan := requests.poll(rank, 2, step=100 + rank, step_us=500_000):
                    plans[rank] = plan
            return len(plans) == 2
        eventually(poll)
        self.assertEqual([plans[rank][:2] for rank in range(2)], [(113, 4), (113, 4)])
        with open(plans[0][2], "w") as trace:
            trace.write("[]")
        ranks[0].finish(plans[0][2], "")
        ranks[1].finish(plans[1][2], "it is busy")
        self.assertRegex(asker.communicate()[1].decode(), "rank 1: it is busy\nSaved 1 trace")
        self.assertEqual(asker.returncode, 1)
        self.assertEqual([path.name for path in self.dir.glob("traces/*/*")],
                         ["rank0.pt.trace.json.gz"])

    def test_another_directory_is_refused(self) -> None:
        asker = self.start_alone([TRACECTL, "profile", str(self.tmp)])
        self.assertIn(b"started with 'tracectl run'", asker.communicate()[1])
