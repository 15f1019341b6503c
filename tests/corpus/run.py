#!/usr/bin/env python3
"""Runs the corpus: cases of input, commands and expected output, on the built programs.

A case is a folder here with its input files and a file `transcript`:

    # A comment, which says what must hold.
    $ tracectl query trace.json --count
    > a second line of the same command
    what it writes to standard output
    ! what it writes to standard error
    [its exit code, unless that is 0]

The commands run in one bash, in UTC, in a copy of the folder that the output calls /case. They may
call `generate` (generate.py) to make inputs, and `start_daemon FLAG...` and `stop_daemon`.

To add a case, write its comments and commands, run this with --update, and read what it wrote.
"""
import argparse
import difflib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(__file__).resolve().parent
TIMEOUT_S = 120
# Checked-in inputs get this time of change, so that none looks like a growing log.
LONG_AGO_S = 1_712_000_000


@dataclass
class Command:
    source: str  # Its lines in the transcript, and the comments before them.
    script: str


def parse(transcript: str) -> list[Command]:
    commands: list[Command] = []
    comments = ""
    in_command = False
    for line in transcript.splitlines(keepends=True):
        if line.startswith("$ "):
            commands.append(Command(comments + line, line[2:]))
            comments = ""
        elif line.startswith("> ") and in_command:
            commands[-1].source += line
            commands[-1].script += line[2:]
        else:
            comments = comments + line if line.startswith("# ") else ""
        in_command = line.startswith("$ ") or (in_command and line.startswith("> "))
    return commands


def execute(commands: list[Command], scratch: Path, programs: Path) -> None:
    """Leaves the output, errors and exit code of command N in scratch/N.out, .err and .code."""
    script = f"source '{CORPUS}/prelude.sh'\n" + "".join(
        f"{{\n{command.script}}} >{scratch}/{n}.out 2>{scratch}/{n}.err\n"
        f"echo $? >{scratch}/{n}.code\n" for n, command in enumerate(commands))
    environment = {"PATH": f"{programs}:{os.environ['PATH']}", "TZ": "UTC", "LC_ALL": "C.UTF-8",
                   "HOME": str(scratch), "TMPDIR": str(scratch), "TRACECTL_CONFIG": os.devnull,
                   "TRACECTL_SERVER": f"unix:{scratch}/socket"}
    with subprocess.Popen(["bash", "-c", script], cwd=scratch / "case", env=environment,
                          stdin=subprocess.DEVNULL, start_new_session=True) as shell:
        try:
            shell.wait(TIMEOUT_S)
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGKILL)


def result_of(n: int, scratch: Path) -> str:
    def lines(suffix: str) -> list[str]:
        text = (scratch / f"{n}.{suffix}").read_text("utf-8", errors="backslashreplace")
        return text.replace(str(scratch), "").splitlines()

    if not (scratch / f"{n}.code").exists():
        return "[did not finish]\n"
    # Output that looks like a command or a comment is set off by a backslash.
    result = ["\\" + line if line[:2] in ("$ ", "> ", "# ") else line for line in lines("out")]
    result += [f"! {line}".rstrip() for line in lines("err")]
    result += [f"[{code}]" for code in lines("code") if code != "0"]
    return "".join(line + "\n" for line in result)


def run_commands(commands: list[Command], inputs: Path, programs: Path) -> list[str]:
    """Returns what each command gives, in a copy of the folder `inputs`."""
    with tempfile.TemporaryDirectory(prefix="corpus") as name:
        scratch = Path(name).resolve()
        shutil.copytree(inputs, scratch / "case", ignore=shutil.ignore_patterns("transcript"))
        for path in (scratch / "case").rglob("*"):
            os.utime(path, (LONG_AGO_S, LONG_AGO_S))
        execute(commands, scratch, programs)
        return [result_of(n, scratch) for n in range(len(commands))]


def run_case(case: Path, programs: Path) -> str:
    """Returns the transcript as it turns out."""
    commands = parse((case / "transcript").read_text("utf-8"))
    results = run_commands(commands, case, programs)
    return "".join(("\n" if n > 0 and command.source.startswith("#") else "") + command.source
                   + results[n] for n, command in enumerate(commands))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only these (default: all)")
    parser.add_argument("--bin", type=Path, default=CORPUS.parent.parent / "build/bin",
                        help="where the programs are")
    parser.add_argument("--update", action="store_true", help="rewrite the expected output")
    options = parser.parse_args()
    cases = [CORPUS / name for name in options.cases] or sorted(
        path.parent for path in CORPUS.glob("*/transcript"))

    differing = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda case: run_case(case, options.bin.resolve()), cases)
        for case, actual in zip(cases, results):
            transcript = case / "transcript"
            expected = transcript.read_text("utf-8")
            if actual == expected:
                continue
            differing += 1
            sys.stdout.writelines(difflib.unified_diff(
                expected.splitlines(True), actual.splitlines(True), str(transcript), "actual"))
            if options.update:
                transcript.write_text(actual, "utf-8")
    print(f"{differing} of {len(cases)} cases {'were updated' if options.update else 'differ'}")
    return 1 if differing and not options.update else 0


if __name__ == "__main__":
    sys.exit(main())
