"""From the practice server's state to the stored items: as characters play, and by `items refresh`."""

from contextlib import closing

import pytest

from farm.api import Behaviour, UsageError, connect
from farm.control.protocol import result_of
from farm.history.items.search import find_items
from farm.model.facts import Holder, Remember
from farm.planning.item_log import INTERVAL
from farm.runtime.world.appraiser import BURST, DELAY
from farm.sim import dispatch
from farm.sim.world.catalogue import needing_level
from farm.wire.appraisal import Appraise
from farm.wire.option_table import Option
from tests.farm.history.stock import Stock
from tests.farm.requests.test_survey import start_idle

ORLA = "[accounts.orla]\n"
TAPER = "Prismatic Taper"


@pytest.fixture
def search(rig, tmp_path):
    """Writes to a real database what the rig's farm has stored, and searches that."""

    def run(text="", where=None):
        holders = [Remember(fact) for fact in rig.journal.facts.values() if isinstance(fact, Holder)]
        while rig.journal.holdings:
            stock.store.write([], holders, [rig.journal.holdings.pop(0)])
        found = find_items(tmp_path, text, where, rig.clock.unix_time()).items
        return sorted((each.character, each.name, each.count) for each in found)

    with closing(Stock(tmp_path)) as stock:
        yield run


def family(rig, login, *names):
    rig.add(login, *names)
    for number, name in enumerate(names, 1):
        rig.server.operator.give(name, TAPER, number)


def test_a_played_characters_items_are_stored_at_once_and_appraised_soon(rig, search):
    rig.add("orla", "Orla")
    for level in range(BURST + 5):
        rig.server.operator.give("Orla", "Sack" if level == 0 else "Handy Healing Kit", ints={28: level})
    rig.start(ORLA).run_until_ready()
    rig.run_for(3)
    assert (len(search()), search(where="appraised")) == (BURST + 5, [])
    rig.server.operator.give("Orla", TAPER, 7)
    rig.run_for(DELAY + 3)
    assert (search("taper"), search(where="not appraised")) == ([("Orla", TAPER, 7)], [])
    assert len(search(where=f"armour >= {BURST}")) == 5


@pytest.fixture
def appraised(monkeypatch):
    """The guids that the server is asked about."""
    guids, answer = [], dispatch.IN_WORLD[Appraise]

    def note(shard, player, action):
        guids.append(action.guid)
        answer(shard, player, action)

    monkeypatch.setitem(dispatch.IN_WORLD, Appraise, note)
    return guids


def test_a_relog_appraises_only_what_is_new_unless_somebody_else_has_played(rig, search, appraised):
    def relog(meanwhile):
        rig.must("down", target="orla", wait=60)
        appraised.clear()
        result = meanwhile()
        rig.must("up", target="orla", wait=90)
        rig.run_for(2 * DELAY + 3)
        return result

    def play():
        rig.world.character("Orla").logins += 1

    family(rig, "orla", "Orla")
    rig.start(ORLA).run_for(3 * DELAY)
    (ring,) = relog(lambda: rig.server.operator.give("Orla", "Ring"))
    assert (appraised, len(search(where="appraised"))) == ([ring.guid], 2)
    relog(lambda: None)
    assert appraised == []
    rig.must("items.refresh", target="orla")
    assert len(appraised) == 2
    relog(play)
    assert len(appraised) == 2


def test_a_stack_that_shrinks_is_stored_once_a_minute_and_at_the_logoff(rig, search):
    rig.add("orla", "Orla")
    rig.server.operator.give("Orla", TAPER, 100)
    rig.start(ORLA).run_for(30)
    before = len(rig.journal.holdings)
    for left in range(99, 59, -1):
        rig.server.operator.take("Orla", TAPER, leave=left)
        rig.run_for(INTERVAL / 20)
    assert len(rig.journal.holdings) - before == 2
    rig.stop()
    assert search() == [("Orla", TAPER, 60)]


def test_a_refresh_visits_every_character_within_the_cap(rig, search):
    for login in "abc":
        family(rig, login, f"{login.upper()}one", f"{login.upper()}two")
    rig.always.append(lambda: len(rig.world.players) > 1 and pytest.fail("over the cap"))
    start_idle(rig, "[accounts.a]\n[accounts.b]\n[accounts.c]\n", "max_sessions = 1")
    results = rig.must("items.refresh", target="all")
    assert results[0]["detail"] == "Aone: 1 item; Atwo: 1 item"
    assert search(where="appraised") == [
        (f"{login}{name}", TAPER, count) for login in "ABC" for count, name in enumerate(("one", "two"), 1)
    ]
    assert not rig.world.players


def test_the_visits_do_not_change_whom_an_account_plays(rig):
    family(rig, "orla", "Abel", "Zed")
    start_idle(rig, ORLA)
    rig.must("items.refresh", target="orla")
    rig.stop()
    rig.start(ORLA).run_until_ready(90)
    assert rig.account("orla")["character"]["name"] == "Abel"


def test_a_visited_character_gets_no_options_or_commands_and_the_usual_one_comes_back(rig, search):
    family(rig, "orla", "Orla", "Pack")
    rig.start(ORLA + "options = { AllowGive = false }\n").run_until_ready()
    replies = rig.submit("items.refresh", target="orla")
    rig.run_until(lambda: rig.planner.bots["orla"].name == "Pack")
    assert rig.live.status.visited == {("orla", "Pack")}
    assert "only for `farm items refresh`" in rig.one("say", target="orla", text="Hello")["detail"]
    rig.run_until(lambda: replies and rig.live.status.ready, 60)
    gives = [rig.world.character(name).options.has(Option.ALLOW_GIVE) for name in ("Orla", "Pack")]
    assert gives == [False, True]
    assert (rig.account("orla")["character"]["name"], len(search(where="appraised"))) == ("Orla", 2)


def test_an_account_with_one_character_stays_in_the_world(rig):
    family(rig, "orla", "Orla")
    rig.start(ORLA).run_until_ready()
    rig.must("items.refresh", target="orla")
    assert "logging_off" not in rig.states("orla")


@pytest.mark.parametrize("order", ["release", "down"])
def test_an_account_that_is_left_to_a_person_gets_no_login(rig, order):
    family(rig, "orla", "Orla", "Pack")
    rig.start(ORLA).must(order, target="orla", wait=60)
    rig.run_for(70)
    person = rig.person(ORLA)
    rig.run_until(lambda: person.live.status.ready)
    result = rig.one("items.refresh", target="orla")
    rig.run_for(20)
    assert (result["ok"], result["detail"].startswith("left alone")) == (False, True)
    assert person.states("orla")[-1] == "in_world"


def test_an_account_that_turns_out_to_be_in_use_is_released_and_none_of_its_characters_entered(rig):
    family(rig, "orla", "Orla", "Pack")
    person = rig.person(ORLA)
    rig.run_until(lambda: person.live.status.ready)
    start_idle(rig, ORLA)
    result = rig.one("items.refresh", target="orla")
    assert (result["ok"], "someone else is logged in" in result["detail"]) == (False, True)
    assert "entering" not in rig.states("orla")


def test_a_character_that_is_gone_from_the_roster_takes_its_items_along(rig, search):
    family(rig, "orla", "Orla", "Pack")
    start_idle(rig, ORLA)
    rig.must("items.refresh", target="orla")
    assert len(search()) == 2
    rig.run_for(20)
    rig.world.character("Pack").account.characters.remove(rig.world.character("Pack"))
    rig.must("items.refresh", target="orla")
    assert search() == [("Orla", TAPER, 1)]


@pytest.mark.parametrize("order", ["release", "down", "reload"])
def test_the_visits_end_when_the_account_is_taken_away(rig, order):
    family(rig, "orla", "Abel", "Bryn", "Cole")
    rig.add("pell", "Pell")
    rig.start(ORLA + 'online = "manual"\n')
    replies = rig.submit("items.refresh", target="orla")
    rig.run_until(lambda: rig.planner.bots["orla"].name == "Bryn")
    if order == "reload":
        rig.reload("[accounts.pell]\n")
    else:
        rig.must(order, target="orla")
    rig.run_until(lambda: replies, within=20)
    rig.run_for(20)
    assert (result_of(replies[0])["results"][0]["ok"], rig.world.character("Cole").logins) == (False, 0)


class Counting(Behaviour):
    def on_enter_world(self, bot):
        self.store["entered"] = [*self.store.get("entered", ()), bot.character.name]


def test_a_script_refreshes_and_searches_and_behaviours_do_not_hear_of_the_visit(practice_farm):
    def add_a_mule(server):
        server.world.add_character(server.world.character("Orla").account, "Pack")
        server.operator.give("Pack", "Handy Healing Kit", ints=needing_level(40))

    practice_farm.start(Counting)
    practice_farm.server.call(add_a_mule)
    practice_farm.restart()
    practice_farm.bot()
    with connect(practice_farm.config) as farm:
        practice_farm.wait_until(lambda: len(practice_farm.store().get("entered", ())) == 2)
        assert farm.bots().refresh_items()
        (kit,) = farm.find_items("kit", "wield_level = 40")
        with pytest.raises(UsageError, match="unknown property"):
            farm.find_items(where="size > 1")
    practice_farm.wait_until(lambda: len(practice_farm.store()["entered"]) >= 3)
    assert (kit.character, practice_farm.store()["entered"]) == ("Pack", ["Orla"] * 3)
