"""The retail rules of the character list: order, selection, delete and restore."""

import pytest

from farm.model.phase import Phase
from farm.model.views import RosterEntry
from farm.runtime.login.selection import (
    CreateCharacter,
    DeleteCharacter,
    EnterWorld,
    RestoreCharacter,
    RosterSeen,
    Selection,
    SelectionState,
    available,
    display_order,
)
from farm.runtime.signals import Outcome
from farm.wire import login
from farm.wire.creation import CreateResult, ResultCode
from farm.wire.login import CharacterError, ErrorCode
from farm.wire.message import decode
from tests import captures
from tests.sessions import ACCOUNT, ALT, ME, NAMES, ORLA, PELL, at_roster, roster

TOO_LATE = CharacterError(error=ErrorCode.CHARACTER_NOT_OWNED)


def success(guid):
    listed = login.ListedCharacter(guid=guid, name=NAMES[guid], greyed_seconds=0)
    return CreateResult(result=ResultCode.OK, character=listed)


def setbacks(bot):
    return bot[SelectionState].entry_setback, bot[SelectionState].creation_setback


@pytest.fixture
def bot():
    return at_roster(roster(PELL, ALT, ME, deleting={ALT}))


def test_display_order_is_ordinal_so_case_matters():
    names = ["Émile", "abe", "Zed", "+Staff", "Abe"]
    ordered = display_order(RosterEntry(slot + 1, name, slot) for slot, name in enumerate(names))
    assert [each.name for each in ordered] == ["+Staff", "Abe", "Zed", "abe", "Émile"]


def test_greyed_entries_are_displayed_last_and_every_entry_keeps_its_slot():
    state = at_roster(roster(PELL, ALT, ORLA, ME, deleting={ME, ALT}))[SelectionState]
    shown = [(each.name, each.slot) for each in display_order(state.characters)]
    assert shown == [("Orla", 2), ("Pell", 0), ("Edric", 3), ("Lorn", 1)]


@pytest.mark.parametrize(("deleting", "selected"), [((), PELL), ({PELL}, ORLA), ({PELL, ORLA, ME}, PELL)])
def test_the_fallback_is_the_first_in_wire_order_that_is_not_greyed(deleting, selected):
    assert at_roster(roster(PELL, ORLA, ME, deleting=deleting))[SelectionState].selected.guid == selected


def test_an_empty_roster_has_no_selection():
    assert at_roster(roster())[SelectionState].selected is None


def test_the_selection_survives_a_new_roster_while_its_guid_is_there(bot):
    assert bot.feed(roster(ME, PELL))[SelectionState].selected == RosterEntry(PELL, "Pell", 1)
    assert bot.feed(roster(ORLA, ME))[SelectionState].selected.guid == ORLA


def test_the_selection_survives_a_logoff_but_not_the_connection():
    bot = at_roster().enter(ALT).log_off()
    assert bot[SelectionState].selected.guid == ALT
    assert bot.feed(login.AccountBoot()).connect().feed(roster(ME, ALT))[SelectionState].selected.guid == ME


@pytest.mark.parametrize(
    ("selection", "row"),
    [
        (None, ("disabled", "disabled", "hidden")),
        (RosterEntry(ME, "Edric", 0), ("enabled", "enabled", "hidden")),
        (RosterEntry(ME, "Edric", 0, deleting=True), ("disabled", "hidden", "enabled")),
    ],
)
def test_enter_delete_and_restore_are_available_as_the_table_says(selection, row):
    actions = available(selection)
    assert (actions.enter, actions.delete, actions.restore) == row


def test_a_delete_sends_the_wire_slot_of_the_current_roster_and_ends_when_that_is_greyed(bot):
    outcome = bot.feed(roster(PELL, ME)).ask(DeleteCharacter("edric"))
    assert bot.sent() == [login.DeleteRequest(account=ACCOUNT, slot=1)]
    bot.feed(login.DeleteAccepted(), roster(PELL, ME))
    assert outcome == []
    bot.feed(roster(PELL, ME, deleting={ME}))
    assert outcome == [Outcome(True, "deleted Edric", {"guid": ME, "name": "Edric"})]


@pytest.mark.parametrize("first", [DeleteCharacter("Pell"), CreateCharacter("Orla")])
def test_no_delete_is_sent_while_the_roster_may_be_stale(bot, first):
    assert "still" in bot.execute(first).refusal(DeleteCharacter("Edric"))


def test_no_delete_is_sent_between_a_logoff_and_the_new_roster(bot):
    bot.enter().feed(login.LoggedOff())
    assert bot.refusal(DeleteCharacter("Edric")) == "the roster has not arrived yet"


def test_only_an_active_character_is_deleted_and_only_a_greyed_one_restored(bot):
    assert bot.refusal(DeleteCharacter("Lorn")) == "Lorn is already being deleted"
    assert bot.refusal(RestoreCharacter("Pell")) == "Pell is not being deleted"
    assert bot.refusal(DeleteCharacter("Zed")).endswith("the roster has Edric, Pell, Lorn")


def test_a_name_that_is_listed_twice_means_the_entry_that_fits():
    listed = tuple(login.ListedCharacter(guid=ME + n, name="Edric", greyed_seconds=1 - n) for n in (0, 1))
    bot = at_roster(login.CharacterList(characters=listed, slots=11, account=ACCOUNT))
    bot.execute(RestoreCharacter("Edric"), DeleteCharacter("Edric"))
    assert bot.sent() == [login.RestoreRequest(guid=ME), login.DeleteRequest(account=ACCOUNT, slot=1)]


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        (DeleteCharacter("Pell"), CharacterError(error=ErrorCode.DELETE_REFUSED)),
        (DeleteCharacter("Pell"), CharacterError(error=ErrorCode.SERVER_FULL)),
        (RestoreCharacter("Lorn"), TOO_LATE),
        (RestoreCharacter("Lorn"), CreateResult(result=ResultCode.NAME_IN_USE)),
    ],
)
def test_a_refused_delete_or_restore_is_no_setback(bot, command, answer):
    before, outcome = bot[SelectionState], bot.ask(command)
    assert (bot.feed(answer)[SelectionState], outcome[0].ok) == (before, False)


@pytest.mark.parametrize(
    ("command", "limit"), [(DeleteCharacter("Pell"), 30), (RestoreCharacter("Lorn"), 10)]
)
def test_an_unanswered_delete_or_restore_times_out(bot, command, limit):
    outcome = bot.ask(command)
    bot.wait(limit - 1)
    assert outcome == []
    bot.wait(1)
    assert outcome == [Outcome(False, "the server did not answer")]


def test_a_restore_ungreys_the_entry_in_its_slot_without_a_new_roster(bot):
    outcome = bot.ask(RestoreCharacter("Lorn"))
    (seen,) = bot.feed(success(ALT)).events(RosterSeen)
    assert (seen.characters[1], outcome[0].detail) == (RosterEntry(ALT, "Lorn", 1), "restored Lorn")


def test_a_restore_does_not_block_an_entry_and_its_refusal_does_not_end_it(bot):
    bot.execute(RestoreCharacter("Lorn"), EnterWorld(ME)).feed(TOO_LATE, login.EnterWorldReady())
    assert (bot.phase, bot.snapshot.guid, setbacks(bot)) == (Phase.ENTERING, ME, (None, None))


def test_a_restore_does_not_block_a_creation_and_its_refusal_does_not_end_it(bot):
    restored, made = bot.ask(RestoreCharacter("Lorn")), bot.ask(CreateCharacter("Orla"))
    bot.feed(CreateResult(result=ResultCode.CORRUPT), success(ORLA))
    assert (restored[0].ok, made[0].ok, setbacks(bot)) == (False, True, (None, None))


@pytest.mark.parametrize(
    "overtake",
    [
        lambda bot: bot.feed(roster(ALT, ME, deleting={ALT})),
        lambda bot: bot.execute(EnterWorld(ME)),
        lambda bot: bot.feed(login.AccountBoot()).connect().feed(roster(ALT, deleting={ALT})),
        lambda bot: bot.wait(10),
    ],
    ids=["roster", "entry", "reconnection", "timeout"],
)
def test_a_stale_restore_reply_is_ignored(bot, overtake):
    outcome = bot.ask(RestoreCharacter("Lorn"))
    before = overtake(bot)[SelectionState]
    assert (bot.feed(success(ALT))[SelectionState], [each.ok for each in outcome]) == (before, [False])


@pytest.mark.parametrize(
    "command", [EnterWorld(ME), CreateCharacter("Orla"), DeleteCharacter("Pell"), RestoreCharacter("Lorn")]
)
def test_error_0x19_changes_nothing_not_even_the_revision(bot, command):
    outcome = bot.ask(command)
    before = bot.snapshot, bot.owner(Selection).revision, bot.session.revision, list(outcome)
    bot.forget().feed(CharacterError(error=0x19))
    assert (bot.snapshot, bot.owner(Selection).revision, bot.session.revision, outcome) == before
    assert bot.events() == []


def test_a_creation_reports_the_guid_and_the_name(bot):
    outcome = bot.ask(CreateCharacter("Orla"))
    bot.feed(success(ORLA))
    assert outcome == [Outcome(True, "created Orla", {"guid": ORLA, "name": "Orla"})]


def test_a_creation_reports_a_name_in_use(bot):
    outcome = bot.ask(CreateCharacter("Orla"))
    bot.feed(*[CreateResult(result=ResultCode.NAME_IN_USE)] * 2)
    assert outcome == [Outcome(False, "cannot create Orla: the name is in use")]


def test_the_late_success_of_one_creation_does_not_answer_the_next():
    bot = at_roster().execute(CreateCharacter("Orla")).wait(30)
    outcome = bot.ask(CreateCharacter("Pell"))
    bot.feed(success(ORLA), success(PELL))
    assert outcome[0].data == {"guid": PELL, "name": "Pell"}


def test_the_recorded_delete_and_restore_are_sent_as_recorded_and_succeed():
    first = {}
    for each in captures.messages(5):
        first.setdefault(type(message := decode(each.data, each.direction)), message)
        if isinstance(message, login.CharacterList) and any(c.greyed_seconds for c in message.characters):
            first.setdefault("greyed", message)
    name = first[login.CharacterList].characters[first[login.DeleteRequest].slot].name
    bot = at_roster(first[login.CharacterList])
    deleted = bot.ask(DeleteCharacter(name))
    restored = bot.feed(first["greyed"]).ask(RestoreCharacter(name))
    assert bot.feed(first[CreateResult]).sent() == [first[login.DeleteRequest], first[login.RestoreRequest]]
    assert (deleted[0].ok, restored[0].ok) == (True, True)
