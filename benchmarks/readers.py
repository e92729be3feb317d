"""Runs each reader on its most costly inputs: `python -m benchmarks.readers [READER ...]`. Needs Unix."""

import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.fuzz.costly import COMMANDS, FILE, SHAPES

MOST_SECONDS, MOST_MEGABYTES = 10, 600


class Cost(NamedTuple):
    """The processor time and peak memory of one whole command."""

    seconds: float
    megabytes: float
    shape: str


def _confine() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (2 * MOST_SECONDS, 2 * MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def _write(index: int, folder: Path) -> None:
    SHAPES[index].write(folder, SHAPES[index].largest)


def measure(index: int) -> Cost:
    """Run one shape's command, and print what it cost and its last words on standard error."""
    shape = SHAPES[index]
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as errors:
        # In another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, index, Path(name)).result()
        feed = subprocess.Popen(["cat", FILE], cwd=name, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)  # noqa: S603, S607
        with (
            feed,
            subprocess.Popen(  # noqa: S603
                [sys.executable, "-m", "farm", *COMMANDS[shape.reader].split()],
                cwd=name,
                stdin=feed.stdout,
                stdout=subprocess.PIPE if shape.reader == "world" else subprocess.DEVNULL,
                stderr=errors,
                preexec_fn=_confine,  # noqa: PLW1509 - there are no threads
            ) as command,
        ):
            if command.stdout and command.stdout.readline():  # the practice server has read its world
                command.terminate()
            _, status, usage = os.wait4(command.pid, 0)
        errors.seek(0)
        said = errors.read().decode().strip().rpartition("\n")[2][:100]
    cost = Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, shape.name)
    ending = f"exit {os.waitstatus_to_exitcode(status)} {said}"
    print(
        f"{shape.reader}, {shape.name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {ending}",
        file=sys.stderr,
    )
    return cost


def main() -> None:
    """Print a Markdown table of each reader's worst figures. Exit 1 if any is over the budget."""
    rows, over = [], False
    for reader in sys.argv[1:] or COMMANDS:
        costs = [measure(index) for index, shape in enumerate(SHAPES) if shape.reader == reader]
        slowest, largest = max(costs), max(costs, key=lambda cost: cost.megabytes)
        over |= slowest.seconds > MOST_SECONDS or largest.megabytes > MOST_MEGABYTES
        rows.append(
            f"| {reader} | {slowest.seconds:.1f} | {slowest.shape} "
            f"| {largest.megabytes:.0f} | {largest.shape} |"
        )
    print("| Reader | Most time, s | With | Most memory, MB | With |\n|---|--:|---|--:|---|", *rows, sep="\n")
    sys.exit(over)


if __name__ == "__main__":
    main()
