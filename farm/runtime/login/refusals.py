"""Every way in which a server turns an account away or a connection ends: in words, and whether to retry."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from farm.transport.stream import Failure
from farm.wire.login import AccountBanned, AccountBoot, ErrorCode


class Retry(Enum):
    """Whether and when to try again. The planner's `Admission` acts on it."""

    WHEN_WANTED = auto()
    """Nothing went wrong."""
    AT_ROSTER = auto()
    """Ask again in a few seconds, on the same connection."""
    SOON = auto()
    LATER = auto()
    UNREACHABLE = auto()
    """A lost packet if other sessions on the server are well; otherwise as `WHOLE_SERVER`."""
    WHOLE_SERVER = auto()
    IF_OUR_OWN = auto()
    """Only if the session in the way can be one of the farm's own."""
    NEVER = auto()


@dataclass(frozen=True)
class Refusal:
    """Why something ended. `cause` is a fixed word, fit for a metric; `text` may quote the server."""

    cause: str
    retry: Retry
    text: str


LEFT = Refusal("left", Retry.WHEN_WANTED, "logged off")

FAILURES = {
    Failure.NO_ANSWER: Refusal("no_answer", Retry.UNREACHABLE, "no answer from the server"),
    Failure.HANDSHAKE_SILENT: Refusal("handshake", Retry.SOON, "the server fell silent during the login"),
    Failure.SILENT: Refusal("silence", Retry.WHOLE_SERVER, "the server fell silent"),
    Failure.STALLED: Refusal("stalled", Retry.SOON, "the server stopped taking our packets"),
    Failure.MESSAGES_LOST: Refusal(
        "messages_lost", Retry.SOON, "the server has lost messages, and cannot resend them"
    ),
    Failure.OVERFLOW: Refusal("overflow", Retry.SOON, "too much arrived behind a missing message"),
}


def _entry(retry: Retry, text: str) -> Refusal:
    return Refusal("entry_refused", retry, text)


_STILL_IN_WORLD = _entry(Retry.AT_ROSTER, "the character is still in the world from an earlier session")
_SERVER_DOWN = Refusal(
    "server_down", Retry.UNREACHABLE, "the server is shutting down, or broke off the login"
)

_ERRORS = {
    ErrorCode.ACCOUNT_IN_USE: Refusal("account_in_use", Retry.IF_OUR_OWN, "the account is in use"),
    ErrorCode.SAVE_FAILED: Refusal("server_error", Retry.LATER, "the server could not save the character"),
    ErrorCode.SERVER_DOWN: _SERVER_DOWN,
    ErrorCode.LOGOFF_FAILED: Refusal(
        "server_error", Retry.LATER, "the server could not log the character off"
    ),
    ErrorCode.DELETE_REFUSED: _entry(Retry.NEVER, "the server refuses to delete the character"),
    ErrorCode.SERVER_GONE: _SERVER_DOWN,
    ErrorCode.ACCOUNT_INVALID: Refusal("bad_account", Retry.NEVER, "the server rejects this account name"),
    ErrorCode.ACCOUNT_UNKNOWN: Refusal("bad_account", Retry.NEVER, "the server has no such account"),
    ErrorCode.CHARACTER_NOT_FOUND: _entry(Retry.LATER, "the server cannot find the character's data"),
    ErrorCode.STRESS_CHARACTER: _entry(Retry.NEVER, "the server takes this for a stress-test character"),
    ErrorCode.CHARACTER_IN_WORLD: _STILL_IN_WORLD,
    ErrorCode.ACCOUNT_RECORD_MISSING: _entry(Retry.LATER, "the server cannot find the account's record"),
    ErrorCode.CHARACTER_NOT_OWNED: _entry(Retry.NEVER, "the character is not available to this account"),
    ErrorCode.CHARACTER_IN_WORLD_SERVER: _STILL_IN_WORLD,
    ErrorCode.OLD_CHARACTER: _entry(Retry.NEVER, "the character is too old for this server"),
    ErrorCode.CHARACTER_CORRUPT: _entry(Retry.NEVER, "the character's data is damaged"),
    ErrorCode.START_SERVER_DOWN: _entry(Retry.LATER, "the character's part of the world is down"),
    ErrorCode.CANNOT_PLACE_CHARACTER: _entry(Retry.NEVER, "the server cannot place the character"),
    ErrorCode.SERVER_FULL: Refusal(
        "server_full", Retry.WHOLE_SERVER, "server full or closed, or too many sessions from this address"
    ),
    ErrorCode.CHARACTER_LOCKED: _entry(Retry.AT_ROSTER, "the character is being saved"),
    ErrorCode.SUBSCRIPTION_EXPIRED: Refusal(
        "bad_account", Retry.NEVER, "the account's subscription has expired"
    ),
}

FATAL_ERRORS = frozenset(
    {
        ErrorCode.ACCOUNT_IN_USE,
        ErrorCode.SAVE_FAILED,
        ErrorCode.SERVER_DOWN,
        ErrorCode.LOGOFF_FAILED,
        ErrorCode.SERVER_GONE,
        ErrorCode.ACCOUNT_INVALID,
        ErrorCode.ACCOUNT_UNKNOWN,
        ErrorCode.SUBSCRIPTION_EXPIRED,
    }
)
"""These end a session in any phase. Before the roster has come, every error does."""

# A boot has no code, so it is known by a part of its text.
_BOOTS = {
    "password entered": Refusal("wrong_password", Retry.NEVER, "wrong password"),
    "not the correct version": Refusal(
        "wrong_version", Retry.NEVER, "the server wants another client version"
    ),
    "DAT files": Refusal("wrong_version", Retry.NEVER, "the server wants other data files"),
    "world is now closed": Refusal("server_full", Retry.WHOLE_SERVER, "the world has been closed"),
    "forced to log off by system": Refusal("server_error", Retry.SOON, "the server ended a stuck logoff"),
}
_OPERATORS_OWN_WORDS = " - "


def for_error(code: int) -> Refusal:
    """What a CharacterError means."""
    unknown = Refusal("server_error", Retry.LATER, f"the server sent the unknown error 0x{code:02X}")
    return next((refusal for known, refusal in _ERRORS.items() if known == code), unknown)


def for_boot(boot: AccountBoot) -> Refusal:
    """What a boot means. One that is not known is an operator's, and is respected."""
    reason = boot.reason or ""
    if not reason.startswith(_OPERATORS_OWN_WORDS):
        for phrase, refusal in _BOOTS.items():
            if phrase in reason:
                return replace(refusal, text=f'{refusal.text} (the server says: "{reason.strip()}")')
    return Refusal("booted", Retry.NEVER, _quoting("booted from the server", reason))


def for_ban(ban: AccountBanned) -> Refusal:
    """What a ban means."""
    minutes = -(-ban.seconds // 60)
    return Refusal("banned", Retry.NEVER, _quoting(f"banned for another {minutes} min", ban.reason or ""))


def _quoting(text: str, reason: str) -> str:
    reason = reason.removeprefix(_OPERATORS_OWN_WORDS).strip()
    return f"{text}: {reason}" if reason else text
