"""Where the `farm` command begins.

Scripts poll `farm status`, and importing Typer takes longer than all the rest of it. So its plain forms are
answered here. Anything else, and any error, goes to the full command line.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from farm.cli.deadline import last_deadline
from farm.cli.streams import STREAMS

_TIMEOUT = 0.3


def main() -> None:
    """Run the command that the process's arguments name."""
    with last_deadline.enforced(), STREAMS.guards():
        if not quick_status(sys.argv[1:]):
            from farm.cli.main import app

            # Left to read the arguments itself, Typer on Windows expands `*`, `~` and variables in them.
            app(sys.argv[1:], prog_name="farm")


def quick_status(words: Sequence[str]) -> bool:
    """Whether the words were a plain `status` of a running farm, which has then been printed."""
    match [word for place, word in enumerate(words) if word != "--json" or place == 0]:
        case ["status"]:
            config = os.environ.get("FARM_CONFIG") or "farm.toml"
        case ["status", "-c" | "--config", config]:
            pass
        case _:
            return False
    return _print_status(Path(config), as_json="--json" in words)


def _print_status(config: Path, *, as_json: bool) -> bool:
    from farm.cli.output import print_error, print_json, show
    from farm.cli.views.status import render_status
    from farm.config.problems import ConfigError
    from farm.control.client import Client, NoFarmError
    from farm.control.finding import find_state_dir
    from farm.control.protocol import RequestError

    warnings: list[str] = []
    try:
        with Client(find_state_dir(config, warnings.append), _TIMEOUT) as client:
            status = client.request("status", timeout=_TIMEOUT)
    except (ConfigError, NoFarmError, RequestError):
        return False
    print_error(*warnings)
    if as_json:
        print_json(status)
    else:
        show(render_status(status))
    return True
