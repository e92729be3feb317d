import pytest

from farm.config.timeline import timeline
from tests.virtual import hands, labels

ON_DEMAND = 'online = "on-demand"\n'


def fellowship(name, members, days, opens, closes, priority=0):
    window = f'{{ days = {days!r}, from = "{opens}", until = "{closes}" }}'
    return f"[fellowships.{name}]\nmembers = {members!r}\npriority = {priority}\nschedule = [{window}]\n"


EVENING = hands(2) + ON_DEMAND + fellowship("red", ["h01", "h02"], ["tue"], "20:00", "20:10")


def members(rig):
    return {name: logins for name, (_, logins) in rig.seated().items()}


def test_on_demand_accounts_log_in_ahead_of_the_window_and_off_after_it(rig):
    rig.set_wall_clock("2027-01-12T19:50+01:00")
    rig.start(EVENING).run_for(8 * 60)
    assert (rig.world.login_attempts, rig.status["ready"], rig.fellowship("red")["state"]) == (
        {},
        True,
        "idle",
    )
    rig.run_for(119)
    assert (len(rig.world.players), rig.seated(), rig.status["ready"]) == (2, {}, True)
    rig.run_for(2)
    assert members(rig) == {"red": labels(1, 2)}
    rig.run_for(10 * 60)
    assert rig.seated() == {}
    rig.run_for(10)
    assert rig.world.live_sessions == 0
    states = [entry.data["to"] for entry in rig.history("fellowship_state_changed")]
    assert states == ["forming", "formed", "disbanding", "idle"]


def test_starting_in_the_middle_of_a_window_joins_it(rig):
    rig.set_wall_clock("2027-01-12T20:05+01:00")
    rig.start(EVENING).run_for(2)
    assert members(rig) == {"red": labels(1, 2)}


def test_a_wall_clock_that_is_set_is_noticed(rig):
    rig.set_wall_clock("2027-01-11T08:00+01:00")
    rig.start(EVENING).run_for(5)
    rig.set_wall_clock("2027-01-12T20:02+01:00")
    rig.run_until(rig.seated, within=65)
    assert rig.fellowship("red")["state"] != "idle"


def test_the_higher_priority_wins_an_account_and_switches_its_character(rig):
    rig.add("pell", "Pell", "Pell Packs")
    rig.set_wall_clock("2027-01-12T19:59+01:00")
    always = '[accounts.pell]\n[fellowships.field]\nleader = "pell"\nmembers = ["h01"]\n'
    rig.start(hands(2) + always + fellowship("red", ["h02", "pell/Pell Packs"], ["tue"], "20:00", "20:05", 1))
    for seconds, seated, name in (
        (30, {"field": {"pell", "h01"}}, "Pell"),
        (60, {"field": {"h01"}, "red": {"h02", "pell"}}, "Pell Packs"),
        (300, {"field": {"pell", "h01"}}, "Pell"),
    ):
        rig.run_for(seconds)
        assert (members(rig), rig.account("pell")["character"]["name"], rig.status["ready"]) == (
            seated,
            name,
            True,
        )
    assert rig.seated()["field"][0] == "pell"
    assert [entry.character for entry in rig.history("selector_assigned", "pell")] == [
        "Pell",
        "Pell Packs",
        "Pell",
    ]
    assert rig.world.login_attempts["pell"] == 1


def test_an_override_ends_at_the_schedules_next_boundary(rig):
    rig.set_wall_clock("2027-01-12T19:40+01:00")
    rig.start(EVENING).must("fellowship.form", name="red")
    assert rig.fellowship("red")["overrides"] == [{"what": "form", "until": "2027-01-12T19:00:00+00:00"}]
    rig.run_for(21 * 60)
    assert (members(rig), rig.fellowship("red")["overrides"]) == ({"red": labels(1, 2)}, [])
    rig.run_for(10 * 60)
    assert rig.seated() == {}


@pytest.mark.parametrize(
    "start", ["2027-03-23T12:00+01:00", "2027-10-26T12:00+02:00"], ids=["spring", "autumn"]
)
def test_a_week_of_overlapping_schedules_across_a_clock_change_matches_the_plan(rig, start):
    rig.set_wall_clock(start)
    rig.start(
        hands(4)
        + ON_DEMAND
        + fellowship("red", ["h01", "h02", "h03"], ["tue", "fri"], "23:55", "00:05")
        + fellowship("blue", ["h03", "h04"], ["sat", "wed"], "00:00", "00:08", 1)
        + fellowship("gold", ["h01", "h04"], ["sun", "mon"], "03:00", "03:04", 2)
    )
    begun = rig.clock.unix_time()
    checked = 0
    for interval in timeline(rig.planner.config, begun, begun + 7 * 86_400):
        wanted = {name: {member.label for member in seats} for name, seats in interval.fellowships.items()}
        for moment in (interval.start + 5, interval.end - 1):
            rig.run_for(moment - rig.clock.unix_time())
            assert members(rig) == wanted
        checked += bool(wanted)
    assert checked == 8
    assert rig.world.live_sessions == 0
