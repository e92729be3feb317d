"""Has two buffers keep nine characters buffed through relogs, deaths and 10% loss, and prints the figures."""

import argparse
import sys

from structlog.testing import capture_logs

from tests.buffing.shift import Shift


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.buffing", description=__doc__)
    parser.add_argument("--hours", type=float, default=8, help="on the virtual clock")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    shift = Shift(arguments.seed)
    try:
        with capture_logs() as logged:
            figures = shift.work(3600 * arguments.hours).figures()
    finally:
        shift.discard()
    errors = [each["event"] for each in logged if each["log_level"] == "error"]
    lines = [f"{value:10.2f} {name}" for name, value in figures._asdict().items()]
    print(*lines, *(f"FAILED: {each}" for each in (*figures.faults, *errors)), sep="\n")  # noqa: T201
    return bool(figures.faults or errors)


if __name__ == "__main__":
    sys.exit(main())
