"""The dashboards as the files that Grafana loads."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from dashboards.generator import farm, fellowships, session

FOLDER = Path(__file__).parents[1] / "grafana" / "dashboards"


def render() -> dict[str, str]:
    """The text of each file, by its name."""
    boards = {"farm": farm.build(), "session": session.build(), "fellowships": fellowships.build()}
    return {
        f"{name}.json": json.dumps(board, cls=JSONEncoder, indent=2, sort_keys=True) + "\n"
        for name, board in boards.items()
    }
