import io

import pytest
from rich.console import Console

from farm.cli.views.status import failures, render_status, summary, unmet
from farm.model.holds import LASTING_FAILURES
from farm.runtime.login import refusals
from farm.wire.login import AccountBanned, AccountBoot
from tests.statuses import account, fellowship, status

FORMING = status(
    account("orla", fellowship="red"),
    account("hand01", "backoff", reason="server full"),
    account("hand02", "failed", reason="wrong password"),
    account("pell", "failed", reason="banned", wanted=False),
    fellowships=[
        fellowship(
            "red",
            "forming",
            members=["Orla", "My Main"],
            wanted=3,
            guests=[
                {"name": "my main", "present": True, "reason": None},
                {"name": "A Friend", "present": False, "reason": "declined"},
            ],
            missing=[{"who": "hand01", "reason": "not online"}, {"who": "hand02", "reason": "not online"}],
        ),
        fellowship("blue", "idle", leader=None, members=[]),
    ],
)


def rendered(current):
    console = Console(file=io.StringIO(), width=200, color_system=None)
    console.print(render_status(current))
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def test_the_summary_counts_only_what_is_wanted():
    assert summary(FORMING).plain == (
        "Not ready: 1 of 3 in the world, 1 failed, 1 not wanted now, 0 of 1 fellowships formed"
    )


def test_every_account_and_empty_seat_is_shown_with_its_reason():
    lines = rendered(FORMING)
    assert "orla in_world Orla 50 red" in lines
    assert "hand01 backoff server full" in lines
    assert "red forming 1/3 Orla even hand01, hand02: not online" in lines
    assert lines[-3:-1] == ["guest my main: present", "guest A Friend: declined"]


def test_uneven_sharing_and_unsworn_vassals_are_explained():
    missing = [{"who": "pell", "reason": "40 m from Orla"}]
    house = {"name": "house", "monarch": "Orla", "wanted": 2, "sworn": 1, "missing": missing}
    uneven = fellowship(sharing="proportional", sharing_reason="Pell is level 8")
    lines = rendered(status(fellowships=[uneven], allegiances=[house]))
    assert "red formed 1/1 Orla proportional sharing: Pell is level 8" in lines
    assert "house Orla 1/2 pell: 40 m from Orla" in lines


def test_only_wanted_accounts_count_as_failures():
    assert failures(FORMING)[:-1] == ["hand02: failed: wrong password"]


@pytest.mark.parametrize(
    ("refusal", "lasts"),
    [
        (refusals.for_boot(AccountBoot(reason=" because the password entered was not correct")), True),
        (refusals.for_boot(AccountBoot(reason=" - be nice")), True),
        (refusals.for_ban(AccountBanned(seconds=60, reason="")), True),
        (refusals.for_boot(AccountBoot(reason=" because it is not the correct version")), False),
    ],
)
def test_the_way_out_is_given_for_the_failures_that_outlast_a_restart(refusal, lasts):
    assert (refusal.cause in LASTING_FAILURES) == lasts
    assert ("--retry-failed" in failures(status(account(state="failed", reason=refusal.text)))[-1]) == lasts


def test_unmet_names_each_account_and_fellowship_that_is_not_as_wanted():
    assert unmet(FORMING) == [
        "hand01: backoff: server full",
        "hand02: failed: wrong password",
        "fellowship red: forming, 1/3 seats; hand01, hand02: not online",
    ]
    assert unmet(status(account(), ready=True)) == []
    assert unmet(status(account(), stopping=True)) == ["the farm is stopping"]


def test_a_fellowships_own_reason_is_shown():
    stuck = status(fellowships=[fellowship(state="forming", reason="an outsider leads it")])
    assert "red forming 1/1 Orla even an outsider leads it" in rendered(stuck)
    assert unmet(stuck) == ["fellowship red: forming, 1/1 seats; an outsider leads it"]


def test_the_servers_words_stay_text():
    words = "[red]x[/red]\x1b[2J"
    seats = [{"who": "pell", "reason": words}]
    lines = rendered(status(account(reason=words), fellowships=[fellowship(leader=words, missing=seats)]))
    assert "".join(lines).count(r"[red]x[/red]\x1b[2J") == 3


def test_accounts_that_are_held_alike_share_a_row():
    up = {"kind": "up", "what": "", "until": None, "ended_by": "`farm resume`"}
    shown = render_status(status(account("orla", holds=[up]), account("pell", holds=[up]), account("tarn")))
    console = Console(width=120)
    with console.capture() as captured:
        console.print(shown)
    assert captured.get().split()[-5:] == ["up", "orla,", "pell", "`farm", "resume`"]


def test_a_hold_ends_on_the_farms_clock():
    release = {"kind": "release", "what": "", "until": "2030-01-02T03:04:05+00:00", "ended_by": ""}
    held = status(account("orla", holds=[release])) | {"timezone": "Asia/Tokyo"}
    assert "release orla 2030-01-02 12:04:05 JST" in rendered(held)
