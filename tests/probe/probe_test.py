"""What the probe records of plain Python processes, and that it does them no harm."""
import os
import signal
import time
import unittest
from unittest import mock

from jobs import PYTHON, JobTest, eventually, read_records
from tracectl_probe import pytorch, sample_file


class RecordingTest(JobTest):
    def test_a_still_rank_shows_its_line_file_threads_and_children(self) -> None:
        os.mkfifo(self.tmp / "分片.bin")
        self.env.update(RANK="5", WORLD_SIZE="8", LOCAL_RANK="1", HF_TOKEN="hf_in_environment")
        self.start(self.python("""
            import os, subprocess, sys, threading, time
            def 读取(secret):
                os.read(os.open("分片.bin", os.O_RDWR), len("hf_in_source"))
            def feed():
                time.sleep(600)
            threading.Thread(target=feed, name="feeder").start()
            helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            读取("hf_in_" + "variable")
        """))
        self.assertEqual(self.wait_for("thread", "feeder")[-1], "5 feed")
        self.assertEqual(self.wait_for("child")[3], "S")
        self.assertEqual(self.records("stack")[-1][1:], ["8 <module>", "3 读取"])
        self.assertEqual(self.records("blocked")[-1][2:], ["reading", str(self.tmp / "分片.bin")])
        self.wait_for("frame", "读取", ".read() .open() len()")
        # The helper has inherited RANK, but is no rank.
        self.assertEqual([r[2:] for r in self.records("process")], [["5", "8", "1", "job.py"]])
        for path in self.dir.rglob("*"):
            self.assertEqual(path.stat().st_mode & 0o077, 0, path)
            self.assertFalse(path.is_file() and b"hf_in_" in path.read_bytes(), path)

    def test_a_blocked_open_shows_its_file(self) -> None:
        os.mkfifo(self.tmp / "分片.bin")
        self.start(self.python('open("./分片.bin")'))
        self.wait_for("blocked", "reading", str(self.tmp / "分片.bin"))

    def test_a_process_of_jax_is_a_rank(self) -> None:
        self.start(self.python("""
            import sys, time, types
            module = sys.modules["jax._src.distributed"] = types.ModuleType("distributed")
            module.global_state = types.SimpleNamespace(client=1, process_id=2, num_processes=3)
            time.sleep(600)
        """))
        self.assertEqual(self.wait_for("process")[2:4], ["2", "3"])

    def test_a_call_that_holds_the_gil_shows_its_line(self) -> None:
        self.start(self.python("""
            import ctypes, os, time
            def 卡住():
                ctypes.PyDLL(None).sleep(600)
            while not os.path.exists("go"): time.sleep(0.01)
            卡住()
        """))
        self.wait_for("stack")
        (self.tmp / "go").touch()
        self.assertEqual(self.wait_for("stack", "3 卡住")[1:], ["5 <module>", "3 卡住"])
        self.assertEqual((len(self.records("silent")), self.records("heard")), (1, []))

    def test_a_process_is_seen_to_stop_resume_and_die(self) -> None:
        job = self.start(self.python("import time; time.sleep(600)"))
        pid = int(self.wait_for("process")[1])
        os.kill(pid, signal.SIGSTOP)
        self.wait_for("usage", "T")
        self.wait_for("silent")
        os.kill(pid, signal.SIGCONT)
        self.wait_for("heard")
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(self.wait_for("end")[1], "vanished")
        self.assertEqual(job.wait(), -signal.SIGKILL)

    def test_an_exception_shows_its_line(self) -> None:
        job = self.start(self.python("""
            def fail():
                raise KeyError(input())
            fail()
        """))
        self.wait_for("stack")
        job.communicate(b"\n")
        self.assertEqual(self.wait_for("end")[1:], ["exception", "KeyError"])
        self.assertEqual(self.records("stack")[-1][1:], ["3 <module>", "2 fail"])

    def test_pooled_workers_are_left_out_but_a_forked_rank_is_not(self) -> None:
        job = self.start(self.python("""
            import multiprocessing, time
            def init_process_group():
                time.sleep(600)
            if __name__ == "__main__":
                for method in "fork", "spawn":
                    context = multiprocessing.get_context(method)
                    context.Process(target=time.sleep, args=[600]).start()
                rank = multiprocessing.get_context("fork").Process(target=init_process_group)
                rank.start()
                print(rank.pid)
                time.sleep(600)
        """))
        assert job.stdout
        self.wait_for("process", job.stdout.readline().decode().strip())
        eventually(lambda: len(self.records("usage")) > 6)
        self.assertEqual(len(self.records("process")), 2)


class HarmTest(JobTest):
    def test_the_job_finds_python_as_it_would(self) -> None:
        (self.tmp / "site").mkdir()
        (self.tmp / "site/sitecustomize.py").write_text("print('mine')")
        for path in "", str(self.tmp / "site"):
            self.env["PYTHONPATH"] = path
            command = self.python("""
                import sys
                print(sys.path, getattr(sys.modules.get("sitecustomize"), "__file__", None))
                print([name for name, module in sorted(sys.modules.items())
                       if hasattr(module, "__file__") and not name.startswith(("tracectl", "_"))])
                import gc, os, threading, time
                time.sleep(1.5)
                print(threading.active_count(), gc.isenabled(), sys.dont_write_bytecode, flush=True)
                if os.fork() == 0:
                    sys.exit(3)
                print(os.wait()[1])
                try:
                    os.wait()
                except ChildProcessError:
                    print("no other child")
            """)
            self.assertEqual(self.output_of(command),
                             self.start_alone(command).communicate()[0].decode())

    def test_a_job_may_close_and_reuse_our_descriptors(self) -> None:
        job = self.start(self.python("""
            import os, time
            input()
            os.closerange(3, 100)
            files = [open(f"file{i}", "w") for i in range(20)]
            time.sleep(2)
            print(sum(os.fstat(file.fileno()).st_size for file in files))
        """))
        self.wait_for("stack")
        self.assertEqual(job.communicate(b"\n"), (b"0\n", b""))
        self.assertEqual(self.wait_for("end")[1], "detached")

    def test_a_hung_file_system_holds_up_nothing(self) -> None:
        job = self.start(self.python("""
            import time
            def dive(depth):
                return dive(depth - 1) if depth else time.sleep(0.01)
            input()
            for i in range(300):
                dive(600 + i)
                print("x" * 100_000)
        """))
        self.wait_for("stack")
        # Opening a FIFO waits for a reader, as opening a file does for a hung server.
        hung = [*self.dir.glob("samples/*"), self.dir / f"output-{os.uname().nodename}.log"]
        for path in hung:
            os.mkfifo(self.tmp / "fifo")
            os.replace(self.tmp / "fifo", path)
        out, err = job.communicate(b"\n", timeout=60)
        self.assertEqual((job.returncode, len(out), err), (0, 300 * 100_001, b""))
        os.close(os.open(hung[0], os.O_RDONLY | os.O_NONBLOCK))
        hung[0].unlink()

    def test_a_directory_that_cannot_be_made_costs_one_warning(self) -> None:
        self.dir.write_text("a file")
        job = self.start([PYTHON, "-c", "import time; print(1); time.sleep(1.5); print(2)"])
        out, err = job.communicate()
        self.assertEqual((job.returncode, out, err.count(b"\n")), (0, b"1\n2\n", 1))


class SampleFileTest(JobTest):
    def test_an_hour_of_the_worst_stacks_stays_small(self) -> None:
        path, clock = self.tmp / "a.samples", [0.0]
        with mock.patch("time.monotonic", lambda: clock[0]):
            file = sample_file.SampleFile(str(path))
            file.identify("host", 1)
            stacks = [[("a.py", "f", depth + odd) for depth in range(100)] for odd in (0, 1)]
            for second in range(3600):
                for sample in range(13):
                    file.stack(time.time(), stacks[sample % 2])
                clock[0] = second
                file.flush()
        older = self.tmp / "a.samples.1"
        self.assertLess(path.stat().st_size + older.stat().st_size, 5_000_000)
        records = read_records(path)  # It stands alone.
        self.assertEqual([record[0] for record in records[:2]], ["tracectl-samples", "process"])
        self.assertEqual(len(records[-1]), 102)

    def test_the_daemon_reads_a_frame_across_files_as_one(self) -> None:
        file = sample_file.SampleFile(str(self.dir / "a.samples"))
        file.identify("host", 1, 7, 8, None, "a.py")
        file.stack(time.time(), [("a.py", "f", 1)])
        with mock.patch.object(sample_file, "MAX_FILE_BYTES", 1):
            file.flush()
        file.record("end", time.time() + 5, "exit", "")
        file.flush()
        frames = self.ask("query", str(self.dir), "--track", "main thread")
        self.assertEqual([(f["name"], f["rank"], f["dur_ns"] >= 5e9) for f in frames],
                         [("a.py:1 f", 7, True)])

    def test_it_goes_on_after_a_failed_write(self) -> None:
        path = self.tmp / "a.samples"
        file = sample_file.SampleFile(str(path))
        file.flush()
        file.stack(time.time(), [("a\tb.py", "lost\udcff", 1)])
        with mock.patch("os.open", side_effect=OSError(28, "No space left on device")):
            file.flush()
        with path.open("a") as cut:
            cut.write("step\t5\t1")
        file.flush()
        records = read_records(path)
        self.assertEqual(records[1], ["step", "5", "1\x18"])
        self.assertEqual(records[-1][2:], ["1 lost\ufffd"])


class StepsTest(unittest.TestCase):
    def test_several_optimizers_make_one_step(self) -> None:
        for order, done in ("aaaa", 4), ("ababab", 3), ("aabbb", 4):
            steps, optimizers = pytorch.Steps(), {"a": object(), "b": object()}
            for name in order:
                steps.count(optimizers[name])
            self.assertEqual(steps.done, done, order)
