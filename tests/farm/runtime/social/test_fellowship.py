from dataclasses import replace

import pytest

from farm.model.sharing import Sharing, sharing_for
from farm.runtime.social.fellowship import (
    AssignLeader,
    CreateFellowship,
    Fellowships,
    FellowshipState,
    OutlineChanged,
    QuitFellowship,
    SetOpenness,
)
from farm.wire import fellowship as wire
from farm.wire.login import PingRequest, PingResponse
from farm.wire.option_table import INITIAL_WORDS, Option
from tests.sessions import ME, ORLA, PELL, fellow, fellowship, in_world

QUIT, PING = wire.FellowshipQuit(disband=False), PingRequest()
DEPARTURES = [wire.FellowQuit, wire.FellowDismissed]


def member_of(*guids, **fields):
    return in_world().feed(fellowship(*guids, **fields)).forget()


def update(guid, **fields):
    return wire.FellowUpdate(guid=guid, fellow=fellow(guid, **fields), kind=wire.UpdateKind.FULL)


def current(bot):
    return bot[FellowshipState].current


def test_a_full_update_replaces_everything_and_its_even_flag_is_taken_as_sent():
    bot = member_of(ME, PELL, departed={ORLA: 5})
    before = current(bot)
    after = current(bot.feed(fellowship(ORLA, ME, name="Leeks", even_split=False, open=True)))
    assert (after.name, after.leader_name, set(after.members), after.departed) == (
        "Leeks",
        "Orla",
        {ORLA, ME},
        {},
    )
    assert (after.even_split, after.open, bot.events()) == (False, True, [OutlineChanged(before, after)])


def test_a_snapshot_cannot_be_changed_and_does_not_change():
    bot = member_of(ME)
    members = current(bot).members
    with pytest.raises(TypeError):
        members[ORLA] = fellow(ORLA)
    assert (set(current(bot.feed(update(ORLA))).members), set(members)) == ({ME, ORLA}, {ME})


def test_vitals_change_the_state_but_are_no_event():
    bot = member_of(ME, ORLA, locked=True).feed(update(ORLA, health=1))
    assert (current(bot).members[ORLA].health, bot.events()) == (1, [])


@pytest.mark.parametrize(("departed", "admitted"), [({}, False), ({ORLA: 100}, True), ({ORLA: 99}, False)])
def test_a_locked_fellowship_takes_back_only_who_left_within_900_seconds(departed, admitted):
    bot = member_of(ME, locked=True, departed=departed, even_split=False)
    bot.session.context.unix_offset = 1000
    after = current(bot.feed(update(ORLA)))
    assert (ORLA in after.members, after.even_split) == (admitted, admitted)


@pytest.mark.parametrize(
    ("leader", "other", "even"),
    [(20, 25, True), (20, 26, False), (20, 15, True), (20, 14, False), (50, 200, True), (49, 200, False)],
)
def test_the_split_is_even_within_5_levels_of_the_leader_or_with_everybody_at_50(leader, other, even):
    bot = member_of(ME).feed(update(ME, level=leader), update(ORLA, level=other))
    assert current(bot).even_split is even


def test_the_split_is_left_alone_without_sharing():
    assert current(member_of(ME, share_xp=False).feed(update(ORLA, level=99))).even_split


def test_the_split_is_even_while_the_leader_is_not_a_member():
    after = current(member_of(PELL, ME).feed(update(ORLA, level=99), wire.FellowQuit(guid=PELL)))
    assert (after.even_split, after.leader_name) == (True, None)


def test_the_server_stops_sharing_beyond_10_levels():
    assert [sharing_for(20, [20, level]) for level in (25, 30, 31)] == list(Sharing)


@pytest.mark.parametrize("departure", DEPARTURES)
def test_a_member_who_leaves_is_removed_and_the_split_recomputed(departure):
    after = current(member_of(ME).feed(update(ORLA, level=99), departure(guid=ORLA)))
    assert (set(after.members), after.even_split) == ({ME}, True)


@pytest.mark.parametrize("end", [*(kind(guid=ME) for kind in DEPARTURES), wire.FellowshipDisbanded()])
def test_the_own_departure_or_a_disbanding_clears_everything(end):
    bot = member_of(ORLA, ME)
    before = current(bot)
    assert (current(bot.feed(end)), bot.events()) == (None, [OutlineChanged(before, None)])


def test_the_departure_of_a_stranger_changes_nothing():
    bot = member_of(ME, even_split=False)
    revision = bot.owner(Fellowships).revision
    assert bot.feed(wire.FellowQuit(guid=PELL)).owner(Fellowships).revision == revision


def test_news_of_members_is_ignored_outside_a_fellowship():
    bot = in_world().feed(update(ORLA), wire.FellowQuit(guid=ME), wire.FellowshipDisbanded())
    assert (bot.owner(Fellowships).revision, bot.events()) == (0, [])


def test_nine_members_are_a_full_fellowship():
    assert [current(member_of(ME, *range(1, size))).full for size in (8, 9)] == [False, True]


@pytest.mark.parametrize("share", [True, False])
def test_a_creation_takes_its_sharing_from_the_option(share):
    bot = in_world(words=INITIAL_WORDS.setting(Option.FELLOWSHIP_SHARE_XP, on=share))
    assert bot.execute(CreateFellowship("Turnips")).sent() == [
        wire.FellowshipCreate(name="Turnips", share_xp=share),
        PING,
    ]
    assert current(bot) is None


def test_no_second_creation_leaves_a_ghost():
    create = CreateFellowship("Leeks")
    assert (
        member_of(ME).refusal(create)
        == in_world().execute(create).refusal(create)
        == "already in a fellowship"
    )


def test_a_creation_that_the_server_dropped_can_be_repeated():
    bot = (
        in_world().execute(CreateFellowship("Leeks")).feed(PingResponse()).execute(CreateFellowship("Leeks"))
    )
    assert len(bot.sent(wire.FellowshipCreate)) == 2


@pytest.mark.parametrize(("named", "allowed"), [(PELL, {PELL}), (None, {ORLA, PELL}), (ME, {ORLA, PELL})])
def test_a_leader_hands_over_to_another_member_before_it_quits(named, allowed):
    hand_over, *rest = member_of(ME, ORLA, PELL).execute(QuitFellowship(named)).sent()
    assert (type(hand_over), hand_over.guid in allowed, rest) == (
        wire.FellowshipAssignLeader,
        True,
        [QUIT, PING],
    )


@pytest.mark.parametrize("members", [(ME,), (ORLA, ME)])
def test_a_lone_leader_or_a_member_just_quits(members):
    bot = member_of(*members).execute(QuitFellowship())
    assert (bot.sent(), set(current(bot).members)) == ([QUIT, PING], set(members))


def test_a_leader_assigns_the_lead_and_sets_the_openness():
    sent = member_of(ME, ORLA).execute(SetOpenness(open=True), AssignLeader(ORLA)).sent()
    assert sent == [wire.FellowshipSetOpen(open=True), wire.FellowshipAssignLeader(guid=ORLA), PING]


@pytest.mark.parametrize("command", [AssignLeader(ORLA), SetOpenness(open=True)])
def test_only_the_leader_may(command):
    assert member_of(ORLA, ME).refusal(command) == "not the fellowship's leader"
    assert in_world().refusal(command) == in_world().refusal(QuitFellowship()) == "not in a fellowship"


@pytest.mark.parametrize("guid", [0, ME, PELL])
def test_the_lead_goes_only_to_another_member(guid):
    assert member_of(ME, ORLA).refusal(AssignLeader(guid)) == "that is not another member of the fellowship"


@pytest.mark.parametrize(("word", "shares"), [(0, False), (1, True), (2, True), (16, True)])
def test_a_fellow_shares_loot_if_the_servers_word_is_not_zero(word, shares):
    bot = member_of(ME, ORLA).feed(replace(update(ORLA), fellow=replace(fellow(ORLA), share_loot=word)))
    assert [each.share_loot for each in current(bot).view.fellows if each.guid == ORLA] == [shares]
