"""Runs the targets under atheris: `python -m tests.fuzz [TARGET ...] --seconds N`.

Each target's corpus, log and findings are kept in .fuzz/TARGET. `--replay FILE` runs one saved input.
"""

import argparse
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from random import Random

from tests.fuzz.mutations import mutated
from tests.fuzz.targets import NAMES, load

ROOT = Path(__file__).parents[2]
LIMITS = ("-timeout=5", "-rss_limit_mb=600", "-malloc_limit_mb=64", "-max_len=16384")
_LINES_SHOWN = 40


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: {' '.join(NAMES)}")
    parser.add_argument("--seconds", type=int, default=30, help="for each target; default: 30")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run one input, without atheris")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets).difference(NAMES):
        parser.error(f"unknown target {min(unknown)}; the targets are {', '.join(NAMES)}")
    if options.seconds < 1:
        parser.error("--seconds must be 1 or more")
    if options.replay:
        if len(options.targets) != 1:
            parser.error("--replay needs the one target that the input is for")
        load(options.targets[0]).run(options.replay.read_bytes())
    elif find_spec("atheris") is None:
        parser.error("atheris is not installed; run `make fuzz`, or install the extra acfarm[fuzz]")
    elif options.in_process:
        _fuzz(options.targets[0], options.seconds)
    else:
        survived = [_supervise(name, options.seconds) for name in options.targets or NAMES]
        sys.exit(not all(survived))


def _folder(name):
    return ROOT / ".fuzz" / name


def _supervise(name, seconds):
    """In a process of its own, since libFuzzer ends the one that it runs in."""
    command = [sys.executable, "-m", "tests.fuzz", name, f"--seconds={seconds}", "--in-process"]
    (_folder(name) / "corpus").mkdir(parents=True, exist_ok=True)
    path = _folder(name) / "log"
    with path.open("wb") as file:
        status = subprocess.run(command, cwd=ROOT, stdout=file, stderr=file, check=False).returncode
    log = path.read_text(errors="replace")
    runs = re.findall(r"(?m)^(?:#|stat::number_of_executed_units: )([0-9]+)", log) or [0]
    lines = [line[:200] for line in log.splitlines()[-_LINES_SHOWN:]] if status else []
    lines.append(
        f"{name}: {int(runs[-1]):,} executions, " + (f"FAILED; see {path}" if status else "no finding")
    )
    print(*lines, sep="\n", flush=True)  # noqa: T201
    return status == 0


def _fuzz(name, seconds):
    import atheris  # noqa: PLC0415 - an extra

    # No input steers the key stream, and tracing its loops would take much of the time.
    with atheris.instrument_imports(
        ["farm", "actors"], ["farm.transport.isaac"], enable_loader_override=False
    ):
        target = load(name)
    corpus = _folder(name) / "corpus"
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)

    def mutate(data, max_size, seed):
        random = Random(seed)
        if random.random() < 0.5:
            return atheris.Mutate(data, max_size)
        return mutated(data, random, text=target.text)[:max_size]

    flags = (f"-max_total_time={seconds}", f"-artifact_prefix={_folder(name)}/", "-print_final_stats=1")
    atheris.Setup([sys.argv[0], *LIMITS, *flags, str(corpus)], target.run, custom_mutator=mutate)
    atheris.Fuzz()


main()
