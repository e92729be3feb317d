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
_CONDITIONS = ("enter_world.p95>+20%", "enter_world.p50>1s", "failures>1%", "hunt.not_playing>+5%")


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


def full_report():
    """The sample with all that has been added since, and with one measure only."""
    written = _sound().model_dump(mode="json")
    obstacles = [{"reason": "no monster", "accounts": 1, "share": 0.5}]
    hunt = {"accounts": 2, "played": 1, "share": 0.5, "deaths": 1, "obstacles": obstacles}
    return written | {"measures": {"enter_world": written["measures"]["enter_world"]}, "play": {"hunt": hunt}}


def _seeds():
    full = full_report()
    every_measure = full | {"measures": dict.fromkeys(Measure, full["measures"]["enter_world"])}
    return [_SAMPLE.read_bytes(), *(json.dumps(each).encode() for each in (full, every_measure))]


LOAD_REPORT = Target(_compare, _seeds, text=True)
