"""Times `farm status` against a running demo, beside a bare interpreter: `python benchmarks/start_up.py`."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

RUNS = 21
FARM = [sys.executable, "-m", "farm"]
ENVIRONMENT = {**os.environ, "FARM_CONFIG": "farm-demo/farm.toml", "FARM_METRICS": "false"}


def milliseconds(command: list[str], folder: str) -> float:
    """From start to exit."""
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True, capture_output=True)  # noqa: S603
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    """Print a Markdown table."""
    commands = {
        "`python -c pass`": [sys.executable, "-c", "pass"],
        "`farm status`": [*FARM, "status"],
        "`farm status --json`": [*FARM, "status", "--json"],
    }
    with tempfile.TemporaryDirectory() as folder:
        demo = [*FARM, "demo", "--json", "--duration", "5m"]
        with subprocess.Popen(  # noqa: S603
            demo, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as running:
            next(line for line in running.stderr or () if line.startswith("Ready"))
            times = [[milliseconds(command, folder) for command in commands.values()] for _ in range(RUNS)]
            milliseconds([*FARM, "stop"], folder)
    print("| Command | Median, ms |\n|---|--:|")
    for name, column in zip(commands, zip(*times, strict=True), strict=True):
        print(f"| {name} | {median(column):.0f} |")


if __name__ == "__main__":
    main()
