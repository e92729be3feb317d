"""A target that reads a load test's report, and then compares it with a sound one."""

import json
from functools import cache
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from farm.cli.commands.load import FileError, read_report
from farm.cli.views.load import render_differences
from farm.loadtest.compare import caveats, differences
from farm.loadtest.page import render_comparison
from farm.loadtest.thresholds import parse_thresholds
from farm.loadtest.timing import Measure
from tests.captures import DATA
from tests.fuzz.targets import Target, refusing

_SAMPLE = DATA / "released" / "0.1.0" / "load" / "report.json"
_CONDITIONS = ("enter_world.p95>+20%", "enter_world.p50>1s", "failures>1%")


@cache
def _sound():
    return read_report(_SAMPLE)


@refusing(FileError)
def _compare(data):
    with TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        path.write_bytes(data)
        report = read_report(path)
    thresholds = parse_thresholds(_CONDITIONS, set(Measure), comparing=True)
    for before, after in ((report, _sound()), (_sound(), report)):
        verdicts = [each.judge(after, before=before) for each in thresholds]
        render_comparison(before, after, verdicts).encode()
        figures = [each.to_json() for each in differences(before, after)]
        json.dumps([figures, *caveats(before, after)], allow_nan=False)
    Console(file=StringIO()).print(render_differences(differences(before, after), verdicts))


def _seeds():
    """Also with every measure that there is today."""
    written = json.loads(_SAMPLE.read_bytes())
    timings = next(iter(written["measures"].values()))
    return [
        _SAMPLE.read_bytes(),
        json.dumps(written | {"measures": dict.fromkeys(Measure, timings)}).encode(),
    ]


LOAD_REPORT = Target(_compare, _seeds, text=True)
