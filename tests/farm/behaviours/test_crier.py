import pytest
from pydantic import ValidationError

from farm.behaviours.crier import CrierSettings


def test_the_line_is_said_once_for_each_interval(practice_farm):
    practice_farm.hold_timers()
    ada = practice_farm.visitor("Ada")
    bot = practice_farm.start("crier", settings={"text": "Buffs here"})
    practice_farm.advance(299)
    bot.say("Not yet")
    practice_farm.advance(302)
    assert [ada.next_speech().text for _ in range(3)] == ["Not yet", "Buffs here", "Buffs here"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("seconds", 59),
        ("seconds", float("nan")),
        ("text", " "),
        ("text", " @pop"),
        ("text", "two\nlines"),
        ("text", "魔法"),
    ],
)
def test_a_line_that_cannot_be_said_or_comes_too_often_is_refused(key, value):
    with pytest.raises(ValidationError, match=f"1 validation error for CrierSettings\n{key}"):
        CrierSettings(**{"text": "Buffs här"} | {key: value})
