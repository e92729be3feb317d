"""The accounts' counters that are also served for the whole farm."""

from collections import Counter
from collections.abc import Iterable, Mapping

from farm.runtime.counters import SessionCounters

# `rate()` cannot see the first rise of a series, so each of these is served from 0.
DISCONNECT_REASONS = (
    "account_in_use",
    "bad_account",
    "banned",
    "booted",
    "creation_refused",
    "entry_refused",
    "handshake",
    "internal_error",
    "left",
    "messages_lost",
    "name_refused",
    "no_address",
    "no_answer",
    "no_character",
    "no_socket",
    "overflow",
    "server_down",
    "server_error",
    "server_full",
    "silence",
    "stalled",
    "stuck",
    "wrong_password",
    "wrong_version",
)

Totals = Counter[tuple[str, str]]
"""By the counter's name and its label's value, which is empty if it has no label."""


def packets(counters: SessionCounters) -> Mapping[str, int]:
    """The packets by direction."""
    return {"in": counters.link.packets_in, "out": counters.link.packets_out}


def resends(counters: SessionCounters) -> Mapping[str, int]:
    """The resends by cause."""
    return {"nak": counters.link.nak_resends, "timeout": counters.link.timeout_resends}


def disconnects(counters: SessionCounters) -> Mapping[str, int]:
    """The disconnects by reason. It is a copy, since the account may add a reason at any time."""
    return dict(counters.disconnects)


def totals_of(accounts: Iterable[SessionCounters]) -> Totals:
    """The sums over these accounts."""
    totals: Totals = Counter()
    for counters in accounts:
        totals["deaths", ""] += counters.deaths
        totals["xp_earned", ""] += counters.xp_earned
        for name, read in (("packets", packets), ("resends", resends), ("disconnects", disconnects)):
            for label, count in read(counters).items():
                totals[name, label] += count
    return totals
