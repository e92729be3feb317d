"""Records a release's pins and files, in a new folder of tests/data/released.

Write the release's `every-key` folder first. Then, with CHECKOUT a checkout of the release:

    PYTHONPATH=CHECKOUT:. python -P tests/released/record.py VERSION
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.released import declared, offline, pins
from tests.released.clients import Shell
from tests.released.tour import take_tour

RUNS = 5
"""Only what every run shows is pinned."""


def record(release, scratch):
    for topic, describe in declared.TOPICS.items():
        pins.write(release, topic, describe())
    for topic, describe in {"running": take_tour, **offline.TOPICS}.items():
        runs = []
        for run in range(RUNS):
            (folder := scratch / f"{topic}{run}").mkdir()
            runs.append(set(describe(folder)))
        pins.write(release, topic, set.intersection(*runs))
        for line in sorted(set.union(*runs) - set.intersection(*runs)):
            sys.stderr.write(f"not in every run: {line}\n")

    farm, load = scratch / "running0", scratch / "load0"
    shutil.copytree(
        farm, release / "farm", ignore=shutil.ignore_patterns("*.out", "*.err", "hooks", "__pycache__")
    )
    (release / "history.jsonl").write_text(Shell(farm).text("history --json"), encoding="utf-8")

    (release / "load").mkdir(exist_ok=True)
    shutil.copy(load / "state" / "load" / "accounts.secret", release / "load")
    report = shutil.copy(load / "load.json", release / "load" / "report.json")
    _save(
        release / "load" / "figures.json", Shell(load).json(f"load compare '{report}' '{report}'")["figures"]
    )

    config = release / "every-key"
    _save(config / "accounts.json", Shell(config).json("check", HANDS_PASSWORD="sample")["accounts"])


def _save(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    target = pins.DATA / sys.argv[1]
    if (target / "farm").exists():
        sys.exit(f"{target} stands for what users have; leave it as it is")
    with TemporaryDirectory() as temporary:
        record(target, Path(temporary))
