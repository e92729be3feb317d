"""Reports on what the real actors logged, judged by the practice server's own state."""

from collections import Counter

import pytest

from farm.control.events import for_display
from farm.history.database import open_database
from farm.history.recovery import recovery_entries
from farm.history.tells import MOST_FROM_A_SENDER
from farm.history.writer import write_batch
from farm.model.facts import Remember
from farm.planning.logins.ledger import BOOKED_AHEAD, HEARTBEAT
from farm.report.building import KILLED, build_report
from farm.report.model import seconds_of
from farm.report.page import render_page
from farm.report.text import hunt_rows, short_text
from farm.sim.world import catalogue, possessions
from farm.sim.world.creatures import Camp
from farm.wire.chat import HearTell
from tests.virtual import PASSWORD, WRONG_PASSWORD

CONFIG = '[accounts.orla]\n[accounts.pell]\n[fellowships.red]\nleader = "orla"\nmembers = ["pell"]\n'
HOUR = 3600


class Evening:
    """A farm of two with its history, and the seconds that the server had each character and both seated."""

    def __init__(self, rig, engine):
        self.rig, self.engine, self.truth = rig, engine, Counter()
        self._seen, self._seen_at, self._written = [], rig.now, 0
        rig.add("orla", "Orla")
        rig.add("pell", "Pell")
        rig.always.append(self._watch)
        self.began = self.now
        rig.start(CONFIG).run_until_ready()

    @property
    def now(self):
        return self.rig.clock.unix_time()

    def _watch(self):
        self.truth.update(dict.fromkeys(self._seen, self.rig.now - self._seen_at))
        self._seen = [player.character.name for player in self.rig.world.players.values()]
        self._seen += [name for name, (_, members) in self.rig.seated().items() if len(members) == 2]
        self._seen_at = self.rig.now

    def save(self):
        journal = self.rig.journal
        write_batch(self.engine, journal.entries[self._written :], [*map(Remember, journal.facts.values())])
        self._written = len(journal.entries)

    def report(self, since=None, until=None, *, running=True):
        self._watch()
        self.save()
        return build_report(self.engine, since or self.began, until or self.now, running=running)

    def restart(self):
        self.save()
        self.rig.journal.entries += recovery_entries(self.engine, self.now, BOOKED_AHEAD)
        self.rig.start(CONFIG).run_until_ready(120)


@pytest.fixture
def evening(rig, tmp_path):
    engine = open_database(tmp_path)
    yield Evening(rig, engine)
    engine.dispose()


def online(report):
    return [seconds_of(row.online) for row in report.characters]


def test_the_figures_are_those_of_the_server(evening, rig):
    operator, character = rig.server.operator, rig.world.character("Orla")
    xp, level = character.xp, character.level
    for _ in range(40):
        operator.grant_xp("Orla", 700)
        rig.run_for(1)
    operator.kill("Orla")
    rig.run_for(30)
    operator.log_off("Pell")
    rig.run_for(60)
    rig.must("down", target="pell")
    rig.run_for(30)
    rig.stop()
    rig.run_for(HOUR)
    report = evening.report(running=False)
    orla, pell = report.characters
    # The server confirms a logoff a second after the character has gone, and Pell has logged off twice.
    assert online(report) == pytest.approx([evening.truth["Orla"] + 1, evening.truth["Pell"] + 2], abs=0.2)
    assert (orla.xp, orla.levels, orla.level) == (character.xp - xp, character.level - level, character.level)
    assert orla.levels > 0
    assert len(rig.history("xp_earned")) == 2
    assert (len(orla.deaths), orla.drop_causes) == (1, {})
    assert (len(pell.deaths), pell.drop_causes) == (0, {"the server logged the character off": 1})
    assert report.fellowships[0].repairs == 1


def test_a_fellowship_is_whole_while_the_server_has_everyone_seated(evening, rig):
    rig.run_for(30)
    rig.server.operator.log_off("Pell")
    rig.run_for(2)
    broken_at = evening.now
    rig.run_for(60)
    (red,) = evening.report().fellowships
    assert seconds_of(red.whole) == pytest.approx(evening.truth["red"], abs=1)
    assert seconds_of(red.wanted) == pytest.approx(evening.now - evening.began, abs=1)
    assert evening.report(since=broken_at).fellowships[0].repairs == 1
    assert evening.report(until=broken_at).fellowships[0].repairs == 0


def test_a_drop_has_its_cause_and_loses_no_xp(evening, rig):
    for _ in range(3):
        rig.server.operator.grant_xp("Pell", 10)
        rig.run_for(1)
    rig.server.operator.boot("pell")
    rig.cut_off("orla")
    rig.run_for(100)
    orla, pell = evening.report().characters
    assert orla.drop_causes == {"the server fell silent": 1}
    assert (pell.xp, pell.drop_causes) == (30, {pell.problem: 1})
    assert pell.problem.startswith("booted")


def test_a_window_without_events_lies_within_a_stay(evening, rig):
    rig.run_for(100)
    since, until = evening.now - 50, evening.now - 20
    assert online(evening.report(since, until)) == [30, 30]
    assert online(evening.report(since)) == [50, 50]
    rig.stop()
    report = evening.report(since, until, running=False)
    assert (online(report), seconds_of(report.fellowships[0].whole)) == ([30, 30], 30)


@pytest.mark.parametrize("restarted", [False, True])
def test_a_killed_farm_is_not_online_afterwards(evening, rig, restarted):
    rig.run_for(150)
    rig.crash()
    killed_at = evening.now
    rig.run_for(3 * HOUR)
    until = evening.now - HOUR
    if restarted:
        evening.restart()
    report = evening.report(until=until, running=restarted)
    for spans in (*(row.online for row in report.characters), report.fellowships[0].whole):
        assert killed_at - HEARTBEAT <= spans[-1].end <= killed_at
    assert [row.drop_causes for row in report.characters] == [{KILLED: 1}] * 2
    assert evening.report(killed_at + HOUR, until, running=restarted).characters == []
    assert evening.report(running=restarted).fellowships[0].repairs == 0


def test_an_account_that_never_got_in_says_why(evening, rig):
    rig.add("dara", "Dara")
    rig.reload(CONFIG + '[accounts.dara]\npassword = "not-this-one"\n')
    rig.run_for(10)
    report = evening.report()
    assert (report.characters[0].account, report.characters[0].problem) == ("dara", WRONG_PASSWORD)
    assert WRONG_PASSWORD in short_text(report, None)


def test_a_conversation_is_there_once_with_both_sides_and_no_password(evening, rig):
    heard = []
    rig.feed.listen(heard.append)
    rig.must("tell", target="orla", name="pell", text=f"it is {PASSWORD}")
    rig.must("tell", target="pell", name="Orla", text="try @passwd old new")
    assert not rig.one("tell", target="pell", name="Nobody", text="hello")["ok"]
    rig.run_for(3)
    report = evening.report()
    (talk,) = report.conversations
    assert [(talk.speaker(line), line.text) for line in talk.lines] == [
        ("Orla", "it is [hidden]"),
        ("Pell", "try @passwd [hidden]"),
    ]
    assert [(row.tells, row.tells_sent) for row in report.characters] == [(1, 1), (1, 1)]
    assert {"tell", "tell_sent"} & {each["kind"] for each in heard if PASSWORD in str(each)} == {"tell"}
    assert PASSWORD not in str(list(map(for_display, heard)))


def test_answers_to_a_flood_are_limited_like_the_flood(evening, rig):
    player = rig.world.character("Orla").player
    player.send(HearTell(text="Welcome", sender="Ulgrim", guid=0x7A9B4001, recipient=player.guid))
    for _ in range(MOST_FROM_A_SENDER + 5):
        rig.must("tell", target="orla", name="Pell", text="no")
    rig.stop()
    report = evening.report()
    assert [(row.tells, row.tells_sent) for row in report.characters] == [(0, 100), (100, 0)]
    assert report.tells_left_out == 10


def test_a_hunts_gains_are_those_of_the_server(rig, tmp_path):
    hunters = [rig.add(name.lower(), name, level=100, build="soldier")[0] for name in ("Orla", "Pell")]
    before, began = [each.xp for each in hunters], rig.clock.unix_time()
    name = 'Rat "<b>"'
    rig.server.operator.add_camp(
        Camp(position=hunters[0].position, name=name, count=3, level=5, loot={"Dagger": 1})
    )
    rig.start(CONFIG + 'hunt = { loot = "all" }').run_until_ready()
    rig.run_until(lambda: sum(possessions.count(each, "Dagger") for each in hunters) == 3, within=120)
    rig.run_for(5)
    rig.server.operator.kill("Pell")
    rig.run_for(1)
    rig.stop()
    engine = open_database(tmp_path)
    write_batch(engine, rig.journal.entries, [])
    report = build_report(engine, began, rig.clock.unix_time(), running=False)
    engine.dispose()

    blows = Counter(each.killer for each in rig.world.kill_log if each.name == name)
    xp = [each.xp - old for each, old in zip(hunters, before, strict=True)]
    assert [(row.kills, row.xp) for row in report.characters] == [
        (blows["Orla"], xp[0]),
        (blows["Pell"], xp[1]),
    ]
    (red,) = report.as_json()["fellowships"]
    assert (red["kills"], red["items_looted"], red["deaths"], red["xp"]) == (3, 3, 1, sum(xp))
    assert red["xp_per_hour"] == round(3600 * sum(xp) / red["wanted_seconds"])
    assert red["loot_value"] == 3 * catalogue.named("Dagger").description.value
    assert (report.killed, report.looted) == ({name: 3}, {"Dagger": 3})
    assert [row[0] for row in hunt_rows(report)] == ["fellowship:red", "Orla", "Pell"]
    assert "3 kills, 3 items looted" in short_text(report, None)
    assert "Killed: Rat &quot;&lt;b&gt;&quot; (3)" in render_page(report, None)
