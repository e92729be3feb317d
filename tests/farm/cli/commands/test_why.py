import json

import pytest
from typer.testing import CliRunner

from actors.control import Control
from farm.cli.main import app
from farm.history.database import open_database
from farm.history.writer import write_batch
from farm.model.entry import Entry
from farm.model.facts import KnownCharacter, Override, Remember, StoredHold, Switch

CONFIG = """
[servers.home]
host = "127.0.0.1"

[accounts."hand{1..4}"]
password_env = "NOT_SET_ANYWHERE"

[fellowships.pool]
members = ["hand1", "hand2"]
split = "by-level"

[fellowships.red]
members = ["hand3", "hand4"]
"""
BOOTED = {"from": "in_world", "to": "failed", "reason": "booted from the server: \x1b[2Jbye"}


@pytest.fixture(autouse=True)
def state_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    (tmp_path / "farm.toml").write_text(CONFIG)
    engine = open_database(tmp_path / "farm.state")
    entries = [
        Entry(time=1e6, kind="state_changed", account="hand1", data=BOOTED),
        Entry(time=1e6, kind="tell", account="hand1"),
        *(
            Entry(time=1e6, kind="override_changed", fellowship=name, data={"what": "form", "until": None})
            for name in ("pool-10", "pool-2", "pool-party")
        ),
    ]
    write_batch(engine, entries, [])
    engine.dispose()
    return tmp_path / "farm.state"


def why(*arguments):
    return CliRunner().invoke(app, ["why", *arguments], catch_exceptions=False)


def test_it_needs_no_farm_and_no_password_and_the_servers_words_stay_text():
    title, line = why("hand1").stdout.splitlines()
    assert title == "hand1"
    assert line.endswith(r"  failed: booted from the server: \x1b[2Jbye")


def test_a_running_farm_gives_the_present_state_on_top(state_dir):
    status = {"accounts": [{"account": "hand1", "state": "backoff", "reason": "full"}], "fellowships": []}
    control = Control.start(state_dir, lambda _, respond: respond.result(status), pytest.fail)
    try:
        assert why("hand1").stdout.splitlines()[0] == "hand1 is now backoff: full"
    finally:
        control.stop()


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("POOL", ["pool-2", "pool-10"]),
        ("fellowship:pool", ["pool-2", "pool-10"]),
        ("pool-2", ["pool-2"]),
        ("hand1..hand2,red", ["hand1", "hand2", "red"]),
    ],
)
def test_a_target_is_accounts_or_a_fellowship_and_a_pool_is_its_parts(target, names):
    assert [answer["name"] for answer in json.loads(why(target, "--json").stdout)] == names


@pytest.mark.parametrize(("target", "hint"), [("hnad1", '"hand1"'), ("fellowship:redd", '"red"')])
def test_an_unknown_target_gets_a_suggestion(target, hint):
    result = why(target)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"did you mean {hint}" in result.stderr


def test_the_holds_in_force_are_shown_without_a_farm(state_dir):
    facts = [
        StoredHold("hand1", "", "failed", "wrong password", "wrong_password", None),
        StoredHold("hand2", "", "released", "released by request", "requested", 1e6),
        Switch("hand1", up=True),
        Override("pool", "state", "", "form", 4e9),
    ]
    engine = open_database(state_dir)
    write_batch(engine, [], list(map(Remember, facts)))
    engine.dispose()
    assert why("hand1").stdout.splitlines()[1:3] == [
        "  failure until `farm up`: wrong password",
        "  up until `farm down` or `farm resume`: kept online by `farm up`",
    ]
    assert "release" not in why("hand2").stdout
    (hold,) = json.loads(why("pool-2", "--json").stdout)[0]["holds"]
    assert (hold["what"], hold["until"]) == ("pool: form", "2096-10-02T07:06:40+00:00")


@pytest.mark.parametrize(
    ("target", "names"),
    [("old packs", ["hand1"]), ("Red", ["red"]), ("hand*,!Old Packs,!hand3..hand4", ["hand2"])],
)
def test_a_stored_name_works_with_no_farm_but_yields_to_a_fellowships(state_dir, target, names):
    engine = open_database(state_dir)
    roster = [KnownCharacter("hand1", guid, name, False, 1) for guid, name in enumerate(["Old Packs", "Red"])]
    write_batch(engine, [], list(map(Remember, roster)))
    engine.dispose()
    answers = json.loads(CliRunner().invoke(app, ["why", target, "--json"]).stdout)
    assert [each["name"] for each in answers] == names
