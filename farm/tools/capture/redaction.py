"""Keeping passwords out of decoded messages.

A command's name is looked for anywhere in any message. ACE accepts it behind spaces, `@`, `/` and `sudo`;
a mistyped one is spoken aloud or comes back in "Unknown command"; and a message may be malformed.
"""

from typing import Any

from farm.model.passwords import PASSWORD_COMMAND, without_password


def may_hold_password(message: bytes) -> bool:
    """Whether the message names a command that takes a password."""
    # Without its zero bytes, UTF-16 reads as plain text too.
    return PASSWORD_COMMAND.search(message.replace(b"\0", b"").decode("latin-1")) is not None


def redact(value: Any) -> Any:  # noqa: ANN401
    """The same JSON value, with nothing left but text up to such a command's name.

    The other values go too: some give the text's length, and a wrong length spills the text into them.
    """
    if isinstance(value, dict):
        return {redact(key) or key: redact(item) for key, item in value.items()}
    if isinstance(value, str) and PASSWORD_COMMAND.search(value):
        return without_password(value)
    return None
