"""Lists an account's roster, chooses from it and changes it."""

from collections.abc import Sequence

from farm.config.model import Selector
from farm.config.values import AnyBuild, NewName
from farm.model.commands.verb import Command
from farm.model.facts import ChosenCharacter, KnownCharacter
from farm.model.names import same_name
from farm.model.phase import Phase
from farm.model.views import RosterEntry
from farm.planning.account import PlannedAccount
from farm.planning.logins.characters import NO_CHARACTER, SelectorError, resolve
from farm.requests.declaring import ACCOUNT, TARGET_OR_ALL, Words, request
from farm.requests.runner import RequestRunner, Task, Until, done, failed, predicament
from farm.runtime.login.selection import (
    NAME_REFUSED,
    Availability,
    CreateCharacter,
    DeleteCharacter,
    RestoreCharacter,
    SelectionState,
    available,
    display_order,
)
from farm.runtime.signals import Outcome

# A logoff, or a login on a bad link.
ROSTER_TIMEOUT = 90.0

_MENDED_AT_THE_ROSTER = {NO_CHARACTER, NAME_REFUSED, "entry_refused", "creation_refused"}


def _roster(runner: RequestRunner, bot: PlannedAccount) -> Sequence[RosterEntry]:
    """The live roster, or else the one last seen, whose slots mean nothing."""
    live = bot.snapshot[SelectionState].characters
    if live is not None:
        return live
    known = runner.planner.facts.all(KnownCharacter, bot.label)
    return [RosterEntry(each.guid, each.name, slot, each.deleting) for slot, each in enumerate(known)]


def _enabled(character: RosterEntry) -> list[str]:
    return [action for action, offer in vars(available(character)).items() if offer is Availability.ENABLED]


def _give_another_chance(bot: PlannedAccount) -> None:
    if bot.hold and bot.hold.cause in _MENDED_AT_THE_ROSTER:
        bot.hold = None


@request("characters.list", TARGET_OR_ALL)
def list_characters(runner: RequestRunner, bot: PlannedAccount) -> Outcome:
    """List each account's roster."""
    selection = bot.snapshot[SelectionState]
    live = selection.characters is not None
    levels = {each.guid: each.level for each in runner.planner.facts.all(KnownCharacter, bot.label)}
    characters = [
        {
            "name": character.name,
            "guid": character.guid,
            "slot": character.slot if live else None,
            "level": levels.get(character.guid),
            "deleting": character.deleting,
            "playing": character.guid == bot.guid,
            "selected": character == selection.selected,
            "actions": _enabled(character),
        }
        for character in display_order(_roster(runner, bot))
    ]
    detail = f"{len(characters)} of {selection.slots} slots" if live else "not connected; as last seen"
    return done(detail, characters=characters)


@request("characters.select", ACCOUNT)
def select(runner: RequestRunner, bot: PlannedAccount, name: Words) -> Task:
    """Choose the character that an account plays, and store the choice."""
    if (roster := _roster(runner, bot)) or bot.snapshot[SelectionState].characters is not None:
        try:
            name = resolve(Selector("name", name), roster).name
        except SelectorError as error:
            return failed(str(error))
    runner.planner.facts.remember(ChosenCharacter(bot.label, bot.source, name))
    _give_another_chance(bot)
    if failure := (yield from runner.commit()):
        return failure
    if bot.desired is None or not bot.admitted:
        return done(f"{name} plays at the next login ({predicament(bot)})")
    if not same_name(str(bot.desired.selector.value), name):
        return done(f"stored, but {bot.desired.selector.value} plays while {bot.desired.fellowship} wants it")

    def arrived() -> bool:
        return bot.playing and bot.phase is Phase.IN_WORLD

    yield Until(lambda: arrived() or not bot.admitted, ROSTER_TIMEOUT)
    return done(f"{name} is in the world") if arrived() else failed(f"stored, but {predicament(bot)}")


@request("characters.create", ACCOUNT)
def create(runner: RequestRunner, bot: PlannedAccount, name: NewName, build: AnyBuild | None = None) -> Task:
    """Make a character, with a build if one is named."""
    return _at_the_roster(runner, bot, CreateCharacter(name, build))


@request("characters.delete", ACCOUNT)
def delete(runner: RequestRunner, bot: PlannedAccount, name: Words) -> Task:
    """Delete a character. It asks for no confirmation; the client should ask."""
    if mistake := _mistake(bot, "delete", name):
        return mistake
    outcome = yield from _at_the_roster(runner, bot, DeleteCharacter(name))
    chosen = runner.planner.facts.get(ChosenCharacter, bot.label)
    if outcome.ok and chosen and same_name(chosen.name, name):
        runner.planner.facts.forget(chosen)
    return outcome


@request("characters.restore", ACCOUNT)
def restore(runner: RequestRunner, bot: PlannedAccount, name: Words) -> Task | Outcome:
    """Bring back a character that is being deleted."""
    return _mistake(bot, "restore", name) or _at_the_roster(runner, bot, RestoreCharacter(name))


def _mistake(bot: PlannedAccount, action: str, name: str) -> Outcome | None:
    """The failure that the roster shows already, so that nobody is logged off for it."""
    if roster := bot.snapshot[SelectionState].characters:
        named = [character for character in roster if same_name(character.name, name)]
        if not named:
            return failed(f"no such character; the roster is {', '.join(each.name for each in roster)}")
        if not any(action in _enabled(character) for character in named):
            return failed(f"{named[0].name} is {'already' if named[0].deleting else 'not'} being deleted")
    return None


def _at_the_roster(runner: RequestRunner, bot: PlannedAccount, command: Command) -> Task:
    """Take the account to the roster for as long as the command takes, from wherever it is."""

    def there() -> bool:
        selecting = bot.phase is Phase.SELECTING and bot.snapshot[SelectionState].characters is not None
        return selecting and bot.current

    _give_another_chance(bot)
    bot.roster_requests += 1
    runner.wants_plan = True
    try:
        yield Until(lambda: there() or bot.hold, min(ROSTER_TIMEOUT, runner.time_left))
        if not there():
            return failed(f"the account did not reach the roster ({predicament(bot)})")
        return (yield from runner.do(bot, command))
    finally:
        bot.roster_requests -= 1
        runner.wants_plan = True
