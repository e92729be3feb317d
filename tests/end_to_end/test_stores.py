from tests.processes import eventually

COUNTER = """
from pathlib import Path
from farm.api import Behaviour

class Counter(Behaviour):
    def on_start(self, bot):
        Path("found").write_text(f"{self.store.get('a')} {self.store.get('b')}")
        self.every(0.01, self.count)

    def count(self, bot):
        n = self.store.get("a", 0) + 1
        self.store.update(a=n, b=n)
        bot.snapshot()
        with Path("acted").open("a") as acted:
            acted.write("x")
"""


def test_after_a_kill_a_store_is_whole_and_has_all_that_the_behaviour_acted_on(folder, server):
    (folder.path / "counter.py").write_text(COUNTER)
    folder.configure(server.port, '[accounts.orla]\nbehaviours = ["counter.py:Counter"]')
    acted, found = folder.path / "acted", folder.path / "found"
    farm = folder.start("run")
    eventually(lambda: acted.exists() and len(acted.read_text()) >= 5)
    farm.kill()
    farm.wait()
    promised = len(acted.read_text())
    found.write_text("")

    folder.start("run")
    a, b = map(int, eventually(found.read_text).split())
    assert a == b >= promised
