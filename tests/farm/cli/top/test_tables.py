import pytest

from farm.cli.top.tables import COLUMNS, View, fellowship_rows, particulars
from tests.farm.cli.top.console import account
from tests.statuses import fellowship

TITLES = [column.title for column in COLUMNS]
ORLA = account(
    "orla",
    fellowship="red",
    tags=["mages"],
    vitals={name: {"current": 20, "maximum": 100} for name in ("health", "stamina", "mana")},
    place={"cell": 0x016C01BC, "coordinates": None},
    rtt=0.1,
    resends=3,
)
HUNTER = account(
    "tarn", play={"duty": "fight"}, xp_earned=1200, xp_per_hour=72_000, kills=3, deaths=1, items_looted=2
)
PLAY = {"Duty": "fight", "XP gained": "1,200", "XP/h": "72,000", "Kills": "3", "Deaths": "1", "Loot": "2"}
ACCOUNTS = [account("ash", "backoff", reason="server full"), ORLA, account("pell", rtt=0.02)]


def texts(row):
    return [cell.text for cell in row]


def test_a_row_has_vitals_place_round_trip_and_resends():
    row = View().rows([ORLA])["orla"]
    assert (
        "|".join(filter(None, texts(row)))
        == "orla|in_world|Orla|50|red|20/100|20/100|20/100|cell 0x016C01BC|100 ms|3"
    )
    assert row[TITLES.index("Health")].style == "bold red"


@pytest.mark.parametrize(
    ("words", "labels"),
    [("tag:mages", ["orla"]), ("fellowship:red", ["orla"]), ("FULL", ["ash"]), ("in_world pe", ["pell"])],
)
def test_a_filter_keeps_the_accounts_that_have_all_its_words(words, labels):
    assert list(View(filter=words).rows(ACCOUNTS)) == labels


def test_numbers_sort_as_numbers_and_blanks_come_last_either_way():
    rtt = TITLES.index("RTT")
    assert list(View(sort=rtt).rows(ACCOUNTS)) == ["pell", "orla", "ash"]
    assert list(View(sort=rtt, descending=True).rows(ACCOUNTS)) == ["orla", "pell", "ash"]


def test_the_columns_of_play_appear_once_somebody_has_a_value():
    assert not PLAY.keys() & texts(View().heading(ACCOUNTS))
    shown = zip(texts(View().heading([ORLA, HUNTER])), texts(View().rows([HUNTER])["tarn"]), strict=True)
    assert PLAY.items() <= dict(shown).items()


@pytest.mark.parametrize(("accounts", "hidden"), [(ACCOUNTS, PLAY), ([*ACCOUNTS, HUNTER], ())])
def test_every_column_that_is_shown_can_be_sorted_by_in_turn(accounts, hidden):
    view = View()
    for title in [*(each for each in TITLES if each not in hidden), TITLES[0]]:
        assert f"{title}▲" in texts(view.heading(accounts))
        assert len(view.rows(accounts)) == len(accounts)
        view = view.by_next_column(accounts)


def test_a_fellowship_with_empty_seats_comes_first_with_each_reason():
    missing = [*({"who": who, "reason": "server full"} for who in "abc"), {"who": "d", "reason": "busy"}]
    guests = [{"name": "My Main", "present": False, "reason": "declined"}]
    blue = fellowship("blue", "forming", wanted=5, missing=missing, guests=guests)
    assert list(map(texts, fellowship_rows([fellowship("red"), blue]).values())) == [
        ["blue", "forming", "1/5", "a, b +1: server full"],
        ["", "", "", "d: busy"],
        ["", "", "", "led by Orla, sharing even"],
        ["", "", "", "guest My Main: declined"],
        ["red", "formed", "1/1", "led by Orla, sharing even"],
    ]


def test_a_hold_is_shown_in_the_row_and_with_its_end_below():
    up = {"kind": "up", "what": "kept online by `farm up`", "until": None, "ended_by": "`farm resume`"}
    orla = account("orla", holds=[up])
    assert View(filter="kept").rows([orla])["orla"][-1].text == up["what"]
    assert particulars(orla, None).startswith("orla: up until `farm resume`")
