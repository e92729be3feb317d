import pytest

from tests.released import declared, pins


@pytest.mark.parametrize("topic", declared.TOPICS)
def test_all_that_a_release_declared_is_still_declared(topic):
    pins.check(topic, declared.TOPICS[topic]())


PINNED = ["say: exists", "say: requires <1>", "say --channel: defaults to 'local'"]


@pytest.mark.parametrize(
    ("current", "faults"),
    [
        ([*PINNED, "say --loud: takes no value", "cast: exists", "cast: requires <1>"], []),
        ([PINNED[0], PINNED[2]], []),
        ([*PINNED, "say: requires --loud"], ["newly so: say: requires --loud"]),
        ([*PINNED[:2], "say --channel: defaults to 'trade'"], [f"no longer so: {PINNED[2]}"]),
        (PINNED[1:], ["no longer so: say: exists"]),
    ],
    ids=["addition", "dropped requirement", "new requirement", "change", "removal"],
)
def test_only_a_removal_a_change_or_a_new_requirement_breaks_a_pin(current, faults):
    assert pins.broken(PINNED, current) == faults
