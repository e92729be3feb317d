"""A test that restarts the farm, and skips a day: pytest test_tally.py."""


def test_the_tally_outlasts_a_restart_but_not_a_day(practice_farm):
    practice_farm.start("tally.py:Tally", store={"Ada": 40})
    ada = practice_farm.visitor("Ada")
    assert ada.ask("Orla", "hello") == "That makes 41."
    practice_farm.restart()
    assert practice_farm.store("Orla") == {"Ada": 41}
    practice_farm.advance(86_400)
    assert ada.ask("Orla", "hello") == "That makes 1."
