"""The committed monitoring files, as Prometheus and Grafana read them."""

import json
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2] / "dashboards"


def read(path):
    return yaml.safe_load((ROOT / path).read_text(encoding="utf-8"))


BOARDS = {
    path.stem: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(ROOT.glob("grafana/dashboards/*.json"))
}
RULES = [rule for group in read("prometheus/alerts.yml")["groups"] for rule in group["rules"]]

PANELS = [
    (name, panel) for name, board in BOARDS.items() for panel in board["panels"] if panel["type"] != "row"
]


def panel(board, title):
    [found] = [each for name, each in PANELS if (name, each["title"]) == (board, title)]
    return found


def filled(query, **variables):
    """The query as Grafana sends it. A variable for several values is at "All" unless it is given."""

    def value(match):
        if match["builtin"]:
            return variables[match["builtin"]]
        name = match["name"]
        if match["format"] == "raw":
            return variables[name]
        return re.sub(r"[^\w ]", r"\\\g<0>", variables[name]) if name in variables else ".+"

    return re.sub(r"\$__(?P<builtin>\w+)|\$\{(?P<name>\w+):(?P<format>raw|regex)\}", value, query)
