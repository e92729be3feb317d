import pytest

from farm.model.phase import Phase
from farm.runtime.login.lifecycle import Leftover, PhaseChanged
from farm.runtime.login.refusals import FAILURES, Retry
from farm.runtime.login.selection import SelectionState
from farm.transport.fragments import Fragment
from farm.transport.packet import Packet
from farm.transport.stream import Failure
from farm.wire.login import AccountBanned, AccountBoot, CharacterError, ErrorCode
from farm.wire.message import encode
from tests.sessions import Driver, in_phase, in_world

FULL = "server full or closed, or too many sessions from this address"
DOWN = "the server is shutting down, or broke off the login"
STILL_THERE = "the character is still in the world from an earlier session"

FATAL = [
    (0x01, Retry.IF_OUR_OWN, "the account is in use"),
    (0x03, Retry.LATER, "the server could not save the character"),
    (0x04, Retry.UNREACHABLE, DOWN),
    (0x05, Retry.LATER, "the server could not log the character off"),
    (0x08, Retry.UNREACHABLE, DOWN),
    (0x09, Retry.NEVER, "the server rejects this account name"),
    (0x0A, Retry.NEVER, "the server has no such account"),
    (0x18, Retry.NEVER, "the account's subscription has expired"),
]
AT_ENTRY = [
    (0x06, Retry.NEVER, "the server refuses to delete the character"),
    (0x0B, Retry.LATER, "the server cannot find the character's data"),
    (0x0C, Retry.NEVER, "the server takes this for a stress-test character"),
    (0x0D, Retry.AT_ROSTER, STILL_THERE),
    (0x0E, Retry.LATER, "the server cannot find the account's record"),
    (0x0F, Retry.NEVER, "the character is not available to this account"),
    (0x10, Retry.AT_ROSTER, STILL_THERE),
    (0x11, Retry.NEVER, "the character is too old for this server"),
    (0x12, Retry.NEVER, "the character's data is damaged"),
    (0x13, Retry.LATER, "the character's part of the world is down"),
    (0x14, Retry.NEVER, "the server cannot place the character"),
    (0x15, Retry.WHOLE_SERVER, FULL),
    (0x17, Retry.AT_ROSTER, "the character is being saved"),
    (0x63, Retry.LATER, "the server sent the unknown error 0x63"),
]


def verdict(bot):
    assert (bot.phase, bot.ending.leftover, bot.hung_up) == (Phase.OFFLINE, Leftover.TERMINATING, False)
    assert bot.events(PhaseChanged)[-1].reason == bot.ending.refusal.text
    return bot.ending.refusal.retry, bot.ending.refusal.text


def test_every_error_code_and_every_failure_has_words():
    assert {code for code, _, _ in FATAL + AT_ENTRY} >= set(ErrorCode) - {ErrorCode.NOT_AN_ERROR}
    assert set(FAILURES) == set(Failure)


@pytest.mark.parametrize("phase", [Phase.CONNECTING, Phase.ENTERING, Phase.IN_WORLD])
@pytest.mark.parametrize(("code", "retry", "text"), FATAL)
def test_some_errors_end_the_session_in_any_phase(phase, code, retry, text):
    bot = in_phase(phase).feed(CharacterError(error=code))
    assert verdict(bot) == (retry, text)
    assert bot[SelectionState] == SelectionState()


@pytest.mark.parametrize(("code", "retry", "text"), AT_ENTRY)
def test_the_other_errors_send_an_entry_back_to_the_roster(code, retry, text):
    bot = in_phase(Phase.ENTERING).feed(CharacterError(error=code))
    refusal = bot[SelectionState].entry_setback.refusal
    assert (refusal.retry, refusal.text) == (retry, text)
    assert bot.events(PhaseChanged) == [PhaseChanged(Phase.SELECTING, text)]


def test_a_full_server_ends_a_login():
    assert verdict(in_phase(Phase.CONNECTING).feed(CharacterError(error=0x15))) == (Retry.WHOLE_SERVER, FULL)


@pytest.mark.parametrize("phase", [Phase.CONNECTING, Phase.ENTERING])
def test_the_count_of_codes_is_not_an_error(phase):
    assert in_phase(phase).feed(CharacterError(error=0x19)).events() == []


@pytest.mark.parametrize(
    ("reason", "retry", "text"),
    [
        (" because the password entered was not correct", Retry.NEVER, "wrong password"),
        (" as it is not the correct version", Retry.NEVER, "the server wants another client version"),
        (" because your DAT files are old", Retry.NEVER, "the server wants other data files"),
        (" because the world is now closed", Retry.WHOLE_SERVER, "the world has been closed"),
        (" as it was forced to log off by system", Retry.SOON, "the server ended a stuck logoff"),
    ],
)
def test_a_boot_is_known_by_its_text_and_keeps_the_servers_words(reason, retry, text):
    quoted = f'{text} (the server says: "{reason.strip()}")'
    assert verdict(in_world().feed(AccountBoot(reason=reason))) == (retry, quoted)


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        (" forced to log off by an admin", "booted from the server: forced to log off by an admin"),
        (" - the world is now closed", "booted from the server: the world is now closed"),
        ("", "booted from the server"),
        (None, "booted from the server"),
    ],
)
def test_an_operators_boot_is_respected_whatever_it_says(reason, text):
    assert verdict(in_world().feed(AccountBoot(reason=reason))) == (Retry.NEVER, text)


def test_the_version_boot_is_reported_although_it_comes_without_keys():
    boot = Fragment(0, 0, 1, 9, encode(AccountBoot(reason=" as it is not the correct version")))
    bot = Driver().dial().receive(Packet(fragments=(boot,)).encode(key=7))
    assert verdict(bot) == (
        Retry.NEVER,
        'the server wants another client version (the server says: "as it is not the correct version")',
    )


@pytest.mark.parametrize(
    ("reason", "text"),
    [(" - Turnips", "banned for another 2 min: Turnips"), (None, "banned for another 2 min")],
)
def test_a_ban_gives_its_minutes_rounded_up(reason, text):
    assert verdict(in_phase(Phase.CONNECTING).feed(AccountBanned(seconds=61, reason=reason))) == (
        Retry.NEVER,
        text,
    )
