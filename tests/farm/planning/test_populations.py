"""Accounts' schedules and populations, and that the plan foretells who waits."""

from collections import Counter
from datetime import datetime
from itertools import pairwise
from random import Random

import pytest

from farm.config.problems import ConfigError
from farm.config.timeline import timeline
from farm.planning.agenda import Agenda
from farm.planning.planner import Planner
from farm.planning.populations import Rotation
from tests.virtual import config_from, hands

DAY = 86_400
EVENING = 'schedule = [{ days = ["tue"], from = "23:50", until = "00:05" }]\n'
DAILY = '{ "02:30" = 2, "08:00" = 5, "18:00" = 25, "23:30" = 3 }'


def town(online, members="all", more=""):
    return f'[populations.town]\nmembers = ["{members}"]\nonline = {online}\n{more}'


def unix(text):
    return datetime.fromisoformat(text).timestamp()


def online(rig):
    return {player.character.account.login for player in rig.world.players.values()}


def turns(text, start, seconds):
    """Each change in that time, with who is online after it."""
    rotation, now = Rotation(config_from(text).populations["town"]), start
    while now < start + seconds:
        turn = rotation.at(now)
        yield now, {member.label for member in turn.queue[: turn.number]}
        now = turn.until


def test_an_account_is_online_in_its_window_and_says_until_when_it_is_not(rig):
    rig.set_wall_clock("2027-01-12T23:49+01:00")
    rig.start(hands(1) + EVENING).run_for(58)
    assert (online(rig), rig.account("h01")["reason"]) == (
        set(),
        "outside its schedule until Tue 12 Jan 23:50",
    )
    rig.run_for(15 * 60)
    assert online(rig) == {"h01"}
    rig.run_for(20)
    assert (online(rig), rig.account("h01")["reason"]) == (
        set(),
        "outside its schedule until Tue 19 Jan 23:50",
    )


def test_a_fellowship_has_a_scheduled_account_outside_its_windows(rig):
    rig.set_wall_clock("2027-01-12T12:00+01:00")
    rig.start(hands(2) + EVENING + '[fellowships.red]\nmembers = ["h01"]\n').run_for(5)
    assert online(rig) == {"h01"}


@pytest.mark.parametrize(
    ("general", "particular", "outcome"),
    [
        (EVENING, "", ("on-demand", True)),
        (EVENING, 'online = "on-demand"', ("on-demand", True)),
        (EVENING, 'online = "always"', ("always", False)),
        ('online = "manual"\n', EVENING, ("on-demand", True)),
    ],
)
def test_the_more_particular_table_decides_between_a_schedule_and_online(general, particular, outcome):
    account = config_from(f"{hands(2)}{general}[accounts.h01]\n{particular}\n").accounts["h01"]
    assert (account.online, bool(account.schedule)) == outcome


@pytest.mark.parametrize("eve", ["2027-01-12", "2027-03-27", "2027-10-30"])
def test_members_come_and_go_one_at_a_time_and_the_numbers_follow_the_clock(eve):
    changes = list(turns(hands(30) + town(DAILY), unix(f"{eve}T12:00+01:00"), 2 * DAY))
    for (_, before), (_, after) in pairwise(changes):
        assert max(len(after - before), len(before - after)) == 1
    offset = "+02:00" if eve == "2027-03-27" else "+01:00"
    day = f"{eve[:-2]}{int(eve[-2:]) + 1}"
    for time, number in (
        ("07:59", 2),
        ("08:10", 5),
        ("17:59", 5),
        ("18:05", 16),
        ("18:10", 25),
        ("23:59", 3),
    ):
        assert len([on for at, on in changes if at <= unix(f"{day}T{time}{offset}")][-1]) == number


def test_everybody_gets_a_turn_of_about_the_stated_length_and_days_differ():
    changes = list(turns(hands(12) + town('{ "08:00" = 3 }'), unix("2027-01-12T08:00+01:00"), DAY + 1))
    hours = Counter()
    for (since, on), (until, _) in pairwise(changes):
        hours.update(dict.fromkeys(on, (until - since) / 3600))
    assert [round(each) for each in hours.values()] == pytest.approx([6] * 12, abs=1)
    assert changes[0][1] != changes[-1][1]


def test_another_member_stands_in_and_one_that_is_up_counts(rig):
    rig.set_wall_clock("2027-01-12T08:00+01:00")
    rig.start(hands(8) + town('{ "08:00" = 3 }', more='rotate = "1d"')).run_for(5)
    down, released, booted = first = sorted(online(rig))
    rig.must("down", target=down)
    rig.must("release", target=released)
    rig.server.operator.boot(booted, "")
    rig.run_for(20)
    assert (len(online(rig)), online(rig) & {*first}) == (3, set())
    rig.must("up", target=down)
    rig.run_for(20)
    assert (len(online(rig)), down in online(rig)) == (3, True)


def test_a_restart_keeps_who_is_on_and_a_turn_comes_when_the_status_says(rig):
    text = hands(7) + town('{ "08:00" = 2 }', more='rotate = "4m"')
    rig.set_wall_clock("2027-01-12T09:00+01:00")
    rig.start(text).run_for(5)
    before = online(rig)
    rig.stop()
    rig.start(text).run_for(20)
    assert online(rig) == before
    due = {each["reason"]: each["account"] for each in rig.status["accounts"] if each["reason"]}
    first, second = (due[f"not its turn in population town until about Tue 12 Jan 09:0{m}"] for m in (1, 3))
    rig.run_for(60)
    assert online(rig) - before == {first}
    rig.run_for(120)
    assert online(rig) == {first, second}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (town('{ "08:00" = 4 }'), '"08:00": 4 cannot be online, as there are 3 members'),
        (town('{ "08:00" = -1 }'), "must be at least 0"),
        (town('{ "00:00" = 1, "24:00" = 2 }'), 'is the same time as "00:00"'),
        (town('{ "8pm" = 1, "9:00" = 2 }'), "is ambiguous"),
        (town('{ "soon" = 1 }'), "is not a time of day"),
        (town("{}"), "no numbers"),
        (town('{ "8am" = 1 }', "nobody"), "matches no account"),
        (town('{ "8am" = 1 }', more="rotate = 0"), 'must be at least "1m"'),
        (town('{ "8am" = 1 }') + town('{ "8am" = 1 }', "h02").replace("town", "b"), "town: both have h02"),
        (EVENING + 'online = "manual"', 'contradicts online = "manual"'),
        ('schedule = [{ from = "20:00" }]', "window 1: until is missing"),
        ('[fellowships.red]\nmembers = ["all"]\nmin_members = 4', "is more than its 3 members"),
    ],
)
def test_what_cannot_be_kept_is_refused(text, problem):
    with pytest.raises(ConfigError) as refusal:
        config_from(hands(3) + text, "max_sessions = 1")
    assert problem in str(refusal.value)


@pytest.mark.parametrize(("mode", "warning"), [("always", "never falls to 1"), ("manual", "never reaches 2")])
def test_members_that_put_a_number_out_of_reach_draw_a_warning(mode, warning):
    [line] = config_from(hands(3) + f'online = "{mode}"\n' + town('{ "8am" = 1, "8pm" = 2 }')).warnings
    assert warning in line


@pytest.mark.parametrize(("more", "placed"), [("", 2), ("min_members = 5", 2), ("min_members = 4", 4)])
def test_min_members_lets_a_high_priority_take_places_without_fitting_whole(rig, more, placed):
    red = f'[fellowships.red]\nmembers = ["h03..h07"]\npriority = 1\n{more}\n'
    rig.start(hands(7) + '[fellowships.blue]\nmembers = ["h01", "h02"]\n' + red, "max_sessions = 4").run_for(
        5
    )
    assert len(rig.seated()["red"][1]) == placed


def crowded_farm(random):
    labels = [f"h{number:02}" for number in range(1, 15)]
    window = 'schedule = [{{ from = "{:02}:00", until = "{:02}:00" }}]'.format
    text = ""
    for label in labels:
        kinds = ['online = "manual"', 'online = "on-demand"', 'character = "ask"', "", ""]
        text += f"[accounts.{label}]\n{random.choice([*kinds, window(*random.sample(range(24), 2))])}\n"
    for priority in random.sample(range(3), 3):
        members = random.sample(labels, random.randint(2, 6))
        text += f'[fellowships.f{priority}]\nmembers = {members}\nleader = "{members[-1]}"\n'
        text += f"priority = {priority}\n{window(*random.sample(range(24), 2))}\n"
        text += random.choice(["", "min_members = 2\n"])
    numbers = f'{{ "06:00" = {random.randint(0, 8)}, "18:00" = {random.randint(0, 8)} }}'
    return config_from(text + town(numbers, "h07..h14"), f"max_sessions = {random.randint(2, 9)}")


@pytest.mark.parametrize("seed", range(25))
def test_the_plan_and_the_check_name_those_whom_the_planner_keeps_waiting(seed):
    config, start = crowded_farm(Random(seed)), unix("2027-01-11T00:00+01:00")
    intervals = timeline(config, start, start + DAY)
    for interval in intervals:
        planner = Planner(config, [], Random(0))
        list(planner.plan(Agenda(0, interval.start + 1800)))
        wanted = [bot for bot in planner.bots.values() if bot.desired]
        waiting = Counter("town" if bot.desired.turn else bot.label for bot in wanted if not bot.admitted)
        told = interval.waiting.get("home")
        assert waiting == (Counter(told.accounts) + Counter(dict(told.populations)) if told else {})
        assert interval.sessions["home"] == len(wanted)
    most = max(each.sessions["home"] for each in intervals)
    busiest = [each.waiting["home"] for each in intervals if each.waiting and each.sessions["home"] == most]
    warnings = [line for line in config.warnings if f"{most} accounts are wanted" in line]
    assert len(warnings) == bool(busiest)
    for line in warnings:
        assert any(all(who in line for who in (*each.accounts[:5], *each.unnamed)) for each in busiest)


def test_the_plan_counts_those_of_a_split_pool_who_wait(rig):
    text = hands(14) + '[fellowships.field]\nmembers = ["h01..h12"]\nsplit = "by-level"\n'
    rig.start(text, "max_sessions = 10").run_for(60)
    [interval] = timeline(config_from(text, "max_sessions = 10"), 0, 60)
    assert (interval.waiting["home"].accounts, interval.waiting["home"].pools) == (
        ("h13", "h14"),
        (("field", 2),),
    )
    assert (len(online(rig)), online(rig) & {"h13", "h14"}) == (10, set())
