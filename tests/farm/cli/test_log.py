import os
import re
import stat
import subprocess
import sys
from math import inf

import pytest

from farm.cli import log
from farm.cli.log import Log, append_to

HOSTILE = "\x1b[2J\x9b31m\u202e\r\u2028\x85\n2026-01-01 00:00:00 [error    ] forged"
EVERY_WAY_IN = f"""
import logging, threading, warnings, structlog
from farm.cli.log import start_logging
from farm.cli.streams import STREAMS

TEXT = {HOSTILE!a}

class Raw:
    def __repr__(self): return TEXT
    def __del__(self): fail()

def fail():
    password = "hunter" + "2"
    raise ValueError(TEXT)

with STREAMS.guards():
    start_logging(logging.INFO)
    log = structlog.get_logger()
    log.info(TEXT, value=TEXT, raw=Raw(), **{{TEXT: 1}})
    log.error("as a behaviour's", exception=TEXT)
    try:
        fail()
    except ValueError:
        log.exception("structlog")
        logging.getLogger("pykka").exception("logging %s", TEXT)
    logging.getLogger("pykka").error("%d", TEXT)
    warnings.warn(TEXT)
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    for _ in range(6):
        log.info("again")
"""


def test_every_way_into_the_log_is_escaped_and_no_text_can_pass_for_an_entry():
    done = subprocess.run([sys.executable, "-c", EVERY_WAY_IN], capture_output=True, check=True)
    lines = done.stderr.decode().removesuffix(os.linesep).split(os.linesep)
    assert all(line.isprintable() for line in lines)
    entries = [line for line in lines if not line.startswith("  | ")]
    assert [
        each for each in entries if not re.match(r"(?!2026-01-01 00:00:00)[\d :-]{20}\[\w+ *\] ", each)
    ] == []
    assert len(entries) == 8 + 5 + 1
    assert entries[-1].endswith("left out 1 more like: again")
    assert sum(line.startswith(r"  | ValueError: \x1b[2J\x9b31m\u202e") for line in lines) == 4
    assert b"hunter2" not in done.stderr


def trace(message, line=6):
    return f'Traceback:\n  File "shop.py", line {line}, in on_tell\nValueError: {message}'


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        (lambda _: ("too many tells", {"account": "a", "sender": "Pest"}), log.MOST_REPEATS),
        (lambda n: (f"got {n}", {"account": "a", "behaviour": "shop"}), log.MOST_FROM_A_SOURCE),
        (lambda n: ("raised", {"account": f"a{n}"}, trace(n)), log.MOST_TRACEBACKS),
    ],
)
def test_lines_that_are_alike_are_counted_and_others_still_written(capsys, line, kept):
    written = Log(coloured=False)
    for number in range(600):
        written.write("info", *line(number))
    written.write("info", "raised", {"account": "b"}, trace("other", line=7))
    written.summarise(inf)
    *entries, other, summary = re.findall(r"^\d.*", capsys.readouterr().err, re.MULTILINE)
    assert (len(entries), "account='b'" in other) == (kept, True)
    assert f"left out {600 - kept} more like: " in summary


def test_a_large_farm_logs_each_of_its_accounts(capsys):
    written = Log(coloured=False)
    for number in range(500):
        written.write("info", "in_world", {"account": f"a{number}"})
    assert capsys.readouterr().err.count("in_world") == 500


def test_a_log_file_is_rotated_and_only_its_owner_can_read_any_part(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "FILE_BYTES", 4)
    for number in range(11):
        append_to(tmp_path / "log", b"%x\n" % number)
    files = {path.name: path.read_text().split() for path in tmp_path.iterdir()}
    assert files == {"log": ["a"], "log.1": ["8", "9"], "log.2": ["6", "7"], "log.3": ["4", "5"]}
    if sys.platform != "win32":
        assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
