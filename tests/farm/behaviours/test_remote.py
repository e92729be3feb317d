import re

from farm.behaviours.remote import HELP
from farm.wire.position import Position

OWNERS = {"owners": ["ada"]}


def test_only_an_owners_commands_are_obeyed(practice_farm):
    bot = practice_farm.start("remote", settings=OWNERS, level=50)
    ada, stranger = practice_farm.visitor("Ada"), practice_farm.visitor("Adam")
    home = bot.place

    stranger.tell("Orla", "invite")
    ada.tell("Orla", "where did you get that?")
    assert re.fullmatch(r"Level 50, health \d+/\d+, .* Fellowship: none\.", ada.ask("Orla", " STATUS "))
    assert (stranger.unread_tells, stranger.invited) == ([], False)

    assert ada.ask("Orla", "where") == f"Position: {home.coordinates}."
    assert ada.ask("Orla", "recall marketplace") == "Recalled to the marketplace."
    assert bot.place.cell != home.cell
    assert ada.ask("Orla", "recall") == "Recalled to the lifestone."
    assert bot.place.cell == home.cell


def test_invite_works_in_a_configured_fellowship_and_outside_any(practice_farm):
    leader = practice_farm.start(name="Lead", fellowship="red")
    practice_farm.start("remote", settings=OWNERS, name="Pell", fellowship="red")
    practice_farm.start("remote", settings=OWNERS, name="Orla")
    ada = practice_farm.visitor("Ada")

    ada.tell("Pell", "invite")
    ada.accept_invitation()
    assert ada.next_tell() == ("Pell", "Welcome.")
    assert set(leader.fellowship.members) == {"Lead", "Pell", "Ada"}
    assert ada.ask("Orla", "invite") == "Not recruited: Ada is already in a fellowship"

    ada.leave_fellowship()
    ada.tell("Orla", "invite")
    ada.accept_invitation()
    assert (ada.fellowship, ada.next_tell().text) == ("Orla", "Welcome.")

    assert ada.ask("Pell", "recall house").startswith("No recall: ")
    assert ada.ask("Pell", "recall moon") == ada.ask("Pell", "recall house now") == HELP
    assert ada.ask("Pell", "Help?") == HELP


def test_follow_stay_and_come_and_a_command_on_the_way_stands(practice_farm):
    bot = practice_farm.start("remote", settings=OWNERS)
    ada = practice_farm.visitor("Ada")
    practice_farm.hold_timers()

    assert (ada.ask("Orla", "follow"), bot.snapshot().following) == ("Following you.", "Ada")
    assert (ada.ask("Orla", "Stay!"), bot.snapshot().following) == ("Staying here.", None)
    assert (ada.ask("Orla", "come"), bot.snapshot().following) == ("Coming.", "Ada")
    practice_farm.advance(1)
    assert (ada.next_tell().text, bot.snapshot().following) == ("I am here.", None)

    bot.auto()
    far = Position(cell=0xA9B4001A, origin=(84, 40, 94))
    practice_farm.server.call(lambda server: server.operator.teleport("Ada", far))
    practice_farm.wait_until(lambda: bot.nearby[0].distance > 30)
    ada.ask("Orla", "come")
    practice_farm.advance(1)
    assert re.match(r"I cannot come: Ada .* has to come within 5 m", ada.next_tell().text)

    ada.ask("Orla", "come")
    bot.follow("Somebody Else")
    practice_farm.advance(1)
    assert bot.snapshot().following == "Somebody Else"
    assert "Held up: " in ada.ask("Orla", "status")


def test_come_ends_at_the_bots_place_in_the_file_however_far_back_that_is(practice_farm, monkeypatch):
    monkeypatch.setattr("farm.behaviours.remote.BESIDE", -1.0)
    bot = practice_farm.start("remote", settings=OWNERS)
    ada = practice_farm.visitor("Ada")
    assert ada.ask("Orla", "come") == "Coming."
    assert (ada.next_tell().text, bot.snapshot().following) == ("I am here.", None)
