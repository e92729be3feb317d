from farm.history.queries import StoredEvent
from farm.history.story import MOST_EVENTS_PER_CHANGE, fold


def state(to, reason=None):
    return "state_changed", {"from": "offline", "to": to, "reason": reason}


def moved(members, joined=(), left=()):
    flags = {"leader": "A", "share_xp": True, "even_split": True}
    return "fellowship_changed", {"members": [*members], "joined": [*joined], "left": [*left], **flags}


LOGIN = [state("queued"), state("connecting"), state("selecting"), state("entering"), state("in_world")]
RETRY = [state("connecting"), state("backoff", "no answer")]


def story(*happenings, length=10):
    events = [
        StoredEvent(n, n, kind, "orla", 1, "Orla", "red", data) for n, (kind, data) in enumerate(happenings)
    ]
    return fold(reversed(events), length)


def told(*happenings, length=10):
    return [(change.text, change.count) for change in story(*happenings, length=length).changes]


def test_routine_steps_fold_into_what_they_led_to():
    [change] = story(*LOGIN).changes
    assert (change.text, change.steps) == ("in_world as Orla", 4)


def test_a_login_under_way_shows_its_latest_step():
    assert told(*LOGIN[:3]) == [("selecting", 1)]


def test_identical_retries_are_one_line_from_the_first_to_the_last():
    retries, _ = story(*RETRY * 40, *LOGIN).changes
    assert (retries.text, retries.count, retries.since, retries.event.time) == (
        "backoff: no answer",
        40,
        1,
        79,
    )


def test_setbacks_that_take_turns_are_a_line_each():
    assert told(*[*RETRY, state("queued", "no room")] * 3) == [
        ("backoff: no answer", 3),
        ("queued: no room", 3),
    ]


def test_two_outages_stay_apart():
    assert told(*RETRY * 2, *LOGIN, *RETRY) == [
        ("backoff: no answer", 2),
        ("in_world as Orla", 1),
        ("backoff: no answer", 1),
    ]


def test_the_oldest_line_shown_has_its_whole_count():
    assert told(*LOGIN, *RETRY * 5, *LOGIN, length=2) == [("backoff: no answer", 5), ("in_world as Orla", 1)]


def test_endless_retries_are_read_only_so_far_and_that_is_said():
    assert story(*RETRY * MOST_EVENTS_PER_CHANGE, length=1).cut_short
    assert not story(*RETRY * MOST_EVENTS_PER_CHANGE, length=2).cut_short


def test_members_who_join_in_a_row_are_named_together():
    assert told(moved("A", "A"), moved("AB", "B"), moved("ABC", "C"), moved("AC", left="B")) == [
        ("3 members, led by A; sharing even; joined: A, B, C", 1),
        ("2 members, led by A; sharing even; left: B", 1),
    ]


def test_the_setback_that_came_first_is_told_first_even_if_it_also_came_last():
    assert told(*RETRY, state("queued", "no room"), *RETRY) == [
        ("backoff: no answer", 2),
        ("queued: no room", 1),
    ]


def test_a_cause_that_an_earlier_version_stored_after_its_effect_is_told_before_it():
    gone = {"from": "formed", "to": "forming", "reason": None, "missing": [{"who": "b", "reason": "booted"}]}
    stored = [moved("A", left="B"), ("fellowship_state_changed", gone)]
    events = [StoredEvent(n, 5.0, kind, None, 1, None, "red", data) for n, (kind, data) in enumerate(stored)]
    assert [change.event.id for change in fold(reversed(events), 10).changes] == [1, 0]
