import re
from dataclasses import replace

import pytest
from pydantic import ValidationError

from farm.api import buff_lines, connect
from farm.behaviours import buffbot
from farm.behaviours.buffbot import Buffbot, BuffbotSettings
from farm.model.spells import shipped_spells
from farm.runtime.social import chat
from farm.sim.world.fixtures import Portal
from farm.sim.world.geography import shifted
from farm.testing.practice import QUICK_SETTINGS

PROFILES = {"default": ["strength"], "Two Lines": ["strength", "armor"], "long": ["skills", "protections"]}
QUICKEST = replace(QUICK_SETTINGS, gesture_scale=0.01)
BEGUN = "It is your turn. Stay near me for about "


class Stall:
    """A buff bot, whose timers move only by `advance`."""

    def __init__(self, farm, **settings):
        self.farm = farm
        farm.hold_timers()
        farm.configure_server(QUICKEST)
        self.bot = farm.start(Buffbot, settings={"profiles": PROFILES, **settings}, level=150, build="mage")

    def operate(self, action):
        return self.farm.server.call(lambda server: action(server.operator))

    def slow_down(self):
        """From now on a cast takes seconds, so a long round outlasts the test."""
        self.farm.configure_server(replace(QUICK_SETTINGS, gesture_scale=1.0))

    def lines_on(self, name):
        spells = self.farm.server.call(lambda server: list(server.world.character(name).enchantments))
        return {shipped_spells()[each.spell].line for each in spells}

    def visitors(self, *names):
        visitors = [self.farm.visitor(name) for name in names]
        self.farm.wait_until(lambda: self.near() >= set(names))
        return visitors

    def near(self):
        return {each.name for each in self.bot.nearby if each.distance <= buffbot.NEAR}

    def send_away(self, name):
        here = self.farm.server.call(lambda server: server.world.character("Orla").position)
        self.operate(lambda operator: operator.teleport(name, shifted(here, 100, 0, 0)))
        self.farm.wait_until(lambda: name not in self.near())


@pytest.fixture
def stall(practice_farm, monkeypatch):
    monkeypatch.setattr(chat, "LINE_INTERVAL", 0.001)
    return lambda **settings: Stall(practice_farm, **settings)


def test_it_buffs_by_profile_and_repeats_nothing_that_it_is_told(stall):
    stall = stall()
    [ada] = stall.visitors("Ada")
    offer = "Stand near me and tell me: buff [default|two lines|long], queue or cancel."
    ada.tell("Orla", "nice weather for a buff")
    assert ada.ask("Orla", "Help?") == offer
    assert ada.ask("Orla", "buff @die {0} %s") == f"I have no such profile. {offer}"
    assert ada.ask("Orla", "buff me, please!").startswith(BEGUN)
    assert (ada.next_tell().text, stall.lines_on("Ada")) == ("Done: 1 of 1 buffs.", {"strength"})
    assert ada.ask("Orla", "BUFFS two  lines").startswith(BEGUN)
    assert (ada.next_tell().text, stall.lines_on("Ada")) == ("Done: 2 of 2 buffs.", {"strength", "armor"})
    assert ada.ask("Orla", "queue") == "Nobody is waiting."
    assert stall.farm.metrics() == {"rounds_done": 2, "waiting": 0}


def test_the_queue_is_in_order_and_bounded_and_loses_whoever_walks_away(stall):
    stall = stall(max_waiting=3)
    first, gone, second, third, late = stall.visitors("Ada", "Gone", "Bram", "Cleo", "Late")
    stall.slow_down()

    def place(visitor, text):
        answer = visitor.ask("Orla", text)
        found = re.fullmatch(r"You are number (\d) in the queue, and the wait is about (\d+) min\.", answer)
        return tuple(map(int, found.groups()))

    assert first.ask("Orla", "buff long").startswith(BEGUN)
    places = [place(gone, "buff long"), place(second, "buff long"), place(third, "buff")]
    numbers, waits = zip(*places, strict=True)
    assert (numbers, waits[0] < waits[1] < waits[2]) == ((1, 2, 3), True)
    assert late.ask("Orla", "buff") == "My queue is full. Ask again later."
    assert place(second, "buff two lines")[0] == 2

    stall.send_away("Gone")
    stall.farm.advance(buffbot.AWAY_TIMEOUT)
    assert gone.next_tell().text == "You have walked away, so I have given up your place."
    assert gone.ask("Orla", "buff") == "Come within 30 m of me, and ask again."
    assert place(third, "queue")[0] == 2
    assert (third.ask("Orla", "cancel"), first.ask("Orla", "cancel")) == ("Cancelled.", "Cancelled.")
    assert second.next_tell().text.startswith(BEGUN)
    assert [each.on for each in stall.bot.buffs().rounds] == ["Bram"]
    assert place(first, "buff")[0] == 1


def test_a_turn_that_drags_on_is_cut_short_and_one_lost_with_a_relog_begins_again(stall):
    stall = stall()
    ada, bram, cleo = stall.visitors("Ada", "Bram", "Cleo")
    stall.slow_down()
    minutes = int(ada.ask("Orla", "buff two lines").removeprefix(BEGUN).split()[0])
    bram.ask("Orla", "buff long")
    cleo.ask("Orla", "buff long")
    stall.farm.advance(2 * 60 * minutes + buffbot.TURN_GRACE)
    assert ada.next_tell().text == "Your turn has taken too long, so I have stopped. Ask again."
    assert bram.next_tell().text.startswith(BEGUN)

    stall.farm.configure_server(QUICKEST)
    before = stall.bot.snapshot().generation
    stall.farm.log_off("Orla")
    stall.farm.wait_until(
        lambda: (now := stall.bot.snapshot()).generation > before and now.state == "in_world"
    )
    stall.farm.advance(buffbot.LOOK_EVERY)
    assert bram.next_tell().text.startswith(BEGUN)
    assert cleo.ask("Orla", "queue").startswith("You are number 1 ")


@pytest.mark.parametrize(
    ("allow", "refusal"),
    [(["ada"], "Sorry, you are not on my list."), ("allegiance", "Sorry, I serve only my allegiance.")],
)
def test_only_those_allowed_and_the_owner_are_served(stall, allow, refusal):
    stall = stall(allow=allow, owner="boss", portals={"primary": "Holtburg"})
    ada, bram, boss, _ = stall.visitors("Ada", "Bram", "Boss", "King")
    for vassal in ("Orla", "Ada"):
        stall.operate(lambda operator, vassal=vassal: operator.swear(vassal, "King"))
    stall.farm.wait_until(lambda: sum(each.allied for each in stall.bot.nearby) == 2)
    assert [bram.ask("Orla", "buff"), bram.ask("Orla", "holtburg")] == [refusal, refusal]
    ada.tell("Orla", "buff")
    boss.tell("Orla", "buff")
    stall.farm.wait_until(lambda: stall.lines_on("Ada") and stall.lines_on("Boss"))
    assert not stall.lines_on("Bram")


def test_a_portal_is_summoned_by_its_name_and_then_rests(stall):
    stall = stall(portals={"primary": "Town Network", "secondary": "Nowhere"})
    [ada] = stall.visitors("Ada")
    here = stall.farm.server.call(lambda server: server.world.character("Orla").position)
    stall.operate(lambda operator: operator.tie("Orla", Portal(position=here, destination=here)))
    all_but_too_little = stall.bot.look().vitals.mana.current - 90
    stall.operate(lambda operator: operator.hurt("Orla", all_but_too_little, "mana"))

    def gateways():
        return sum(each.name == "Gateway" for each in stall.bot.nearby)

    assert [ada.ask("Orla", "town network") for _ in range(2)] == ["The portal to Town Network is open."] * 2
    assert gateways() == 1
    assert ada.ask("Orla", "Nowhere").startswith("I cannot summon it: Summon Secondary Portal III failed")
    stall.farm.advance(buffbot.PORTAL_REST)
    ada.ask("Orla", "town network")
    assert gateways() == 2


def test_a_player_gets_only_so_many_turns_in_an_hour(stall, monkeypatch):
    monkeypatch.setattr(buffbot, "HOUR", 20)
    stall = stall(max_per_hour=1, owner="Bram")
    ada, bram = stall.visitors("Ada", "Bram")
    for visitor in (ada, bram, bram):
        assert visitor.ask("Orla", "buff").startswith(BEGUN)
        visitor.next_tell()
    assert ada.ask("Orla", "buff").startswith("Sorry, you have had your share")
    stall.farm.advance(buffbot.HOUR)
    assert ada.ask("Orla", "buff").startswith(BEGUN)


def test_a_flood_gets_few_answers_and_leaves_room_for_others(stall, monkeypatch):
    monkeypatch.setattr(buffbot, "ANSWERS_IN_ALL", buffbot.ANSWERS_EACH + 1)
    stall = stall()
    ada, bram = stall.visitors("Ada", "Bram")
    for visitor in [ada] * 15 + [bram] * 5:
        visitor.tell("Orla", "queue")
    stall.farm.wait_until(lambda: stall.farm.metrics().get("tells_ignored") == 9 + 4 and bram.unread_tells)
    assert (len(ada.unread_tells), len(bram.unread_tells)) == (buffbot.ANSWERS_EACH, 1)
    stall.farm.advance(60)
    ada.tell("Orla", "queue")
    stall.farm.wait_until(lambda: len(ada.unread_tells) == buffbot.ANSWERS_EACH + 1)


def test_the_owner_hears_once_of_each_shortage_even_if_offline_at_first(stall):
    stall = stall(owner="Boss")

    def leave(item, count):
        stall.operate(lambda operator: operator.take("Orla", item, leave=count))
        stall.farm.wait_until(lambda: stall.bot.spells().supplies.get(item, 0) == count)
        stall.farm.advance(2 * buffbot.SUPPLIES_EVERY)

    stall.farm.advance(buffbot.SUPPLIES_EVERY)
    leave("Platinum Scarab", 0)
    [boss] = stall.visitors("Boss")
    stall.farm.advance(2 * buffbot.SUPPLIES_EVERY)
    leave("Prismatic Taper", 0)
    assert [boss.next_tell().text, boss.next_tell().text, boss.ask("Orla", "buff")] == [
        "I am low on supplies: Platinum Scarab 0.",
        "I am low on supplies: Platinum Scarab 0, Prismatic Taper 0.",
        "I cannot buff you: no Prismatic Tapers",
    ]
    with connect(stall.farm.config) as farm:
        assert "low on supplies" in farm.status()["accounts"][0]["reason"]


def test_the_usual_profiles_name_only_lines_that_exist():
    assert all(map(buff_lines, BuffbotSettings().profiles.values()))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"profiles": {"tank": ["strenght"]}}, "is no line of buffs"),
        ({"profiles": {"tank": []}}, "must have a line or a group"),
        ({"profiles": {"Tank": ["armor"], "tank": ["armor"]}}, "differ only in case"),
        ({"profiles": {"just me": ["armor"]}}, "a name cannot hold me"),
        ({"portals": {"primary": "Buff Town"}}, "cannot begin with the command buff"),
        ({"portals": {"primary": "Arwic", "secondary": "arwic"}}, "both have the same name"),
        ({"portals": {"primary": "@die"}}, "must be letters and digits"),
        ({"allow": "everyone"}, '"anyone", "allegiance" or a list of names'),
    ],
)
def test_settings_that_could_not_work_are_refused(settings, words):
    with pytest.raises(ValidationError, match=words):
        BuffbotSettings(**settings)
