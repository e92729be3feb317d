"""Describes, as pins, the JSON of the commands that need no running farm."""

import json
import shlex
import shutil

from tests.released.clients import TIMEOUT, Shell, json_lines
from tests.released.pins import DATA, RELEASES
from tests.released.shapes import Shapes, outline
from tests.released.tour import practice_server

_SPREADSHEET = """\
login,password,character,tags
quillon01,sample,Orla Venn,mages
,sample,Nobody,mages
"""
_LOAD = (
    "load --count 2 --ramp 0 --hold 0 --mix idle=1 --fail-if 'enter_world.p95>1m' --report load.json --json"
)


def files(folder):
    """What `check`, `fellowship plan`, `import` and `decode` print."""
    shapes, shell = Shapes(), Shell(folder)
    sheet = folder / "accounts.csv"
    sheet.write_text(_SPREADSHEET)
    importing = f"import csv {shlex.quote(str(sheet))} --server 127.0.0.1:9000 --max-sessions 3"
    for _ in ("adds", "keeps"):
        shapes.add("farm import --json", shell.json(importing))
    (folder / "farm.toml").write_text("no_such_key = 1")
    shapes.add("failed farm check --json", shell.json("check", code=2))
    shutil.copytree(RELEASES[0] / "every-key", folder, dirs_exist_ok=True)
    (folder / "pell.secret").chmod(0o644)  # for a warning
    shapes.add("farm check --json", shell.json("check", HANDS_PASSWORD="sample"))
    shapes.add("farm fellowship plan --json", shell.json("fellowship plan"))
    for number in ("01", "05", "06", "07", "08", "10", "11", "17", "18"):
        [capture] = (DATA.parent / "captures").glob(f"{number}_*.pcap")
        for message in json_lines(shell.text(f"decode {shlex.quote(str(capture))} --json")):
            shapes.add("farm decode --json", message | {"fields": {}})
            if message["name"]:
                shapes.add(f"farm decode --json {message['name']}.fields", message["fields"])
    return list(shapes.lines())


def load_test(folder):
    """What `farm load` prints. It reuses the first release's accounts, and reports to `load.json`."""
    shapes, shell = Shapes(), Shell(folder)
    shutil.copytree(RELEASES[0] / "load", folder / "state" / "load", ignore=shutil.ignore_patterns("*.json"))
    with practice_server() as server:
        config = f'[farm]\nstate_dir = "state"\n[servers.home]\nhost = "127.0.0.1"\nport = {server.port}\n'
        (folder / "farm.toml").write_text(f"{config}owned = true\n")
        with shell.process(_LOAD) as load:
            assert load.wait(TIMEOUT) == 0, shell.errors("load")
        for login in server.call(lambda running: list(running.world.login_attempts)):
            shapes.note("farm load with the stored identity", f"logs in as {login}")
    report = json.loads(shell.output("load"))
    assert report == json.loads((folder / "load.json").read_bytes())
    shapes.add("farm load --json", report | {"warnings": []})
    for measure in report["measures"]:
        shapes.note("farm load --json.measures", f"has {measure}")
    path = shlex.quote(str(folder / "load.json"))
    shapes.add("farm load compare --json", shell.json(f"load compare {path} {path}") | {"warnings": []})
    return list(shapes.lines())


def demo(folder):
    """What `farm demo` prints, whether or not it had the time to get ready."""
    shapes, shell = Shapes(), Shell(folder)
    with shell.process("demo --accounts 1 --duration 0.01 --json", FARM_METRICS="off") as process:
        process.wait(TIMEOUT)
    shapes.add("farm demo --json", outline(json.loads(shell.output("demo"))))
    return list(shapes.lines())


TOPICS = {"files": files, "load": load_test, "demo": demo}
