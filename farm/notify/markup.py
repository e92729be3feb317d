"""Keeps other people's text plain in a chat."""

import re

DISCORD_NO_EMBEDS = 4
"""The flag of a Discord message whose links get no preview."""

_DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]@#]")


def escape_discord(text: str) -> str:
    """Escape Discord's Markdown. That alone does not stop a mention from notifying."""
    return _DISCORD_MARKUP.sub(r"\\\g<0>", text)


def without_mentions(text: str) -> str:
    """Put an invisible space after each `@`, so that no chat finds a name there."""
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")
