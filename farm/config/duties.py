"""Works out an account's duties from the tables that give them, and checks who follows whom.

From the weakest to the strongest: `[defaults]`, its fellowship, its range, and its own table.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from farm.config.accounts import Layers
from farm.config.hunting import HuntTable
from farm.config.model import AccountConfig, Config, Duties, FellowshipConfig, Member
from farm.config.problems import MOST_SUGGESTIONS, Findings, Place, dotted, listed, quoted, suggestion
from farm.config.tables import Section
from farm.model.names import name_key, same_name

KEYS = tuple(key.name for key in fields(Duties))
WAYS = ("follow", "route")
"""The duties that say where the character goes, of which it can have one."""
NO_DUTIES = Duties()

_IN_NO_NAME = re.compile(r"[0-9_:*?,{}]")


def keys_decided(table: Section[Any]) -> frozenset[str]:
    """The duties' keys that a table decides. One that gives a way to go also turns the other ways off."""
    given = frozenset(table.values.model_fields_set).intersection(KEYS)
    ways = [key for key in WAYS if getattr(table.values, key)]
    if len(ways) > 1:
        table.error(f"gives {' and '.join(ways)}, but a character can go only one way; keep one")
    return given.union(WAYS) if ways else given


def with_duties(
    accounts: Mapping[str, AccountConfig], declared: Sequence[Layers]
) -> dict[str, AccountConfig]:
    """Give each account the duties of its own tables. Whom `[defaults]` or a range follows is left out."""
    return {layers.label: _with_duties(accounts[layers.label], layers) for layers in declared}


def _with_duties(account: AccountConfig, layers: Layers) -> AccountConfig:
    if all(layer.values.model_fields_set.isdisjoint(KEYS) for layer in layers.tables):
        return account
    values, own = dict(vars(NO_DUTIES)), set[str]()
    for layer in layers.tables:
        keys = keys_decided(layer)
        if is_meant(layer.values.follow, account, account.own_character):
            keys = keys.difference(WAYS)
            if layer.parts[-1] == account.label and len(layer.parts) > 1:
                layer.at("follow").error(f"{account.label} cannot follow itself; name somebody else")
        values |= {key: getattr(layer.values, key) for key in keys}
        own |= keys if layer is not layers.tables[0] else set()
    return replace(account, duty_keys=frozenset(own), **values)


def is_meant(who: str | None, account: AccountConfig, character: str | None) -> bool:
    """Whether `who` is the account's label, or the name of the `character` that it plays."""
    return who is not None and (who == account.label or same_name(who, character or ""))


def duties_of(account: AccountConfig, fellowship: FellowshipConfig | None, character: str | None) -> Duties:
    """The account's duties while it plays `character` in that fellowship, which may be following it."""
    values = {key: getattr(account, key) for key in KEYS}
    if fellowship:
        keys = fellowship.duty_keys - account.duty_keys
        if is_meant(fellowship.follow, account, character):
            keys = keys.difference(WAYS)
        values |= {key: getattr(fellowship, key) for key in keys}
    if is_meant(values["follow"], account, character):
        values["follow"] = None
    return Duties(**values)


def circles(leaders: Mapping[str, str]) -> Iterator[list[str]]:
    """Yield each ring of labels in which everybody follows the next."""
    settled: set[str] = set()
    for label in leaders:
        line: list[str] = []
        at = label
        while at in leaders and at not in settled:
            settled.add(at)
            line.append(at)
            at = leaders[at]
        if at in line:
            yield line[line.index(at) :]


def worded_circle(ring: Sequence[str]) -> str:
    """Say that these labels follow each other."""
    return f"{listed(list(ring))} follow each other in a circle"


def fault_in_leader(who: str, server: str, accounts: Mapping[str, AccountConfig]) -> str | None:
    """Why nobody on `server` can follow `who`, if that is plain from the config."""
    if leader := accounts.get(who):
        elsewhere = server and leader.server and leader.server != server
        return f"{who} is on {leader.server}, not on {server}; name somebody there" if elsewhere else None
    if _IN_NO_NAME.search(who):
        return f"{quoted(who)} is no account's label, and cannot be a character's name"
    return None


def check_leaders(
    accounts: Mapping[str, AccountConfig],
    fellowships: Collection[FellowshipConfig],
    declared: Sequence[Layers],
    findings: Findings,
) -> None:
    """Refuse a leader who cannot be followed, and accounts that follow each other."""
    places: dict[str, Place] = {each.label: each.deciding("follow").at("follow") for each in declared}
    given = [(each.follow, each.server, places[label]) for label, each in accounts.items() if each.follow]
    given += [
        (each.follow, accounts[each.members[0].label].server, findings.at("fellowships", each.name, "follow"))
        for each in fellowships
        if each.follow and each.members
    ]
    faults = {
        place.key(): (place, who, fault)
        for who, server, place in given
        if (fault := fault_in_leader(who, server, accounts))
    }
    for number, (place, who, fault) in enumerate(faults.values()):
        hint = suggestion(who, accounts) if number < MOST_SUGGESTIONS and who not in accounts else ""
        place.error(fault + hint)
    rings = {
        frozenset(ring): (ring, seats)
        for seats in (_seatings(accounts, fellowships) if given else ())
        for ring in circles(_leaders(seats, accounts))
    }
    for ring, seats in rings.values():
        _, fellowship = seats[ring[0]]
        place = places[ring[0]]
        if fellowship and fellowship.follow and "follow" not in accounts[ring[0]].duty_keys:
            place = findings.at("fellowships", fellowship.name, "follow")
        place.error(f"{worded_circle(ring)}; give one of them a route, another leader or follow = false")


def hunts_of(config: Config, findings: Findings) -> Iterator[tuple[HuntTable, str, Place]]:
    """Yield each different `hunt` on each server, with the first place that has it."""
    hunts: dict[tuple[HuntTable, str], Place] = {}
    for name, each in config.fellowships.items():
        if each.hunt and each.members:
            server = config.accounts[each.members[0].label].server
            hunts.setdefault((each.hunt, server), findings.at("fellowships", name, "hunt"))
    for label, account in config.accounts.items():
        if account.hunt:
            hunts.setdefault((account.hunt, account.server), findings.at("accounts", label, "hunt"))
    yield from ((hunt, server, place) for (hunt, server), place in hunts.items())


def check_hunts(config: Config, findings: Findings) -> None:
    """Warn of a hunt that its server forbids, and refuse a mule that cannot be met."""
    for number, (hunt, server, place) in enumerate(hunts_of(config, findings)):
        if server in config.servers and not config.servers[server].allow_combat:
            key = dotted("servers", server, "allow_combat")
            place.warn(
                f"nothing fights while {key} is false; set it to true if the server's rules let a bot fight"
            )
        if hunt.mule and (fault := fault_in_leader(hunt.mule, server, config.accounts)):
            guesses = number < MOST_SUGGESTIONS and hunt.mule not in config.accounts
            place.at("mule").error(fault + (suggestion(hunt.mule, config.accounts) if guesses else ""))
        elif hunt.mule and not hunt.loot:
            place.at("mule").warn('has no effect without `loot`; give a profile or "all"')


_Seats = dict[str, tuple[Member, FellowshipConfig | None]]


def _seatings(accounts: Iterable[str], fellowships: Iterable[FellowshipConfig]) -> Iterator[_Seats]:
    """Yield who sits where: each scheduled fellowship alone, and then the whole farm without those."""
    always: _Seats = {label: (Member(label), None) for label in accounts}
    for fellowship in sorted(fellowships, key=lambda each: each.priority):
        seats: _Seats = {member.label: (member, fellowship) for member in fellowship.members}
        if fellowship.schedule:
            yield seats
        else:
            always |= seats
    yield always


def _leaders(seats: _Seats, accounts: Mapping[str, AccountConfig]) -> dict[str, str]:
    """For each label that follows somebody, that one's label if it has one."""
    names = {label: seat.character or accounts[label].own_character for label, (seat, _) in seats.items()}
    bearers = {(accounts[label].server, name_key(name)): label for label, name in names.items() if name}
    return {
        label: who if who in accounts else bearers.get((accounts[label].server, name_key(who)), "")
        for label, (_, fellowship) in seats.items()
        if (who := duties_of(accounts[label], fellowship, names[label]).follow)
    }
