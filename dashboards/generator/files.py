"""The dashboards as the files that Grafana loads."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from dashboards.generator import farm, fellowships, play, session
from dashboards.generator.frame import dashboard

FOLDER = Path(__file__).parents[1] / "grafana" / "dashboards"


def render() -> dict[str, str]:
    """The text of each file, by its name."""
    boards = [farm.build(), session.build(), fellowships.build(), play.build()]
    titles = [board.title for board in boards]
    built = {f"{board.title.lower()}.json": dashboard(board, titles) for board in boards}
    return {
        name: json.dumps(each, cls=JSONEncoder, indent=2, sort_keys=True) + "\n"
        for name, each in built.items()
    }
