"""Picking the members of a fellowship or an allegiance: targets, and `label/Character`."""

from collections.abc import Iterable, Mapping

from farm.config.model import AccountConfig, Member
from farm.config.problems import Findings, listed, quoted
from farm.config.targets import Directory
from farm.config.values import game_name


def pick(targets: Iterable[str], key: str, directory: Directory, findings: Findings) -> list[Member]:
    """Whom the good targets pick, in order and with repeats. The bad ones are reported."""
    members = []
    for target in targets:
        try:
            members += _members(target, directory)
        except ValueError as error:
            findings.error(key, str(error) if ";" in str(error) else f"{error}; correct it, or take it out")
    return members


def pick_one(target: str, key: str, directory: Directory, findings: Findings) -> Member | None:
    """The one member that `target` must pick, or None once it has been reported."""
    members = pick([target], key, directory, findings)
    if len(members) > 1:
        findings.error(key, f"must be one account, but matches {len(members)}; give a label")
    return members[0] if len(members) == 1 else None


def check_one_server(
    members: Iterable[Member], accounts: Mapping[str, AccountConfig], key: str, findings: Findings
) -> None:
    """Refuse members who could never meet."""
    on_server = {server: member.label for member in members if (server := accounts[member.label].server)}
    if len(on_server) > 1:
        examples = listed([f"{label} is on {server}" for server, label in on_server.items()])
        findings.error(key, f"members must be on one server, but {examples}; make a table for each server")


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
