"""Reads `[fellowships.*]`: picks the members of each, and checks the rules between them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from farm.config.accounts import Layers
from farm.config.duties import duties_of, keys_decided
from farm.config.model import AccountConfig, FellowshipConfig, FellowshipSettings, Member, Online
from farm.config.problems import Findings, Place, dotted, listed, quoted
from farm.config.schedule import Schedule
from farm.config.schema import FellowshipTable
from farm.config.tables import Section, read_section, settings_from
from farm.config.targets import Directory, Part, Tallies, TargetError, labels_in, remaining
from farm.config.timeline import check_clashes
from farm.config.timetables import ScheduleReader
from farm.config.values import MAX_NAME_LENGTH, composed, game_name

SEATS = 9
GUEST_KEYWORD = "xp"
"""The tell by which a guest asks for a seat."""

_PART_OF_POOL = re.compile(r"(?P<pool>.*)-[1-9][0-9]*")


def read_fellowships(
    tables: Mapping[str, object],
    accounts: Mapping[str, AccountConfig],
    directory: Directory,
    schedules: ScheduleReader,
    findings: Findings,
) -> dict[str, FellowshipConfig]:
    """Every fellowship with its targets expanded. A `fellowship:NAME` target sees those above it."""
    fellowships = {}
    ranked = []
    above: dict[str, list[str]] = {}
    directory = replace(directory, fellowships=above, tallies=Tallies())
    for heading, written in tables.items():
        section = read_section(FellowshipTable, written, findings.at("fellowships", heading))
        name = composed(heading)
        schedule = schedules.read(section.values.schedule, section.at("schedule"))
        fellowship = _fellowship(name, section, schedule, directory)
        fellowship = fellowships[name] = _sharing_its_loot(fellowship, accounts, section)
        above[name] = [member.label for member in fellowship.members]
        check_one_server(fellowship.members, accounts, section.at("members"))
        if 0 < len(fellowship.members) < (fellowship.min_members or 0):
            section.at("min_members").error(f"is more than its {len(fellowship.members)} members; lower it")
        if fellowship.split:
            _check_pool(fellowship, section)
        else:
            _check_seats(fellowship, section)
        _check_guests(fellowship, accounts, section.at("guests"))
        if "priority" not in section.refused:
            ranked.append(fellowship)
    _check_names(tables, fellowships.values(), findings.at("fellowships"))
    check_clashes(ranked, findings)
    return fellowships


def warn_of_overruled_options(
    fellowships: Iterable[FellowshipConfig], accounts: Mapping[str, AccountConfig], declared: Sequence[Layers]
) -> None:
    """Warn where a member's options say otherwise than its fellowship will set them, once for each."""
    warned = set()
    layers = {each.label: each for each in declared}
    for fellowship in fellowships:
        for option, needed in fellowship.options.items():
            for member in fellowship.members:
                if (
                    accounts[member.label].options.get(option, needed) != needed
                    and (member.label, option) not in warned
                ):
                    warned.add((member.label, option))
                    layers[member.label].options_at(option).warn(
                        f"{option.title} is kept {'on' if needed else 'off'} for the members of "
                        f"{dotted('fellowships', fellowship.name)}, whatever is set here; remove it"
                    )


def warn_of_manual_members(
    fellowships: Iterable[FellowshipConfig], accounts: Mapping[str, AccountConfig], declared: Sequence[Layers]
) -> None:
    """Warn of manual accounts in scheduled fellowships, once for each table that makes them so."""
    scheduled = {member.label for each in fellowships if each.schedule for member in each.members}
    by_key: dict[str, tuple[Place, list[str]]] = {}
    for layers in declared:
        if layers.label in scheduled and accounts[layers.label].online is Online.MANUAL:
            place = layers.deciding("online").at("online")
            by_key.setdefault(place.key(), (place, []))[1].append(layers.label)
    for place, labels in by_key.values():
        place.warn(
            f'"manual" keeps a fellowship\'s schedule from logging {listed(labels)} in, and `farm up` '
            'outlasts the window; set online = "on-demand", and undo any `farm up` with `farm resume`'
        )


def _fellowship(
    name: str, section: Section[FellowshipTable], schedule: Schedule | None, directory: Directory
) -> FellowshipConfig:
    table = section.values
    leader = pick_one(table.leader, section.at("leader"), directory) if table.leader else None
    if not (table.members or section.gives("leader") or "members" in section.refused):
        section.at("members").error('no members; list some, as in members = ["orla", "tag:hands"]')
    members = pick(table.members, section.at("members"), directory)
    return FellowshipConfig(
        name=name,
        members=one_seat_each([leader, *members] if leader else members, section.at("members")),
        leader=leader.label if leader else None,
        schedule=schedule,
        duty_keys=keys_decided(section),
        **settings_from(FellowshipSettings, lambda _: table),
    )


def _sharing_its_loot(
    fellowship: FellowshipConfig, accounts: Mapping[str, AccountConfig], section: Section[FellowshipTable]
) -> FellowshipConfig:
    """Otherwise only whoever did most damage could open a corpse."""
    hunts = (duties_of(accounts[member.label], fellowship, None).hunt for member in fellowship.members)
    if fellowship.share_loot or not any(hunt and hunt.loot for hunt in hunts):
        return fellowship
    if "share_loot" in section.values.model_fields_set:
        section.at("share_loot").warn("is kept true, because the fellowship loots; remove it")
    return replace(fellowship, share_loot=True)


def one_seat_each(members: Iterable[Member], key: Place) -> tuple[Member, ...]:
    """An account that several targets pick keeps its first place, and any character that is named."""
    seats: dict[str, Member] = {}
    for member in members:
        asked = seats.setdefault(member.label, member).character
        if asked is None:
            seats[member.label] = member
        elif member.character and member.character.lower() != asked.lower():
            key.error(
                f"{member.label} is asked for both {quoted(asked)} and {quoted(member.character)}, "
                "but an account plays one character at a time; keep one"
            )
    return tuple(seats.values())


def _check_seats(fellowship: FellowshipConfig, section: Section[FellowshipTable]) -> None:
    guests = len(fellowship.guests)
    taken = len(fellowship.members) + guests
    if taken > SEATS and "split" not in section.refused:
        section.at("members").error(
            f"{taken} members{', guests included' if guests else ''}, but a fellowship holds at most {SEATS} "
            f"with its leader; " + ("take some out" if guests else 'divide them, or set split = "by-level"'),
        )


def _check_guests(fellowship: FellowshipConfig, accounts: Mapping[str, AccountConfig], key: Place) -> None:
    played = {(accounts[each.label].character_name(each) or "").lower(): each for each in fellowship.members}
    seen: set[str] = set()
    for guest in fellowship.guests:
        if member := played.get(guest.lower()):
            key.error(f"{quoted(guest)} is the character of the member {member.label}; keep one")
        elif guest.lower() in seen:
            key.error(f"{quoted(guest)} is listed twice; keep one")
        seen.add(guest.lower())


def _check_pool(pool: FellowshipConfig, section: Section[FellowshipTable]) -> None:
    if section.values.leader:
        section.at("leader").error("a split pool picks its leaders by level; remove leader or split")
    if len(pool.guests) >= SEATS:
        section.at("guests").error(
            f"each fellowship of a split pool keeps a seat for every guest; list at most {SEATS - 1}"
        )
    # No division makes more fellowships than there are members.
    suffix = f"-{len(pool.members)}"
    if len(pool.name) <= MAX_NAME_LENGTH < len(pool.name + suffix):
        section.error(
            f"as a name: split adds up to {quoted(suffix)}, and the most is {MAX_NAME_LENGTH} characters; "
            f"shorten it to {MAX_NAME_LENGTH - len(suffix)}"
        )


def _check_names(headings: Iterable[str], fellowships: Iterable[FellowshipConfig], tables: Place) -> None:
    pools = {each.name.casefold(): each.name for each in fellowships if each.split}
    first: dict[str, str] = {}
    for name in headings:
        place, folded = tables.at(name), composed(name).casefold()
        try:
            game_name(name)
        except ValueError as error:
            place.error(f"as a name: {error}")
        if (other := first.setdefault(folded, name)) != name:
            place.error(f"differs from {tables.key(other)} only in case; rename one")
        if (part := _PART_OF_POOL.fullmatch(folded)) and (pool := pools.get(part["pool"])):
            place.error(
                f"{tables.key(pool)} is split into {pool}-1, {pool}-2 and so on, so this name is taken; "
                "rename one"
            )


def pick(targets: Iterable[str], key: Place, directory: Directory) -> list[Member]:
    """Whom the good targets pick, in order and with repeats. The bad ones are reported."""
    parts, known_before = [], key.findings.errors
    for target in targets:
        try:
            with key.within_limits():
                parts += _parts(target, directory)
        except ValueError as error:
            key.error(str(error) if ";" in str(error) else f"{error}; correct it, or take it out")
    try:
        return [Member(label, part.character) for part in remaining(parts) for label in part.labels]
    except TargetError as error:
        if key.findings.errors == known_before:
            key.error(str(error))
        return []


def pick_one(target: str, key: Place, directory: Directory) -> Member | None:
    """The one member that `target` must pick, or None once it has been reported."""
    # Two parts can pick one account.
    members = list({each.label: each for each in pick([target], key, directory)}.values())
    if len(members) > 1:
        key.error(f"must be one account, but matches {len(members)}; give a label")
    return members[0] if len(members) == 1 else None


def check_one_server(members: Iterable[Member], accounts: Mapping[str, AccountConfig], key: Place) -> None:
    """Refuse members who could never meet."""
    on_server = {server: member.label for member in members if (server := accounts[member.label].server)}
    if len(on_server) > 1:
        examples = listed([f"{label} is on {server}" for server, label in on_server.items()])
        key.error(f"members must be on one server, but {examples}; make a table for each server")


def _parts(written: str, directory: Directory) -> list[Part]:
    target, slash, character = written.partition("/")
    parts = directory.parts(target)
    if not slash:
        return parts
    if parts[-1].left_out:
        raise ValueError(f"{quoted(written)}: `!` takes out a whole account; leave the character off")
    labels = labels_in(parts)
    if len(labels) > 1 or "," in character:
        raise ValueError(
            f"{quoted(written)}: a character belongs to one account; list each as label/Character"
        )
    try:
        return [Part(labels, game_name(character.strip()))]
    except ValueError as error:
        raise ValueError(f"the character of {quoted(written)}: {error}") from None
