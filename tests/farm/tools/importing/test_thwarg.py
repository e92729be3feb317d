import json
import shutil
from pathlib import Path

import pytest

from farm.config.model import Selector
from farm.tools.importing import server_list, thwarg
from farm.tools.importing.sources import RefusedError

SAMPLES = Path(__file__).parents[3] / "data" / "imports"
EXPECTED = json.loads((SAMPLES / "thwarg.expected.json").read_bytes())
EDGE = json.loads((SAMPLES / "thwarg-edge.expected.json").read_bytes())


def logins(found):
    return [[account.login, account.password] for account in found.accounts]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLES / "thwarg", tmp_path / "thwarg")


def test_the_folder_gives_what_the_launcher_reads():
    found = thwarg.read(SAMPLES / "thwarg")
    assert logins(found) == [[each["name"], each["password"]] for each in EXPECTED["accounts"]]
    assert [{"name": s.name, "host": s.host, "port": s.port} for s in found.servers] == EXPECTED["servers"]
    for profile, seats in EXPECTED["profiles"].items():
        assert [[a.login, a.server] for a in found.accounts if profile in a.tags] == [s[:2] for s in seats]
    latest = EXPECTED["lastActivatedProfile"]
    assert [a.character.value for a in found.accounts if latest in a.tags] == [
        seat[2] for seat in EXPECTED["profiles"][latest]
    ]
    assert list(found.accounts[2].on_login) == EXPECTED["loginCommands"]["Dro'vek al-Senn"]["commands"]
    assert found.notes == [
        "quillon01 on Home-Lab also has Orla Packs (profile Mules), Orla Gone (being deleted)",
    ]


@pytest.mark.parametrize("name", [name for name in EDGE if EDGE[name] != "error"])
def test_awkward_account_files_are_read_as_the_launcher_does(name):
    assert logins(thwarg.read(SAMPLES / "thwarg-edge" / name)) == EDGE[name]


def test_an_account_file_needs_its_version():
    with pytest.raises(RefusedError, match=r"line 1: .*Version=2"):
        thwarg.read(SAMPLES / "thwarg-edge" / "Accounts-no-version.txt")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["thwarg/Accounts.txt", "serverslist/Servers.xml"])
def test_the_encoding_makes_no_difference(tmp_path, name, encoding):
    read = thwarg.read if name.endswith(".txt") else server_list.read
    (tmp_path / "copy").write_text((SAMPLES / name).read_text("utf-8"), encoding)
    copy, original = read(tmp_path / "copy"), read(SAMPLES / name)
    assert (logins(copy), copy.servers) == (logins(original), original.servers)


def test_a_broken_profile_is_skipped_and_the_next_decides(folder):
    (folder / "Profiles" / "Evening.txt").write_text("[" * 100_000)
    found = thwarg.read(folder)
    assert [Path(each.file).name for each in found.skipped] == ["Evening.txt"]
    assert found.accounts[0].character == Selector("name", "Orla Packs")
    assert [account.server for account in found.accounts] == ["Home-Lab", None, "Home-Lab", "Home-Lab"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><ArrayOfServerItem>&b;</ArrayOfServerItem>', "entities"),
        ("<ArrayOfServerItem>" + "<a>" * 100, "nested more than 16"),
        ("<html></html>", "not a server list"),
        ("<ArrayOfServerItem>\n<a></b>", "line 2: not valid XML"),
    ],
)
def test_a_bad_server_list_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "Servers.xml").write_text(text)
    with pytest.raises(RefusedError, match=cause):
        server_list.read(tmp_path / "Servers.xml")


@pytest.mark.parametrize(
    ("line", "count", "cause"), [("Name=a,Password=b\n", 10_001, "10,000"), ("#" * 1024, 10_241, "10 MB")]
)
def test_an_account_file_over_a_limit_is_refused(tmp_path, line, count, cause):
    (tmp_path / "Accounts.txt").write_text("Version=2\n" + line * count)
    with pytest.raises(RefusedError, match=cause):
        thwarg.read(tmp_path / "Accounts.txt")
