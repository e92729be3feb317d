import pytest

from farm.model.phase import Phase
from farm.model.views import RosterEntry
from farm.runtime.login.refusals import Retry
from farm.runtime.login.selection import NAME_REFUSED, CreateCharacter, EnterWorld, RosterSeen, SelectionState
from farm.wire import login
from farm.wire.creation import CreateRequest, CreateResult, ResultCode
from tests.sessions import ACCOUNT, ALT, ME, ORLA, at_roster, in_phase, in_world, roster

IN_USE = CreateResult(result=ResultCode.NAME_IN_USE)
MADE = CreateResult(result=ResultCode.OK, character=login.ListedCharacter(guid=ORLA, name="Orla"))


@pytest.fixture
def creating():
    return at_roster().execute(CreateCharacter("Orla"))


def test_the_roster_keeps_wire_order_slots_and_pending_deletions():
    bot = in_phase(Phase.CONNECTING).feed(roster(ALT, ME, deleting={ALT}))
    listed = (RosterEntry(ALT, "Lorn", 0, deleting=True), RosterEntry(ME, "Edric", 1))
    assert (bot[SelectionState].characters, bot.events(RosterSeen)) == (listed, [RosterSeen(listed)])


def test_entering_waits_for_the_server_and_names_the_account_as_the_roster_does():
    bot = at_roster()
    assert bot.execute(EnterWorld(ALT)).sent() == [login.EnterWorldRequest()]
    ready = login.EnterWorldReady()
    assert bot.feed(ready, ready).sent() == [login.EnterWorld(guid=ALT, account=ACCOUNT)]
    assert (bot.snapshot.guid, bot.snapshot.name) == (ALT, "Lorn")


def test_a_server_ready_that_nobody_asked_for_is_ignored():
    assert at_roster().feed(login.EnterWorldReady()).sent() == []


def test_only_a_listed_character_that_is_not_being_deleted_may_enter():
    bot = at_roster(roster(ME, deleting={ME}))
    assert bot.refusal(EnterWorld(ME)) == "Edric is being deleted"
    assert bot.refusal(EnterWorld(ORLA)) == bot.refusal(EnterWorld(0)) == "no such character on the roster"


def test_after_an_error_the_entry_starts_again_from_its_first_step():
    bot = in_phase(Phase.ENTERING).feed(login.CharacterError(error=0x0D), login.EnterWorldReady())
    assert (bot.sent(), bot.snapshot.guid) == ([], 0)
    assert bot.choose().sent() == [login.EnterWorldRequest(), login.EnterWorld(guid=ME, account=ACCOUNT)]
    assert bot[SelectionState].entry_setback is None


@pytest.mark.parametrize("phase", [Phase.PORTAL, Phase.IN_WORLD])
def test_an_error_after_the_character_is_in_is_not_a_refused_entry(phase):
    bot = in_phase(phase).feed(login.CharacterError(error=0x0F))
    assert (bot.phase, bot.events(), bot[SelectionState].entry_setback) == (phase, [], None)


def test_nothing_is_chosen_between_a_logoff_and_the_new_roster():
    bot = in_world().feed(login.LoggedOff())
    assert bot.refusal(CreateCharacter("Orla")) == "the roster has not arrived yet"
    assert bot.refusal(EnterWorld(ME)) == "no such character on the roster"


def test_a_creation_sends_the_safe_build_with_its_checksum(creating):
    assert creating.sent() == [CreateRequest(account=ACCOUNT, name="Orla", checksum=331)]


def test_a_new_character_is_appended_and_can_enter_without_a_new_roster(creating):
    state = creating.feed(MADE)[SelectionState]
    assert (state.characters[-1], state.creating) == (RosterEntry(ORLA, "Orla", 2), None)
    assert creating.events() == [RosterSeen(state.characters)]
    assert creating.enter(ORLA).phase is Phase.IN_WORLD


def test_the_slot_limit_is_kept_although_the_server_does_not_check_it():
    assert (
        at_roster(roster(ME, ALT, slots=2)).refusal(CreateCharacter("Orla"))
        == "all 2 character slots are taken"
    )


def test_the_second_name_in_use_cannot_answer_the_next_creation(creating):
    assert creating.feed(IN_USE).refusal(CreateCharacter("Pell")) == "Orla is still being created"
    refusal = creating.feed(IN_USE)[SelectionState].creation_setback.refusal
    assert (refusal.cause, refusal.text) == (NAME_REFUSED, "cannot create Orla: the name is in use")
    state = creating.execute(CreateCharacter("Pell"))[SelectionState]
    assert (state.creating.name, state.creation_setback) == ("Pell", None)


def test_a_single_name_in_use_counts_after_5_seconds(creating):
    assert creating.feed(IN_USE).wait(4)[SelectionState].creation_setback is None
    assert creating.wait(1)[SelectionState].creation_setback.refusal.cause == NAME_REFUSED


def test_a_name_that_came_free_between_the_two_looks_is_made(creating):
    state = creating.feed(IN_USE, MADE).wait(60)[SelectionState]
    assert (state.find(ORLA).name, state.creation_setback) == ("Orla", None)


@pytest.mark.parametrize(
    ("answer", "retry", "text"),
    [
        (CreateResult(result=2), Retry.NEVER, "the server refuses it"),
        (CreateResult(result=4), Retry.NEVER, "the server does not allow the name"),
        (CreateResult(result=5), Retry.NEVER, "the server rejects the character's build"),
        (CreateResult(result=6), Retry.LATER, "the server's database is down"),
        (login.CharacterError(error=0x15), Retry.WHOLE_SERVER, "server full or closed"),
    ],
)
def test_a_refused_creation_says_why(creating, answer, retry, text):
    state = creating.feed(answer)[SelectionState]
    assert (creating.phase, state.creating, state.creation_setback.refusal.retry) == (
        Phase.SELECTING,
        None,
        retry,
    )
    assert state.creation_setback.refusal.text.startswith(f"cannot create Orla: {text}")


def test_an_unanswered_creation_is_given_up_after_30_seconds_and_a_late_success_still_counts(creating):
    assert creating.wait(29)[SelectionState].creating
    assert creating.wait(1)[SelectionState].creation_setback.refusal.retry is Retry.LATER
    state = creating.feed(MADE)[SelectionState]
    assert (state.find(ORLA).name, state.creation_setback) == ("Orla", None)
