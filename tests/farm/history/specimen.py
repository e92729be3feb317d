"""`python -m tests.farm.history.specimen` has a real farm write this revision's file in tests/data."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from farm.history.tables import REVISION
from farm.sim import dispatch
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.wire.items import Drop
from tests.end_to_end.user import User
from tests.processes import Folder, eventually
from tests.virtual import PASSWORD

SPECIMENS = Path(__file__).parents[2] / "data" / "history"

ROSTERS = {
    "orla": ["Orla Venn"],
    "pell": ["Pell Packs", "Pell Mell"],
    "ash": ["Ash Ketter"],
    "bryn": ["Bryn Tal"],
    "cole": ["Cole Marr"],
}
CONFIG = """
[accounts.orla]
options = { AllowGive = false }
behaviours = ["grump.py:Grump"]
restock = { vendor = "Wyn", route = "slow", back = "slow", items = { Apple = 5 } }
[accounts.pell]
character = "Pell Packs"
[accounts.ash]
[accounts.bryn]
[accounts.cole]
[fellowships.red]
leader = "orla"
members = ["ash", "bryn"]
guests = ["Cole Marr"]
[allegiances.house]
monarch = "orla"
vassals = { orla = ["ash"] }
"""
SLOW_ROUTE = "acfarm route 1\nkind once\nverified yes\npause 600\nrecall lifestone\n"
GRUMP = """
from farm.api import Behaviour

class Grump(Behaviour):
    def on_tell(self, bot, tell):
        self.store["last"] = tell.text
        raise RuntimeError("not now")
"""


def populate(server):
    for login, names in ROSTERS.items():
        account = server.world.add_account(login, PASSWORD)
        for name in names:
            server.world.add_character(account, name, level=10)


def live_a_little(user, server):
    user("wait --timeout 60")
    server.call(lambda running: running.operator.give("Orla Venn", "Prismatic Taper", 50))
    server.call(lambda running: running.operator.give("Orla Venn", "Pyreal", 50))
    user("items refresh orla")
    user.logged("allegiance_changed", "Orla Venn")
    user("tell cole 'Orla Venn' 'Grüße, \"Orla\"'")
    user.logged("behaviour_problem", "raised")
    server.call(lambda running: running.operator.grant_xp("Ash Ketter", 500_000))
    user.logged("level", "ash")
    user("allegiance break ash orla")
    user("characters select pell 'Pell Mell'")
    user("fellowship dismiss red bryn")
    user("release bryn --wait")
    user("down cole --wait")
    user("halt ash")
    server.call(lambda running: running.operator.kill("Pell Mell"))
    user.logged("death", "pell")


def kill_during_a_drop(farm, folder, server, database):
    """Only a kill leaves an open deed behind."""

    def kill_once_stored(*_):
        with closing(sqlite3.connect(database)) as reader:
            eventually(lambda: reader.execute("SELECT * FROM open_deeds").fetchall())
        farm.kill()

    server.call(lambda running: running.operator.give("Ash Ketter", "Ring"))
    eventually(lambda: "Ring" in folder.run("items", "list", "ash").stdout)
    with patch.dict(dispatch.IN_WORLD, {Drop: kill_once_stored}):
        folder.run("drop", "ash", "Ring")
    farm.wait(60)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def main():
    target = SPECIMENS / f"{REVISION}.db"
    if target.exists():
        sys.exit(f"{target} exists, and stands for the files that users have; leave it as it is")
    with (
        TemporaryDirectory() as path,
        PracticeServer(Settings(logoff_seconds=0.2)) as server,
        closing(Folder(Path(path))) as folder,
    ):
        server.call(populate)
        folder.configure(server.port, CONFIG)
        (folder.path / "grump.py").write_text(GRUMP, encoding="utf-8")
        (folder.path / "routes").mkdir()
        (folder.path / "routes" / "slow.route").write_text(SLOW_ROUTE, encoding="utf-8")
        farm = folder.start("run")
        live_a_little(User(folder.path), server)
        database = folder.path / "farm.state" / "history.db"
        kill_during_a_drop(farm, folder, server, database)
        shutil.copy(database, target)


if __name__ == "__main__":
    main()
