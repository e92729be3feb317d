"""What `farm load` refuses, before it has started a farm."""

import json
from contextlib import ExitStack

import pytest

from farm.cli.commands import load
from farm.cli.commands.load import read_report, write_report
from farm.control.lock import StateInUseError, lock_state
from farm.loadtest.report import Report
from farm.loadtest.scenario import parse_mix
from farm.routes.folder import RouteFolder
from tests.end_to_end.user import User
from tests.loads import LoadRun, save_route, scenario
from tests.released.pins import RELEASES

SERVER = '[servers.home]\nhost = "127.0.0.1"\nmax_sessions = 30\nreserve = 2\n'


@pytest.fixture
def started(monkeypatch):
    """The config of each farm that would have been started."""
    configs = []
    monkeypatch.setattr(load, "_run", lambda config, *_, **__: configs.append(config))
    return configs


@pytest.fixture
def user(tmp_path, monkeypatch, started):  # noqa: ARG001
    monkeypatch.chdir(tmp_path)
    (tmp_path / "farm.toml").write_text(SERVER + 'owned = true\n[accounts."h{01..06}"]\n')
    return User(tmp_path)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--server hom", 'unknown server "hom"; did you mean "home"?'),
        ("--count 29", "less a reserve of 2, allows 28 sessions"),
        ("--ramp soon", '--ramp: "soon" is not a duration'),
        ("--timeout 0", "must be more than 0"),
        ("--mix idle,chat=40", '"idle" is not a name and a whole number'),
        ("--mix idle:60", "not a name and a whole number"),
        ("--mix hunting", 'did you mean "hunt"?'),
        ("--mix chatt=1", 'did you mean "chat"?'),
        ("--mix idle=1,idle=2", "given twice"),
        ("--mix idle=0", "every share is 0"),
        ("--count 1 --fail-if tell.p95>1s", "cannot be judged"),
        ("--fail-if action.p95>+20%", "is for `farm load compare`"),
        ("--fail-if action.p95>20%", "write +20% for a rise"),
        ("--fail-if enter_world.p95", "or the shell takes the >"),
        ("--fail-if enter.p95>5s", "unknown figure"),
        ("--fail-if move.p95>1s", 'did you mean "position.p95"?'),
        ("--fail-if hunt.failures>0", 'did you mean "attack.failures"?'),
        ("--fail-if action.p95>200", "needs a time with a unit"),
        ("--fail-if resends>1%", "needs a whole number"),
        ("--mix idle=1 --fail-if tell.p95>1s", "cannot be judged"),
        ("--mix move=1", "move needs --route NAME"),
        ("--route ring", "--route: is for the mix move, which --mix does not have"),
        ("--mix cast=1 --academy-route out", "is for the mix move or hunt"),
        ("--mix hunt=1 --hunt-route camp", '--hunt-route: there is no route "camp"'),
        ("--fail-if hunt.not_playing>5%", "cannot be judged"),
        ("--mix cast=1 --fail-if cast.not_playing>5", "needs a share under 100%"),
        ("--report farm.toml", "must end in .json"),
        ("--report nowhere/a.json", "cannot write the report there"),
    ],
)
def test_bad_input_is_exit_2_and_changes_nothing(user, tmp_path, started, flags, words):
    assert words in user(f"load {flags}", 2)
    assert (started, [path.name for path in tmp_path.iterdir()]) == ([], ["farm.toml"])


@pytest.mark.parametrize(
    ("kind", "corners", "words"),
    [
        ("once", [(0, 0), (9, 0)], "ring is run once, and so has no laps"),
        ("circular", [(0, 0)], "ring goes nowhere"),
        ("circular", [(0, 0), (9, 0)], "ring stops short: the route ends 9 m from its start"),
    ],
)
def test_a_route_that_has_no_laps_is_refused(user, tmp_path, kind, corners, words):
    save_route(tmp_path / "routes", "ring", kind, *corners)
    assert f"--route: {words}" in user("load --mix move=1 --route ring", 2)


@pytest.mark.parametrize("name", ["ring.route", "routes/Ring.ROUTE"])
def test_a_routes_file_name_brings_the_routes_own_name(user, tmp_path, name):
    save_route(tmp_path / "routes", "ring", "linear", (0, 0), (9, 0))
    assert 'did you mean "ring"?' in user(f"load --mix move --route {name}", 2)


def test_mixes_with_no_weights_get_equal_shares():
    assert parse_mix("Move, hunt") == parse_mix("move=1,hunt=1")


def test_the_routes_are_those_of_the_users_own_folder(user, tmp_path, started):
    (tmp_path / "farm.toml").write_text(f'[farm]\nroutes = "ways"\n{SERVER}owned = true')
    save_route(tmp_path / "ways", "ring", "linear", (0, 0), (9, 0))
    flags = "load --count 2 --mix move=1,hunt=1 --route Ring --hunt-route ring"
    assert "does not begin in the Training Academy" in user(f"{flags} --academy-route ring", 2)
    user(flags)
    (config,) = started
    assert RouteFolder.of(config).load(config.accounts["loadmove0001"].route).name == "ring"
    assert config.accounts["loadhunt0001"].hunt.route == "ring"


def test_no_hunt_is_begun_where_the_config_forbids_fighting(user, tmp_path):
    (tmp_path / "farm.toml").write_text(SERVER + "owned = true\nallow_combat = false")
    assert "servers.home.allow_combat: is false" in user("load --mix hunt=1", 2)


def test_a_report_of_the_first_release_differs_from_a_new_one_only_in_its_handshakes(user, tmp_path, rig):
    old = read_report(RELEASES[0] / "load" / "report.json")
    plan = old.plan
    mix = ",".join(f"{role}={count}" for role, count in plan.accounts.items())
    planned = scenario(mix, count=plan.count, ramp=plan.ramp, hold=plan.hold, seed=plan.seed)
    write_report(tmp_path / "old.json", old)
    write_report(tmp_path / "new.json", LoadRun(rig, planned).report())
    printed = user("load compare old.json new.json --html both.html")
    assert ("in steps of 330 ms before and 5.0 ms after" in printed, "runs differ" in printed) == (
        True,
        False,
    )


def test_a_server_must_be_marked_as_owned_and_a_config_needs_no_account(user, tmp_path, started):
    (tmp_path / "farm.toml").write_text(SERVER)
    assert "set owned = true" in user("load", 2)
    (tmp_path / "farm.toml").write_text(SERVER + "owned = true")
    user("load")
    assert len(started) == 1


@pytest.mark.parametrize("name", ["a.json", "a.html"])
def test_only_a_report_is_replaced(user, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert f"{name}: exists and is no load report" in user("load --report a.json", 2)


def test_a_running_farm_keeps_its_part_of_the_cap(user, tmp_path):
    with ExitStack() as held:
        held.callback(lock_state(tmp_path / "farm.state").release)
        assert "its 6 accounts leave 22 of the sessions" in user("load --count 23", 2)
        user("load --count 22")


def test_a_farm_that_would_not_fit_cannot_start_during_the_test(user, tmp_path, monkeypatch):
    monkeypatch.setattr(load, "_run", lambda *_, **__: lock_state(tmp_path / "farm.state"))
    with pytest.raises(StateInUseError):
        user("load --count 23")


def test_the_accounts_stay_the_same_until_their_file_is_gone(user, tmp_path, started):
    secret = tmp_path / "farm.state/load/accounts.secret"
    user("load")
    user("load")
    secret.write_text("")
    assert "damaged" in user("load", 2)
    secret.unlink()
    user("load")
    first, again, new = (config.accounts["load0001"] for config in started)
    assert (first.login, first.password) == (again.login, again.password)
    assert (first.login != new.login, first.password != new.password) == (True, True)


def test_compare_says_when_the_runs_differ_and_refuses_what_is_no_report(user, tmp_path, new_rig):
    for name, count in (("a", 1), ("b", 2)):
        write_report(tmp_path / f"{name}.json", LoadRun(new_rig(), scenario(count=count, hold=5)).report())
    assert "warning: The runs differ" in user("load compare a.json b.json")
    sound = json.loads((tmp_path / "a.json").read_text())
    for text, words in (
        ("<html>", "not JSON"),
        ("[]", "not a report"),
        (json.dumps(sound | {"version": 2}), "another version"),
        (json.dumps(sound | {"entered": "x"}), "damaged: entered"),
        (
            json.dumps(sound).replace('"at": ', '"at": 1e999, "was": '),
            "damaged: measures.handshake.by_online",
        ),
    ):
        (tmp_path / "b.json").write_text(text)
        assert words in user("load compare a.json b.json", 2)


def test_a_count_too_small_for_the_mix_runs_and_says_what_is_left_out(user, started):
    assert "leaves no account for chat, fellowship, relog" in user("load --count 1")
    assert [len(config.accounts) for config in started] == [1]


@pytest.mark.parametrize("mix", [load.DEFAULT_MIX, "fellowship=1,idle=19", "chat=1,relog=19", "chat=1"])
def test_no_count_gives_a_role_to_an_account_that_has_no_company(mix):
    for count in range(1, 40):
        shares = scenario(mix, count=count).shares
        assert (sum(shares.values()), shares["fellowship"] == 1) == (count, False)
        assert not shares["chat"] or count - shares["relog"] > 1


@pytest.fixture
def slower(tmp_path, new_rig):
    """Two reports, in which action's p95 has gone from 100 to 150 ms."""
    report = LoadRun(new_rig(), scenario(count=2, hold=15)).report()
    for name, p95 in (("a", 0.1), ("b", 0.15)):
        measures = report.measures | {"action": report.measures["action"].model_copy(update={"p95": p95})}
        changed = Report.model_validate(dict(report) | {"measures": measures, "server": "<b>"})
        write_report(tmp_path / f"{name}.json", changed)


@pytest.mark.usefixtures("slower")
def test_compare_judges_a_rise_or_the_later_figure(user):
    for condition, code in {
        "action.p95>+49%": 1,
        "action.p95>+50%": 0,
        "action.p95>=+50ms": 1,
        "action.p95>+50ms": 0,
        "action.p95>149ms": 1,
        "failures>+0,resends>+10%": 0,
        "tell.p95>+50%": 1,
    }.items():
        assert ("missed" if code else "passed") in user(
            f"load compare a.json b.json --fail-if {condition}", code
        )
    assert "action.p95 is 100 ms, against 150 ms before; the limit is +0%" in user(
        "load compare b.json a.json --fail-if action.p95>+0%"
    )


@pytest.mark.usefixtures("slower")
def test_compare_writes_a_page_even_when_it_fails_and_over_nothing_else(user, tmp_path):
    user("load compare a.json b.json --fail-if action.p95>+10% --html both.html", 1)
    page = (tmp_path / "both.html").read_text()
    assert "<td>action.p95</td><td>100 ms</td><td>150 ms</td><td>+50%</td>" in page
    assert ('<g class="before">' in page, "<b>" in page, ">failed</span>" in page) == (True, False, True)
    assert "choose another name" in user("load compare a.json b.json --html a.json", 2)
