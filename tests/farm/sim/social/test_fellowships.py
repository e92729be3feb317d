"""The server rules of docs/internals/protocol/fellowship.md, sections 3 and 4."""

import pytest

from farm.sim.server import Server
from farm.sim.world.sheets import Vitals
from farm.wire.chat import ChannelLine, SystemChat, WeenieError, WeenieErrorWithString
from farm.wire.confirmations import ConfirmationDone, ConfirmationRequest, ConfirmationResponse, QuestionKind
from farm.wire.fellowship import (
    FellowDismissed,
    FellowQuit,
    FellowshipAssignLeader,
    FellowshipCreate,
    FellowshipDisbanded,
    FellowshipDismiss,
    FellowshipFullUpdate,
    FellowshipPanel,
    FellowshipQuit,
    FellowshipRecruit,
    FellowshipSetOpen,
    FellowUpdate,
    FellowUpdateDone,
)
from farm.wire.login import LogOffRequest
from farm.wire.movement import UpdateMotion
from farm.wire.option_table import Option
from farm.wire.options import SetSingleOption
from tests.farm.sim.script import Stage, kinds, only, texts

CREATE = FellowshipCreate(name="Red", share_xp=True)
QUIT, DISBAND = FellowshipQuit(disband=False), FellowshipQuit(disband=True)
NOT_LEADER, FULL = WeenieError(error=0x041D), WeenieError(error=0x041E)
LOOTING_ENDS = "You no longer have permission to loot anyone else's kills."
NAMES = ["Orla", "Pell", "Quin", "Rhea", "Sela", "Tam", "Una", "Vey", "Wren"]


def recruit(target):
    return FellowshipRecruit(guid=target.guid)


def answer(accept=True, context=1, kind=QuestionKind.FELLOWSHIP):
    return ConfirmationResponse(kind=kind, context=context, accept=accept)


def form(stage, size=3, *, levels=None, share_xp=True, loot=False):
    """The clients of a fellowship under Orla, having read everything so far."""
    levels = levels or [1] * size
    clients = [stage.recruit(name, level=level) for name, level in zip(NAMES, levels, strict=False)]
    share_loot = SetSingleOption(option=Option.FELLOWSHIP_SHARE_LOOT.id, value=loot)
    clients[0].ask(share_loot, FellowshipCreate(name="Red", share_xp=share_xp), *map(recruit, clients[1:]))
    for client in clients:
        client.take()
    return clients


def members(client):
    return [member.name for member in client.character.fellowship.members]


def sharing(client):
    update = only(FellowshipFullUpdate, client.ask(FellowshipPanel(open=True)))
    return update.share_xp, update.even_split


def test_a_new_fellowship_is_closed_unlocked_and_not_evenly_split(stage):
    orla = stage.player()
    update, done = orla.ask(CREATE)
    assert (list(update.members), update.leader, update.name) == ([orla.guid], orla.guid, "Red")
    assert (update.share_xp, update.even_split, update.open, update.locked) == (True, False, False, False)
    assert done == FellowUpdateDone()
    assert stage.world.fellowships == [orla.character.fellowship]


def test_an_olthoi_cannot_create(stage):
    orla = stage.player()
    orla.character.olthoi = True
    assert orla.ask(CREATE) == [WeenieError(error=0x058B)]


def test_recruit_1_a_target_that_is_offline_gets_no_reply(stage):
    (offline,) = stage.account("zed", "Zed").characters
    assert form(stage, 1)[0].ask(recruit(offline)) == []


def test_recruit_2_an_olthoi(stage):
    target = stage.player("Zed")
    target.character.olthoi = True
    text, code = stage.player().ask(recruit(target))
    assert text.text.startswith("The Olthoi's hunger")
    assert code == WeenieError(error=0)


def test_recruit_3_ignoring_wins_over_auto_accept_and_is_told_even_without_a_fellowship(stage):
    target = stage.player("Zed", on=[Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS])
    assert stage.player().ask(recruit(target)) == [
        SystemChat(text="Zed is not accepting fellowship requests.", chat_type=0x13),
        WeenieError(error=0x0417),
    ]


def test_recruit_4_without_a_fellowship_there_is_no_reply(stage):
    target = stage.recruit("Zed")
    assert stage.player().ask(recruit(target)) == target.take() == []


def test_recruit_5_a_member_may_recruit_only_while_the_fellowship_is_open(stage):
    (orla, pell), target = form(stage, 2), stage.recruit("Zed")
    assert pell.ask(recruit(target)) == [NOT_LEADER]
    orla.ask(FellowshipSetOpen(open=True))
    pell.ask(recruit(target))
    assert members(orla) == ["Orla", "Pell", "Zed"]


@pytest.mark.parametrize(("away", "returns"), [(598, True), (601, False)])
def test_recruit_6_a_locked_fellowship_takes_back_only_those_who_quit_in_the_last_600_seconds(
    stage, away, returns
):
    (orla, pell), outsider = form(stage, 2), stage.recruit("Zed")
    stage.operator.lock_fellowship("Orla")
    pell.send(QUIT)
    stage.wait(away)
    orla.take()
    assert orla.ask(recruit(outsider)) == [WeenieErrorWithString(error=0x0518, text="Zed")]
    orla.ask(recruit(pell))
    assert ("Pell" in members(orla)) is returns


def test_recruit_7_nine_members_are_the_most_and_that_is_said_first(stage):
    orla, pell, *_ = form(stage, 9)
    assert orla.ask(recruit(stage.recruit("Zed")), recruit(pell)) == [FULL, FULL]


def test_recruit_8_a_member_of_this_or_another_fellowship(stage):
    (orla, pell), other = form(stage, 2), stage.recruit("Zed")
    other.ask(CREATE)
    assert texts(orla.ask(recruit(pell), recruit(other))) == [
        "Pell is already a member of a Fellowship.",
        "Zed is already a member of a Fellowship.",
    ]


def test_recruit_9_a_target_that_is_logging_off_is_busy(stage):
    (orla,), target = form(stage, 1), stage.recruit("Zed")
    target.ask(LogOffRequest())
    assert texts(orla.ask(recruit(target))) == ["Zed is busy."]


def test_recruit_10_auto_accept_joins_at_once_even_from_portal_space(stage):
    (orla, pell), target = form(stage, 2), stage.recruit("Zed", arrive=False)
    assert kinds(orla.ask(recruit(target))) == [FellowUpdate, FellowshipFullUpdate, UpdateMotion]
    assert kinds(pell.take()) == [FellowUpdate, FellowshipFullUpdate]
    assert kinds(target.take()) == [FellowshipFullUpdate]


def test_recruit_11_a_target_with_an_open_offer_is_busy_and_a_context_is_used_up(stage):
    (orla,), target = form(stage, 1), stage.recruit("Zed", asks=True)
    assert texts(orla.ask(recruit(target), recruit(target))) == ["Zed is busy."]
    target.send(answer(accept=False))
    orla.ask(recruit(target))
    assert [each.context for each in target.take()] == [1, 3]


@pytest.fixture
def offer(stage):
    """Orla, and Zed who has her offer open."""
    (orla,), zed = form(stage, 1), stage.recruit("Zed", asks=True)
    assert orla.ask(recruit(zed)) == []
    assert zed.take() == [ConfirmationRequest(kind=4, context=1, text="Orla")]
    return orla, zed


def test_recruit_12_an_accepted_offer_joins_and_no_confirmation_done_follows(stage, offer):
    orla, zed = offer
    zed.send(answer())
    stage.wait(35)
    assert kinds(zed.take()) == [FellowshipFullUpdate]
    assert members(orla) == ["Orla", "Zed"]


def test_a_declined_offer_comes_back_only_as_text(offer):
    orla, zed = offer
    assert zed.ask(answer(accept=False)) == []
    assert orla.take() == [SystemChat(text="Zed has declined your offer of fellowship.")]


def test_an_offer_times_out_after_30_seconds(stage, offer):
    orla, zed = offer
    stage.wait(29.8)
    assert zed.take() == []
    stage.wait(0.2)
    assert zed.take() == [ConfirmationDone(kind=4, context=1)]
    assert texts(orla.take()) == ["Zed did not respond to your offer of fellowship."]
    assert texts(zed.ask(answer())) == ["That offer of fellowship has expired."]


def test_an_answer_with_the_wrong_context_leaves_the_offer_open(offer):
    _, zed = offer
    assert texts(zed.ask(answer(context=2))) == ["That offer of fellowship has expired."]
    assert kinds(zed.ask(answer())) == [FellowshipFullUpdate]


def test_the_recruiter_hears_nothing_of_a_target_that_logs_off(stage, offer):
    orla, zed = offer
    zed.send(LogOffRequest())
    stage.wait(40)
    assert orla.take() == []


@pytest.mark.parametrize("leaving", [QUIT, LogOffRequest()])
def test_an_accepted_offer_does_nothing_once_the_recruiter_has_left(stage, offer, leaving):
    orla, zed = offer
    orla.send(leaving)
    stage.wait(7)
    assert (zed.ask(answer()), zed.character.fellowship) == ([], None)


def test_an_accepted_offer_joins_the_recruiters_current_fellowship(offer):
    orla, zed = offer
    orla.ask(QUIT, FellowshipCreate(name="Blue", share_xp=False))
    assert only(FellowshipFullUpdate, zed.ask(answer())).name == "Blue"


def test_an_offer_reserves_no_seat(stage, offer):
    orla, zed = offer
    orla.ask(*(recruit(stage.recruit(name)) for name in NAMES[1:]))
    assert (zed.ask(answer()), orla.take()) == ([], [FULL])


def test_questions_of_different_kinds_are_open_together_and_share_one_counter(stage, offer):
    _, zed = offer
    answers = stage.operator.ask("Zed", QuestionKind.YES_OR_NO, "Turnip?")
    assert zed.ask() == [ConfirmationRequest(kind=7, context=2, text="Turnip?")]
    assert zed.ask(answer(kind=7, context=1), answer(kind=7, context=2), answer(kind=7, context=2)) == []
    assert answers == [True]


def test_a_question_of_another_kind_keeps_its_slot_after_the_timeout(stage):
    orla = stage.player()
    answers = stage.operator.ask("Orla", QuestionKind.CRAFTING, "Sure?")
    stage.wait(31)
    stage.operator.ask("Orla", QuestionKind.CRAFTING, "Again?")
    assert orla.ask(answer(kind=5, accept=False))[1:] == [
        ConfirmationDone(kind=5, context=1),
        SystemChat(text="You waited too long to answer the question!"),
    ]
    assert answers == [False]


@pytest.mark.parametrize(("share_xp", "word"), [(True, 2), (False, 0)])
def test_the_share_loot_word_follows_xp_on_joining_and_is_16_in_a_full_update(stage, share_xp, word):
    (orla,) = form(stage, 1, share_xp=share_xp)
    joined, update, _ = orla.ask(recruit(stage.recruit("Zed")))
    assert (joined.kind, joined.fellow.share_loot) == (1, word)
    assert {fellow.share_loot for fellow in update.members.values()} == {16}


def test_loot_sharing_is_fixed_at_creation_and_announced_on_joining(stage):
    (orla,), zed = form(stage, 1, loot=True), stage.recruit("Zed")
    replies = orla.ask(SetSingleOption(option=Option.FELLOWSHIP_SHARE_LOOT.id, value=False), recruit(zed))
    assert kinds(replies)[:4] == [FellowUpdate, SystemChat, SystemChat, FellowshipFullUpdate]
    assert texts(replies) == [
        "Zed has given you permission to loot his or her kills.",
        "Zed may now loot your kills.",
    ]
    assert texts(zed.take())[1] == "Orla may now loot your kills."


def test_loot_sharing_is_announced_on_quitting_and_disbanding(stage):
    orla, pell = form(stage, 2, loot=True)
    assert texts(pell.ask(QUIT)) == ["Orla does not have permission to loot your kills."]
    assert texts(orla.ask(DISBAND)) == ["You have lost permission to loot the kills of Pell.", LOOTING_ENDS]


def test_outside_a_fellowship_its_actions_do_nothing(stage):
    orla, guid = stage.player(), stage.player("Zed").guid
    actions = [FellowshipDismiss(guid=guid), FellowshipAssignLeader(guid=guid), FellowshipSetOpen(open=True)]
    assert orla.ask(QUIT, DISBAND, FellowshipPanel(open=True), *actions) == []


def test_the_leader_disbands_and_a_member_who_tries_it_stays(stage):
    orla, pell = form(stage, 2)
    assert pell.ask(DISBAND) == []
    assert orla.ask(DISBAND) == pell.take() == [FellowshipDisbanded()]
    assert stage.world.fellowships == []


def test_a_members_quit_brings_no_full_update_although_sharing_is_recomputed(stage):
    orla, pell = form(stage, levels=[1, 20])
    assert pell.ask(QUIT) == orla.take() == [FellowQuit(guid=pell.guid)]
    assert sharing(orla) == (True, True)


def test_a_leaders_quit_passes_the_lead_and_recomputes_sharing_only_after_the_update(stage):
    orla, pell = form(stage, levels=[1, 20])
    assert orla.ask(QUIT) == [FellowQuit(guid=orla.guid), SystemChat(text=LOOTING_ENDS)]
    left, notice, update = pell.take()
    assert (left, notice) == (FellowQuit(guid=orla.guid), WeenieErrorWithString(error=0x050D, text="Pell"))
    assert (update.leader, update.share_xp) == (pell.guid, False)
    assert sharing(pell) == (True, True)


def test_the_successor_is_any_member_as_the_seed_decides():
    def successor(seed):
        orla, pell, _ = form(Stage(Server(seed=seed)))
        orla.ask(QUIT)
        return pell.character.fellowship.leader.name

    successors = [successor(seed) for seed in range(6)]
    assert set(successors) == {"Pell", "Quin"}
    assert [successor(seed) for seed in range(6)] == successors


def test_a_leader_whom_the_server_logs_off_is_succeeded_and_keeps_its_session(stage):
    _, pell, _ = form(stage)
    stage.server.operator.log_off("Orla")
    assert pell.character.fellowship.leader.name in {"Pell", "Quin"}
    stage.wait(7)
    assert not stage.server.world.character("Orla").online
    assert stage.server.world.character("Orla").account.connected


def test_a_logoff_quits_at_once_and_a_dead_client_only_after_62_seconds(stage):
    orla, pell, quin = form(stage)
    quin.acking = False
    quin.send(FellowshipPanel(open=False))
    orla.ask(LogOffRequest())
    stage.wait(61.8)
    assert members(pell) == ["Pell", "Quin"]
    stage.wait(0.2)
    assert members(pell) == ["Pell"]


def test_dismissal_is_for_the_leader_and_only_of_other_members(stage):
    (orla, pell), outsider = form(stage, 2), stage.player("Zed")
    assert pell.ask(FellowshipDismiss(guid=pell.guid)) == [NOT_LEADER]
    replies = orla.ask(*(FellowshipDismiss(guid=guid) for guid in (orla.guid, outsider.guid, 7)))
    assert replies == [SystemChat(text="You can't dismiss yourself from the fellowship")]


def test_a_dismissal_is_told_to_all_and_the_rest_get_the_recomputed_update(stage):
    orla, pell = form(stage, levels=[1, 20])
    *told, update = orla.ask(FellowshipDismiss(guid=pell.guid))
    notice = SystemChat(text="Pell dismissed from fellowship", chat_type=0x13)
    assert told == pell.take() == [FellowDismissed(guid=pell.guid), notice]
    assert (list(update.members), update.share_xp) == ([orla.guid], True)


def test_passing_the_lead_is_silently_refused_except_for_a_non_member(stage):
    (orla, pell), outsider = form(stage, 2), stage.player("Zed")
    assert pell.ask(FellowshipAssignLeader(guid=orla.guid)) == []
    replies = orla.ask(*(FellowshipAssignLeader(guid=guid) for guid in (orla.guid, 7, outsider.guid)))
    assert replies == [SystemChat(text="Zed is not a member of the fellowship!")]


def test_passing_the_lead_does_not_recompute_sharing(stage):
    orla, pell, _ = form(stage, levels=[15, 10, 20])
    passed, now_leader, update = orla.ask(FellowshipAssignLeader(guid=pell.guid))
    assert [(each.error, each.text) for each in (passed, now_leader)] == [(0x050E, "Pell"), (0x050D, "Pell")]
    assert pell.take() == [now_leader, update]
    assert (update.leader, update.even_split) == (pell.guid, True)


@pytest.mark.parametrize(("is_open", "code"), [(True, 0x050B), (False, 0x050C)])
def test_openness_is_for_the_leader_and_is_announced_even_if_nothing_changes(stage, is_open, code):
    orla, pell = form(stage, 2)
    assert pell.ask(FellowshipSetOpen(open=is_open)) == [NOT_LEADER]
    notice, update = orla.ask(FellowshipSetOpen(open=is_open))
    assert (notice, update.open) == (WeenieErrorWithString(error=code, text="Red"), is_open)
    assert pell.take() == [notice, update]


def test_a_lock_closes_the_fellowship_for_good_and_empties_the_departed_table(stage):
    orla, pell, quin = form(stage)
    orla.ask(FellowshipSetOpen(open=True))
    stage.operator.lock_fellowship("Pell", "Cellar")
    pell.ask(QUIT)
    update = orla.ask(FellowshipDismiss(guid=quin.guid))[-1]
    assert (update.locked, update.open, list(update.departed)) == (True, False, [pell.guid])
    assert orla.ask(FellowshipSetOpen(open=True)) == [WeenieError(error=0x0528)]

    stage.operator.lock_fellowship("Orla", "Cellar")
    notice, update = orla.ask()
    assert (type(notice), update.departed, update.locks["Cellar"].counter) == (ChannelLine, {}, 2)


def test_vitals_go_only_to_open_panels_and_the_flag_outlasts_a_fellowship(stage):
    orla, pell = form(stage, 2)
    orla.ask(FellowshipPanel(open=True), DISBAND, CREATE, recruit(pell))
    pell.take()
    stage.operator.set_vitals("Pell", Vitals(5, 55, 55))
    (update,) = orla.ask()
    assert (update.guid, update.kind, update.fellow.health, update.fellow.share_loot) == (pell.guid, 3, 5, 0)
    assert FellowUpdate not in kinds(pell.take())


def test_a_level_up_comes_only_as_text_although_sharing_is_recomputed(stage):
    orla, pell = form(stage, 2)
    stage.operator.set_level("Pell", 8)
    assert orla.ask() == [SystemChat(text="Pell is now level 8!")]
    assert [(each.key, each.value) for each in pell.take()] == [(1, 343_000), (2, 343_000), (25, 8)]
    assert sharing(orla) == (True, False)


@pytest.mark.parametrize(("levels", "asked", "expected"), [
    ([50, 275], True, (True, True)),
    ([49, 275], True, (False, False)),
    ([20, 15, 25], True, (True, True)),
    ([20, 26], True, (True, False)),
    ([20, 10, 30], True, (True, False)),
    ([20, 9], True, (False, False)),
    ([20, 20], False, (False, True)),
])  # fmt: skip
def test_sharing_depends_on_the_levels_around_the_leaders(stage, levels, asked, expected):
    assert sharing(form(stage, levels=levels, share_xp=asked)[0]) == expected


def test_creating_inside_a_fellowship_leaves_a_ghost_whose_new_membership_a_disband_ends(stage):
    orla, pell, quin = form(stage)
    pell.ask(FellowshipCreate(name="Blue", share_xp=True))
    assert (orla.take(), orla.character.fellowship.ghosts) == ([], [pell.character])
    quin.ask(QUIT)
    assert pell.take() == [FellowQuit(guid=quin.guid)]
    orla.ask(DISBAND)
    assert (pell.take(), pell.character.fellowship) == ([FellowshipDisbanded()], None)


def test_accepting_an_old_offer_leaves_a_ghost_too(stage, offer):
    _, zed = offer
    zed.ask(FellowshipCreate(name="Blue", share_xp=True), recruit(pell := stage.recruit("Pell")), answer())
    assert (zed.character.fellowship.name, pell.character.fellowship.ghosts) == ("Red", [zed.character])


def test_a_ghost_that_belongs_nowhere_is_dropped_only_when_the_members_are_next_listed(stage):
    orla, pell = form(stage, 2)
    orla.ask(CREATE, QUIT)
    assert (pell.take(), members(pell)) == ([], ["Orla", "Pell"])
    assert pell.ask(FellowshipPanel(open=True))[0] == WeenieErrorWithString(error=0x050D, text="Pell")
    assert members(pell) == ["Pell"]
