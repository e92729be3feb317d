from datetime import time

import pytest

from farm.config.load import load_config
from farm.config.schedule import WindowError, parse_window

CLEAN = """
[farm]
timezone = "UTC"
secrets = "secrets.toml"
[servers.home]
host = "localhost"
[accounts.orla]
server = "home"
character = "Zoë"
online = "on-demand"
options = { AllowGive = false }
[fellowships.red]
leader = "orla"
schedule = [{ days = ["tue", "thu"], from = "20:00", until = "00:00" }]
"""
AS_TYPED = """
[farm]
timezone = "UTC "
secrets = " secrets.toml"
[servers."home "]
host = " localhost"
[accounts." orla"]
server = " home"
character = "Zoë\N{NO-BREAK SPACE}"
online = "On-Demand "
options = { " allowgive" = false }
[fellowships."red "]
leader = "Orla "
schedule = [{ days = ["Tuesday", "Thurs."], from = "8 PM", until = "midnight" }]
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r")]
)
def test_files_as_people_save_them_give_the_same_config(tmp_path, encoding, newline):
    path, secrets = tmp_path / "farm.toml", tmp_path / "secrets.toml"
    path.write_text(CLEAN, encoding="utf-8")
    secrets.write_text('orla = " 007é"', encoding="utf-8")
    clean = load_config(path, {})
    path.write_text(AS_TYPED, encoding=encoding, newline=newline)
    secrets.write_text('"Orla " = " 007é"\n', encoding=encoding, newline=newline)
    typed = load_config(path, {})
    assert typed == clean
    assert typed.accounts["orla"].password == " 007é"


def test_two_tables_that_differ_only_in_spaces_are_refused(refusal):
    assert "only in spaces" in refusal({'accounts."orla "': ""})


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("8pm", "20:00"),
        (" 8:30 PM", "20:30"),
        ("8.30 a.m.", "08:30"),
        ("12:30am", "00:30"),
        ("12:30pm", "12:30"),
        ("Noon", "12:00"),
        ("20:00:00", "20:00"),
        (time(10, 15), "10:15"),
    ],
)
def test_a_time_has_many_spellings(written, meant):
    assert parse_window({"from": written, "until": "01:00"}) == parse_window(
        {"from": meant, "until": "01:00"}
    )


@pytest.mark.parametrize(
    ("until", "cause"),
    [
        (8, 'ambiguous.*"8:00am" or "8:00pm"'),
        ("11:00", 'ambiguous.*"11:00am" or "11:00pm"'),
        ("12pm", 'ambiguous.*"noon" or "midnight"'),
        ("12am", 'ambiguous.*"noon" or "midnight"'),
        ("13pm", "not a time of day"),
        (True, "not a time of day"),
    ],
)
def test_a_time_is_never_guessed(until, cause):
    with pytest.raises(WindowError, match=f"until is {cause}"):
        parse_window({"from": "8pm", "until": until})


def test_every_fault_of_a_window_is_reported():
    with pytest.raises(WindowError) as caught:
        parse_window({"days": ["t", "fry"], "from": "late"})
    assert [cause.split(";")[0] for cause in caught.value.args] == [
        "until is missing",
        'ambiguous day "t"',
        'unknown day "fry"',
        "from is not a time of day",
    ]
