"""Runs a farm, and runs it again after a failure, where the system cannot be told which ends are final.

launchd would retry a bad config for ever, and Task Scheduler retries only a program that it could not launch.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Sequence

RESTART_DELAY = 30
CANNOT_START = 2
"""The exit code for a bad config or a farm that runs already, which no restart mends."""


def keep_running(command: Sequence[str], delay: float = RESTART_DELAY) -> None:
    """Run the command until it ends well or cannot start. SIGTERM is passed on, and ends the restarts."""
    farm: subprocess.Popen[bytes] | None = None
    stopping = False

    def stop(*_signal: object) -> None:
        nonlocal stopping
        stopping = True
        if farm is None or farm.returncode is not None:
            sys.exit()
        farm.terminate()

    signal.signal(signal.SIGTERM, stop)
    while True:
        farm = subprocess.Popen(  # noqa: S603 - the service's own command
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if farm.wait() in {0, CANNOT_START} or stopping:
            return
        time.sleep(delay)


if __name__ == "__main__":
    keep_running(sys.argv[1:])
