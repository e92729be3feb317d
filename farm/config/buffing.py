"""Declares the key `buff`."""

from typing import Annotated

from pydantic import AfterValidator

from farm.config.durations import parse_duration, spell_duration
from farm.config.problems import quoted, suggestion
from farm.config.tables import Table
from farm.config.values import Duration, Others, Text, written_as
from farm.model.buff_lines import GROUPS, LINES, buff_lines, lines_named

# The shortest buffs last 30 minutes, so that a longer time would have a buffer cast for ever.
_RENEW_FROM, _RENEW_TO = parse_duration("30s"), parse_duration("15m")


def _known(name: str) -> str:
    if not lines_named(name):
        way_out = suggestion(name, [*LINES, *GROUPS]) or '; give a line such as "strength", or a group'
        raise ValueError(f"unknown line of buffs {quoted(name)}{way_out}")
    return name


def _some(lines: frozenset[str] | None) -> frozenset[str] | None:
    if not lines:
        raise ValueError("must not be empty; leave it out, and each character gets the lines that suit it")
    return lines


def _renew(seconds: float) -> float:
    if not _RENEW_FROM <= seconds <= _RENEW_TO:
        raise ValueError(f'must be from "{spell_duration(_RENEW_FROM)}" to "{spell_duration(_RENEW_TO)}"')
    return seconds


_LINES = written_as(list[Annotated[Text, AfterValidator(_known)]], lambda names: frozenset(buff_lines(names)))


class BuffTable(Table, frozen=True):
    """Says whom a character keeps buffed, and with what."""

    lines: Annotated[
        frozenset[str] | None,
        _LINES,
        AfterValidator(_some),
        "The lines and groups to keep up. Default: those that suit each character's trained skills.",
    ] = None
    skip: Annotated[frozenset[str], _LINES, "Lines and groups to leave out."] = frozenset()
    others: Annotated[Others, "Whom the character buffs besides itself."] = "fellowship"
    renew: Annotated[
        Duration, AfterValidator(_renew), "How much time a buff has left when it is cast again."
    ] = parse_duration("5m")

    def choose(self, suiting: frozenset[str]) -> frozenset[str]:
        """The lines for a character that these would suit."""
        return (self.lines or suiting) - self.skip
