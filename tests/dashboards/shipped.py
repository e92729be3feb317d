"""The committed monitoring files, as Prometheus and Grafana read them."""

import json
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
