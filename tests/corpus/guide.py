#!/usr/bin/env python3
"""Runs the commands of the guide and the READMEs, and compares what they print.

Each `console` block is a transcript as run.py describes it, but with errors among the output, as
a terminal shows them. The commands run in a copy of examples/jobs. A `tracectld ... &` gets a
socket and a state directory of its own.

After a change of wording, run this with --update and read the diff.
"""
import argparse
import difflib
import re
import sys
from pathlib import Path

from run import CORPUS, Command, parse, run_commands

ROOT = CORPUS.parent.parent
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", ROOT / "docs/guide.md"]
BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)


def as_in_terminal(command: Command) -> Command:
    script = re.sub(r"^tracectld (.*) &$", r"start_daemon \1", command.script)
    return Command(command.source, f"{{\n{script}}} 2>&1\n")


def with_actual_output(page: str, programs: Path) -> str:
    commands = [as_in_terminal(command)
                for block in BLOCK.findall(page) for command in parse(block)]
    results = iter(run_commands(commands, ROOT / "examples/jobs", programs))
    return BLOCK.sub(
        lambda block: "".join(command.source + next(results) for command in parse(block[0])), page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin",
                        help="where the programs are")
    parser.add_argument("--update", action="store_true", help="rewrite the output in the pages")
    options = parser.parse_args()

    differing = 0
    for page in PAGES:
        expected = page.read_text("utf-8")
        if not BLOCK.search(expected):
            sys.exit(f"{page} has no console block")
        actual = with_actual_output(expected, options.bin.resolve())
        if actual == expected:
            continue
        differing += 1
        sys.stdout.writelines(difflib.unified_diff(
            expected.splitlines(True), actual.splitlines(True), str(page), "actual"))
        if options.update:
            page.write_text(actual, "utf-8")
    print(f"{differing} of {len(PAGES)} pages {'were updated' if options.update else 'differ'}")
    return 1 if differing and not options.update else 0


if __name__ == "__main__":
    sys.exit(main())
