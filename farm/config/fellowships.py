"""`[fellowships.*]`: who sits in each, and the rules between them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from farm.config.layers import Layers
from farm.config.model import AccountConfig, FellowshipConfig, Member
from farm.config.problems import Findings, dotted, listed, quoted
from farm.config.schema import FellowshipTable
from farm.config.sections import Section, read_section
from farm.config.targets import Directory
from farm.config.values import composed, game_name

SEATS = 9


def read_fellowships(
    tables: Mapping[str, object], accounts: Mapping[str, AccountConfig], findings: Findings
) -> dict[str, FellowshipConfig]:
    """Every fellowship with its targets expanded. A `fellowship:NAME` target sees those above it."""
    fellowships = {}
    above: dict[str, list[str]] = {}
    directory = Directory({label: account.tags for label, account in accounts.items()}, above)
    for heading, written in tables.items():
        section = read_section(FellowshipTable, written, ("fellowships", heading), findings)
        name = composed(heading)
        fellowships[name] = _fellowship(name, section, directory, findings)
        above[name] = [member.label for member in fellowships[name].members]
        _check_seats([accounts[label] for label in above[name]], section, findings)
    _check_names(tables, findings)
    _check_no_account_is_shared(above, findings)
    return fellowships


def warn_of_overruled_options(
    fellowships: Iterable[FellowshipConfig],
    accounts: Mapping[str, AccountConfig],
    declared: Sequence[Layers],
    findings: Findings,
) -> None:
    """Warn where a member's options say otherwise than its fellowship will set them."""
    layers = {each.label: each for each in declared}
    for fellowship in fellowships:
        for option, needed in fellowship.options.items():
            for member in fellowship.members:
                if accounts[member.label].options.get(option, needed) != needed:
                    findings.warn(
                        layers[member.label].options_key(option),
                        f"{option.title} is kept {'on' if needed else 'off'} for the members of "
                        f"{dotted('fellowships', fellowship.name)}, whatever is set here",
                    )


def _fellowship(
    name: str, section: Section[FellowshipTable], directory: Directory, findings: Findings
) -> FellowshipConfig:
    table = section.values
    leaders = _pick([table.leader] if table.leader else [], section.key("leader"), directory, findings)
    if len(leaders) > 1:
        findings.error(
            section.key("leader"), f"must be one account, but matches {len(leaders)}; give a label"
        )
        leaders = []
    if not (table.members or section.gives("leader") or "members" in section.refused):
        findings.error(section.key("members"), 'no members; list some, as in members = ["orla", "tag:hands"]')
    members = _pick(table.members, section.key("members"), directory, findings)
    return FellowshipConfig(
        name=name,
        members=_one_seat_each([*leaders, *members], section.key("members"), findings),
        leader=leaders[0].label if leaders else None,
        share_xp=table.share_xp,
        share_loot=table.share_loot,
        open=table.open,
    )


def _pick(targets: Iterable[str], key: str, directory: Directory, findings: Findings) -> list[Member]:
    members = []
    for target in targets:
        try:
            members += _members(target, directory)
        except ValueError as error:
            findings.error(key, str(error))
    return members


def _members(written: str, directory: Directory) -> list[Member]:
    target, slash, character = written.partition("/")
    labels = directory.resolve(target)
    if not slash:
        return [Member(label) for label in labels]
    if len(labels) > 1 or "," in character:
        raise ValueError(
            f"{quoted(written)}: a character belongs to one account; list each as label/Character"
        )
    try:
        return [Member(labels[0], game_name(character.strip()))]
    except ValueError as error:
        raise ValueError(f"the character of {quoted(written)}: {error}") from None


def _one_seat_each(members: Iterable[Member], key: str, findings: Findings) -> tuple[Member, ...]:
    """An account that several targets pick keeps its first place, and any character that is named."""
    seats: dict[str, Member] = {}
    for member in members:
        asked = seats.setdefault(member.label, member).character
        if asked is None:
            seats[member.label] = member
        elif member.character and member.character.lower() != asked.lower():
            findings.error(
                key,
                f"{member.label} is asked for both {quoted(asked)} and {quoted(member.character)}, "
                "but an account plays one character at a time",
            )
    return tuple(seats.values())


def _check_seats(
    members: Sequence[AccountConfig], section: Section[FellowshipTable], findings: Findings
) -> None:
    if len(members) > SEATS:
        findings.error(
            section.key("members"),
            f"{len(members)} members, but a fellowship holds at most {SEATS} with its leader; divide them",
        )
    on_server = {account.server: account.label for account in members if account.server}
    if len(on_server) > 1:
        examples = listed([f"{label} is on {server}" for server, label in on_server.items()])
        findings.error(section.key("members"), f"members must be on one server, but {examples}")


def _check_names(names: Iterable[str], findings: Findings) -> None:
    first: dict[str, str] = {}
    for name in names:
        key = dotted("fellowships", name)
        try:
            game_name(name)
        except ValueError as error:
            findings.error(key, f"as a name: {error}")
        if name != name.strip(" "):
            findings.error(key, "as a name: has a space before or after it")
        if (other := first.setdefault(composed(name).casefold(), name)) != name:
            findings.error(key, f"differs from {dotted('fellowships', other)} only in case; rename one")


def _check_no_account_is_shared(members: Mapping[str, Sequence[str]], findings: Findings) -> None:
    home: dict[str, str] = {}
    shared = defaultdict(list)
    for name, labels in members.items():
        for label in labels:
            if home.setdefault(label, name) != name:
                shared[name, home[label]].append(label)
    for (name, other), labels in shared.items():
        findings.error(
            dotted("fellowships", name, "members"),
            f"{dotted('fellowships', other)} already has {listed(labels)}; "
            "an account can be in only one fellowship",
        )
