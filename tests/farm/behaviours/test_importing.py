import json
import sys
from pathlib import Path

import pytest

from farm.behaviours.importing import forget_files, import_file, import_named
from farm.testing import PracticeFarm


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    yield write
    forget_files()


@pytest.fixture
def run(tmp_path):
    return lambda name: import_file(tmp_path / name, tmp_path)


@pytest.mark.parametrize(
    "code",
    [
        "import ledger\ndef get(): return ledger.N",
        "from ledger import N\ndef get(): return N",
        "from . import ledger\ndef get(): return ledger.N",
        "import books.ledger\ndef get(): return books.ledger.N",
        "from books import ledger\ndef get(): return ledger.N",
        "import between\ndef get(): return between.N",
        "def get():\n    import ledger\n    return ledger.N",
    ],
)
@pytest.mark.parametrize("on_the_path", [False, True], ids=["farm", "pytest"])
def test_a_module_beside_a_behaviour_is_imported_and_its_edit_is_taken_up(
    write, run, code, on_the_path, monkeypatch, tmp_path
):
    if on_the_path:
        monkeypatch.syspath_prepend(tmp_path)
    write({"two.py": code, "between.py": "from ledger import N", "other.py": ""})
    write({"ledger.py": "N = 1", "books/ledger.py": "N = 1"})
    first, other = run("two.py"), run("other.py")
    assert first.get() == 1
    assert run("two.py") is first
    write({"ledger.py": "N = 2", "books/ledger.py": "N = 2"})
    assert run("two.py") is not first
    assert run("two.py").get() == 2
    assert run("other.py") is other


def test_modules_of_one_name_hide_neither_each_other_nor_an_installed_one(write, run):
    for folder in "ab":
        write({f"{folder}/two.py": "import json, ledger", f"{folder}/json.py": "MINE = True"})
        write({f"{folder}/ledger.py": f"N = {folder!r}"})
    assert [run(f"{folder}/two.py").ledger.N for folder in "ab"] == ["a", "b"]
    assert run("a/two.py").json.MINE
    assert sys.modules["json"] is json
    assert "ledger" not in sys.modules


def test_behaviours_of_one_folder_share_its_modules(write, run):
    write({"one.py": "import ledger", "two.py": "import ledger, one", "ledger.py": ""})
    assert run("one.py").ledger is run("two.py").ledger
    assert run("two.py").one is run("one.py")


def test_a_files_own_name_the_farm_and_a_plain_folder_leave_installed_modules_alone(write, run):
    write({"json.py": "import json, farm.api, pathlib", "farm.py": "1 / 0", "pathlib/notes.txt": ""})
    module = run("json.py")
    assert (module.json, module.pathlib.Path) == (json, Path)


def test_what_pytest_finds_beside_the_test_the_farm_finds_beside_the_config(write, run, tmp_path):
    write({"bots/two.py": "import ledger", "ledger.py": "N = 1"})
    assert run("bots/two.py").ledger.N == 1
    assert import_named("bots.two", tmp_path).ledger.N == 1


def test_a_broken_module_is_tried_again_once_it_is_mended(write, run):
    write({"two.py": "import ledger", "ledger.py": "1 / 0"})
    with pytest.raises(ZeroDivisionError):
        run("two.py")
    write({"ledger.py": "N = 1"})
    assert run("two.py").ledger.N == 1


def test_a_test_loads_warns_and_reloads_as_the_farm_does(write, tmp_path):
    code = """
import ledger
from farm.api import Behaviour
class Two(Behaviour):
    def on_start(self, bot): self.store["n"] = ledger.N
    def on_tel(self, bot, tell): ...
"""
    write({"two.py": code, "ledger.py": "N = 1"})
    with PracticeFarm(tmp_path / "farm", files=tmp_path) as farm:
        with pytest.warns(UserWarning, match='on_tel is not a hook.*did you mean "on_tell"'):
            farm.start("two.py:Two")
        assert farm.store() == {"n": 1}
        write({"ledger.py": "N = 2"})
        farm.reload()
        farm.wait_until(lambda: farm.store() == {"n": 2})
