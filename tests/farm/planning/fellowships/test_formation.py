import pytest

from farm.runtime.social.fellowship import CreateFellowship, QuitFellowship
from farm.runtime.social.invitations import InvitationsState, Rebuff, Recruit
from farm.wire.option_table import Option
from tests.virtual import WRONG_PASSWORD, hands, labels


def name_of(rig, label):
    return rig.world.accounts[label].characters[0].name


def test_the_fellowship_gets_its_configured_flags(rig):
    rig.start(hands(3, 1) + "share_xp = false\nshare_loot = true\nopen = true").run_until_ready()
    (fellowship,) = rig.world.fellowships
    assert (fellowship.wants_share_xp, fellowship.share_loot, fellowship.open) == (False, True, True)
    assert rig.fellowship("f1")["sharing"] == "off"


def test_members_are_asked_about_every_offer(rig):
    rig.start(hands(2, 1)).run_until_ready()
    for character in rig.world.characters.values():
        assert not character.options.has(Option.IGNORE_FELLOWSHIP_REQUESTS)
        assert not character.options.has(Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS)


def test_an_account_that_no_fellowship_wants_is_left_alone(rig):
    rig.start(hands(10, 1)).run_until_ready()
    (loner,) = rig.world.accounts["h10"].characters
    assert loner.options.has(Option.IGNORE_FELLOWSHIP_REQUESTS)
    rig.command("h10", CreateFellowship("Mine"))
    rig.run_for(30)
    assert rig.seated()["Mine"] == ("h10", {"h10"})


@pytest.mark.parametrize(
    ("levels", "sharing"), [((20, 25), "even"), ((20, 28), "proportional"), ((20, 40), "off")]
)
def test_status_gives_the_sharing_in_force(rig, levels, sharing):
    rig.add("h01", "First", level=levels[0])
    rig.add("h02", "Second", level=levels[1])
    rig.start(hands(2, 1)).run_until_ready()
    assert rig.fellowship("f1")["sharing"] == sharing


@pytest.mark.parametrize("label", ["h01", "h05"], ids=["leader", "member"])
def test_whoever_drops_comes_back_to_the_same_seat_and_nobody_else_relogs(rig, label):
    rig.start(hands(9, 1)).run_until_ready()
    rig.cut_off(label)
    rig.run_until(lambda: not rig.status["ready"])
    rig.run_until_ready(within=60)
    assert rig.seated() == {"f1": ("h01", labels(1, 9))}
    assert [other for other, count in rig.world.login_attempts.items() if count > 1] == [label]


def test_without_its_leader_the_fellowship_forms_under_a_stand_in_and_says_who_is_missing(rig):
    rig.world.add_account("h01", "another")
    rig.start(hands(4, 1)).run_for(5)
    assert rig.seated() == {"f1": ("h02", labels(2, 4))}
    assert rig.fellowship("f1")["state"] == "forming"
    assert rig.fellowship("f1")["missing"] == [{"who": "h01", "reason": WRONG_PASSWORD}]


def test_a_member_in_the_wrong_fellowship_leaves_it_first(rig):
    rig.start(hands(3, 1)).run_until_ready()
    rig.command("h03", QuitFellowship())
    rig.run_until(lambda: rig.account("h03")["fellowship"] is None)
    rig.command("h03", CreateFellowship("Rebels"))
    rig.run_until(lambda: "Rebels" in rig.seated())
    rig.run_until(lambda: rig.seated() == {"f1": ("h01", labels(1, 3))})
    assert rig.world.fellowships[0].ghosts == []


def test_a_strangers_offer_is_declined(rig):
    (member,) = rig.add("h02", "Member")
    rig.add("stranger", "Stranger")
    stranger = rig.person('[accounts.stranger]\n[fellowships.theirs]\nmembers = ["stranger"]')
    stranger.run_until_ready()
    # The leader cannot get through, so the member waits for it in no fellowship.
    rig.network.drop_up = lambda data, _: b"h01" in data
    rig.start(hands(2, 1)).run_until_state("h02", "in_world")
    rig.run_for(1)
    stranger.command("stranger", Recruit(member.guid, member.name))
    rig.run_for(1)
    assert (
        stranger.planner.bots["stranger"].snapshot[InvitationsState].offers[member.guid].rebuff
        is Rebuff.DECLINED
    )
    assert member.fellowship is None


def test_a_refusal_that_comes_only_as_text_is_shown_and_tried_again(rig):
    rig.start(hands(2, 1)).run_until_ready()
    name = name_of(rig, "h02")
    rig.command("h02", QuitFellowship())
    rig.run_until(lambda: rig.world.character(name).fellowship is None)
    player = rig.world.character(name).player
    player.logging_off = True
    rig.run_until(lambda: "is busy" in str(rig.fellowship("f1")["missing"]))
    player.logging_off = False
    rig.run_until_ready(within=5)
