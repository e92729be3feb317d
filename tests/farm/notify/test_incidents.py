"""Problems and their messages: of a farm on the virtual clock, and of statuses made up for the case."""

from copy import deepcopy
from dataclasses import replace

import pytest

from farm.model.phase import Phase
from farm.model.status import (
    AccountStatus,
    FarmStatus,
    FellowshipPhase,
    FellowshipStatus,
    Reason,
    Step,
    Waiting,
)
from farm.model.views import Play
from farm.notify.incidents import QUIET, Incidents, Memory
from farm.notify.problems import RECOVERY, Kind, Problem, Readings
from tests.virtual import hands


class Reader:
    """Follows a rig's farm. Its `after` is far shorter than any repair takes."""

    def __init__(self, rig):
        self.rig, self.messages = rig, []
        self.incidents = Incidents(Memory(), rig.now)

    def follow(self, seconds, until=lambda: False):
        """Returns the titles that come in that time."""
        known = len(self.messages)
        for _ in range(seconds):
            self.rig.run_for(1)
            self.messages += self.incidents.review(Readings(self.rig.live.status), 2, self.rig.now)
            if until():
                break
        return [each.title for each in self.messages[known:]]

    def next(self, within=200):
        known = len(self.messages)
        self.follow(within, lambda: len(self.messages) > known)
        [message] = self.messages[known:]
        return message


@pytest.fixture
def reader(rig):
    return Reader(rig)


def test_an_outage_under_36_accounts_is_two_messages(rig, reader):
    rig.start(hands(36, fellowships=4))
    assert reader.follow(30, lambda: rig.live.status.ready) == []
    rig.stop_server()
    down = reader.next()
    assert (down.title, down.level) == ("Problem: server home down or closed", "problem")
    assert "Kept out: 36 accounts\nFellowships left short: f1, f2, f3, f4" in down.body
    assert reader.follow(40) == []
    rig.start_server()
    over = reader.next()
    assert (over.title, over.level) == ("Over: server home down or closed", "over")
    assert over.body.startswith("home: back, with 36 of 36 accounts in the world")
    assert reader.follow(4) == []


def test_the_logoffs_of_a_server_that_shuts_down_are_no_problem_of_their_own(rig, reader):
    rig.start(hands(3, fellowships=1)).run_until_ready()
    rig.server.operator.shut_down()
    assert reader.follow(30) == ["Problem: server home down or closed"]


def test_a_wrong_password_on_many_is_one_message_until_all_are_in(rig, reader):
    for number in range(1, 5):
        rig.world.add_account(f"h{number:02}", "another")
    rig.start(hands(4, fellowships=1), server='login_interval = "5s"')
    told = reader.next()
    assert told.title == "Problem: wrong password for h01, h02, h03 and 1 more"
    assert "h01, h02, h03, h04: wrong password" in told.body
    assert 'What to do: Correct the password and run "farm reload"' in told.body
    rig.must("up", target="all")
    assert reader.follow(30) == []

    rig.crash()
    reader.incidents = Incidents(deepcopy(reader.incidents.memory), rig.now)
    rig.start(hands(4, fellowships=1))
    assert reader.follow(10) == []
    rig.reload(hands(4, fellowships=1).replace("create", 'password = "another"\ncreate'))
    assert reader.next().body.startswith("h01, h02, h03, h04: in the world")


def test_a_takeover_of_the_leader_is_told_once_and_ends_with_resume(rig, reader):
    rig.start(hands(3, fellowships=1)).run_until_ready()
    person = rig.person("[accounts.h01]")
    assert 'run "farm resume h01"' in reader.next().body
    person.stop()
    assert reader.follow(70) == []
    rig.must("resume", target="h01")
    assert reader.follow(20) == ["Over: h01 taken over and released"]


def test_the_sessions_that_a_kill_leaves_behind_are_no_further_problem(rig, reader):
    rig.start(hands(3, fellowships=1)).run_until_ready()
    rig.crash()
    rig.start(hands(3, fellowships=1))
    reader.incidents.note_ending(Problem(Kind.KILLED), Readings(FarmStatus()), rig.now)
    assert reader.follow(30) == ["Over: the farm was killed or it crashed"]


def test_what_was_asked_for_is_no_problem(rig, reader):
    rig.set_wall_clock("2026-03-06T20:58:00+01:00")
    schedule = 'schedule = [{ from = "20:00", until = "21:00" }]\n'
    rig.start(
        hands(4, fellowships=1).replace("create", 'online = "on-demand"\ncreate') + schedule,
        'login_interval = "5s"',
    )
    reader.follow(25)
    for command, target in (("down", "h01"), ("release", "h02"), ("resume", "h01,h02")):
        rig.must(command, target=target)
        reader.follow(20)
    assert rig.live.status.ready
    reader.follow(60)
    assert (reader.messages, rig.world.players) == ([], {})


def test_a_fellowship_that_does_not_fit_is_short_until_it_does(rig, reader):
    rig.start(hands(3, fellowships=1), server="max_sessions = 2")
    short = reader.next()
    assert short.title == "Problem: fellowship f1 short"
    assert "max_sessions allows\nf1 has 2 of 3 members; missing: h03" in short.body
    rig.reload(hands(3, fellowships=1), server="max_sessions = 3")
    assert reader.next().body.startswith("f1: formed")


WELL = AccountStatus(
    account="orla",
    server="home",
    state=Phase.IN_WORLD,
    reason=None,
    generation=1,
    character=None,
    fellowship=None,
    wanted=True,
    as_wanted=True,
)


def orla(**changes):
    return Readings(FarmStatus((replace(WELL, **changes),)))


def out(state, reason):
    return orla(state=state, reason=Reason(reason), as_wanted=False)


class Script:
    def __init__(self):
        self.now = 0
        self.incidents = Incidents(Memory(), self.now)

    def __call__(self, readings, seconds):
        messages = []
        for self.now in range(self.now + 2, self.now + int(seconds) + 1, 2):  # noqa: B020
            messages += self.incidents.review(readings, 120, self.now)
        return messages

    def titles(self, readings, seconds):
        return [each.title for each in self(readings, seconds)]


@pytest.fixture
def script():
    return Script()


NO_TAPERS = Play("buff", None, "out of tapers")


@pytest.mark.parametrize(
    ("readings", "headline", "cause"),
    [
        (orla(play=NO_TAPERS), "a duty of orla cannot be done", "orla: out of tapers"),
        (out(Waiting.BACKOFF, "stuck in portal space"), "orla kept out of the world", "portal space"),
        (replace(orla(), history_problem="the disk is full"), "history not being written", "disk is full"),
        (replace(out(Waiting.BACKOFF, "out of date"), stalled=True), "the farm stalled", "is stuck"),
    ],
)
def test_what_may_mend_itself_is_told_only_once_it_has_lasted(script, readings, headline, cause):
    assert script(readings, 110) + script(orla(), 10) + script(readings, 110) == []
    [told] = script(readings, 600)
    assert (told.title, cause in told.body, "What to do: " in told.body) == (
        f"Problem: {headline}",
        True,
        True,
    )
    assert script.titles(orla(), 600) == [f"Over: {headline}"]


def test_the_same_duty_problem_that_begins_at_different_times_is_one_message(script):
    def first(count):
        plays = [NO_TAPERS] * count + [Play()] * (3 - count)
        return Readings(
            FarmStatus(tuple(replace(WELL, account=f"h{n}", play=p) for n, p in enumerate(plays)))
        )

    [told] = script(first(1), 20) + script(first(2), 20) + script(first(3), 200)
    assert told.body.startswith("h0, h1, h2: out of tapers")
    assert script(first(1), 20) == []
    assert len(script(first(0), 20)) == 1


def test_a_fellowship_that_never_gets_past_a_step_is_short(script):
    red = FellowshipStatus(name="red", state=FellowshipPhase.FORMING, missing=(("orla", Step("invited")),))
    stuck = Readings(FarmStatus((WELL,), (red,)))
    assert script(stuck, 110 + RECOVERY) == []
    assert script.titles(stuck, 20) == ["Problem: fellowship red short"]


def test_a_problem_that_keeps_coming_back_is_summarised(script):
    titles = []
    for _ in range(20):
        titles += script.titles(orla(play=NO_TAPERS), 130) + script.titles(orla(), 30)
    starts = [title.partition(":")[0] for title in titles]
    assert starts == ["Problem", "Over", "Problem", "Over", "Keeps coming back"]
    [over] = script(orla(), QUIET)
    assert "It came back 17 more times" in over.body


def test_a_new_cause_takes_the_place_of_the_old_one(script):
    assert script.titles(out(Waiting.FAILED, "wrong password"), 10) == ["Problem: wrong password for orla"]
    assert script.titles(out(Waiting.FAILED, "banned"), 10) == ["Problem: orla banned or booted"]
    [over] = script(orla(state=Phase.OFFLINE, wanted=False, as_wanted=False), 10)
    assert over.body.startswith("orla: not wanted online now")


def test_a_farm_that_fails_at_every_start_is_summarised():
    memory, titles = Memory(), []
    for now in range(0, 600, 60):
        incidents = Incidents(memory, now)
        told = incidents.review(orla(), 120, now + 10)
        told += incidents.note_ending(Problem(Kind.ENDED, cause="it broke"), orla(), now + 20)
        titles += [each.title.partition(":")[0] for each in told]
    assert titles == ["Problem", "Over", "Problem", "Over", "Keeps coming back"]
