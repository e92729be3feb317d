import pytest

from tests.virtual import hands


@pytest.fixture
def news(rig):
    """Gives the kinds and data of what was logged since a fellowship of three was formed."""
    rig.start(hands(3, 1)).run_until_ready()
    known = len(rig.journal.entries)
    return lambda: [(each.kind, each.data) for each in rig.journal.entries[known:]]


def test_a_members_logoff_is_logged_before_all_that_it_does_to_the_fellowship(rig, news):
    rig.must("down", target="h02")
    rig.run_until_state("h02", "offline")
    assert news()[0][1]["to"] == "logging_off"
    assert any(data.get("left") for _, data in news())


def test_a_drop_and_its_reason_are_logged_before_the_fellowships_loss(rig, news):
    rig.server.operator.close_world(boot=True)
    rig.run_until(lambda: any(data.get("left") for _, data in news()))
    kinds = list(dict.fromkeys(kind for kind, _ in news()))
    assert kinds == ["state_changed", "fellowship_state_changed", "fellowship_changed"]


def test_an_override_is_logged_before_the_end_of_the_one_that_it_ends(rig, news):
    rig.must("fellowship.leader", name="f1", who="h02")
    rig.must("fellowship.dismiss", name="f1", who="h02")
    overrides = [data["what"] for kind, data in news() if kind == "override_changed"]
    assert overrides == ["leader h02", "dismiss h02", "end of leader h02"]


def test_xp_that_is_logged_after_a_fellowships_end_is_still_that_fellowships(rig, news):
    for amount in (1, 2):
        rig.server.operator.grant_xp(rig.account("h02")["character"]["name"], amount)
        rig.run_for(1)
    rig.must("down", target="h02")
    rig.run_until_state("h02", "offline")
    assert [data for kind, data in news() if kind == "xp_earned"] == [{"amount": 1}, {"amount": 2}]
    assert {each.fellowship for each in rig.journal.entries if each.kind == "xp_earned"} == {"f1"}
