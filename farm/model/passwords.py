"""The server commands that take a password."""

import re

HIDDEN = "[hidden]"

PASSWORD_COMMAND = re.compile(r"passwd|accountpassword|accountcreate|[@/]\s*password", re.IGNORECASE)
"""Search for it anywhere: ACE accepts the name behind spaces, `@`, `/` and `sudo`."""


def password_arguments(text: str) -> str:
    """Whatever follows the name of such a command."""
    command = PASSWORD_COMMAND.search(text)
    return text[command.end() :] if command else ""


def without_password(text: str) -> str:
    """The text up to the name of such a command."""
    command = PASSWORD_COMMAND.search(text)
    return f"{text[: command.end()]} {HIDDEN}" if command else text
