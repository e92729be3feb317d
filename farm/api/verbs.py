"""The verbs that one account and a group have in common. Times are in seconds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Generic, Literal, TypeVar

from farm.model.commands.buffs import CancelRound, ListBuffs, StartRound
from farm.model.commands.chat import Channel, Say, SendTell, ServerCommand
from farm.model.commands.combat import AttackNearby
from farm.model.commands.items import ListItems, PutAway, WieldCarried
from farm.model.commands.magic import Cast, ListSkills, ListSpells
from farm.model.commands.options import OptionName, SaveOptions
from farm.model.commands.travel import Recall, RecallPlace, UseNearby
from farm.model.commands.vendors import BuyFrom, SellTo
from farm.model.commands.verb import Command
from farm.model.commands.world import Look

R = TypeVar("R")


class Verbs(ABC, Generic[R]):
    """Each verb blocks until its outcome is known. What the game refuses is a false result, not an error."""

    @abstractmethod
    def _order(self, command: str, extra_time: float | None = None, /, **arguments: object) -> R: ...

    def _do(self, command: Command) -> R:
        return self._order(command.verb.name, **vars(command))

    def say(self, text: str, channel: Channel = "local") -> R:
        """Speak. Text that would run as an `@` command is refused."""
        return self._do(Say(text, channel))

    def tell(self, name: str, text: str) -> R:
        """Send a tell to the character `name`. Text that would run as an `@` command is refused."""
        return self._do(SendTell(name, text))

    def cmd(self, text: str) -> R:
        """Run a server command, such as `@pop`. The answer is in `lines`."""
        return self._do(ServerCommand(text))

    def recall(self, place: RecallPlace) -> R:
        """Recall to a place, and wait for the arrival."""
        return self._do(Recall(place))

    def use(self, what: str, on: str | None = None) -> R:
        """Use a carried item, or the nearest door, portal, lifestone or NPC, and wait for what happens."""
        return self._do(UseNearby(what, on))

    def cast(self, spell: str, on: str | None = None) -> R:
        """Cast a spell, given by name, number or line, and wait. `result` says how it ended."""
        return self._do(Cast(spell, on))

    def attack(self, what: str) -> R:
        """Fight the nearest monster with this name, or the one with this guid, and wait until it is dead."""
        return self._do(AttackNearby(what))

    def buy(self, vendor: str, item: str, count: int) -> R:
        """Buy from a vendor nearby: all that is asked for, or nothing. `coins` is what it cost."""
        return self._do(BuyFrom(vendor, item, count))

    def sell(self, vendor: str, item: str, count: int | None = None, dry_run: bool = False) -> R:  # noqa: FBT001, FBT002
        """Sell one item, one stack or `count` of it to a vendor nearby. `coins` is what it brought."""
        return self._do(SellTo(vendor, item, count, dry_run))

    def spells(self) -> R:
        """List the known spells in `spells`, and the components in `supplies`."""
        return self._do(ListSpells())

    def skills(self) -> R:
        """List the `attributes` and `skills`."""
        return self._do(ListSkills())

    def look(self) -> R:
        """Look at the character and what is nearby. `data` is that of `farm look --json`."""
        return self._do(Look())

    def list_items(self) -> R:
        """List the possessions in `items`, with `coins`, `burden`, `capacity` and `free_slots`."""
        return self._do(ListItems())

    def refresh_items(self, *, timeout: float = 3600) -> R:
        """Enter the world with each of the account's characters in turn, to store what it has."""
        return self._order("items.refresh", timeout)

    def wield(self, item: str) -> R:
        """Wield or wear a carried item, given by name or guid, after putting away what is in its way."""
        return self._do(WieldCarried(item))

    def unwield(self, item: str) -> R:
        """Put something that is wielded or worn into a pack."""
        return self._do(PutAway(item))

    def give(self, who: str, item: str, count: int | None = None) -> R:
        """Give an item, or `count` of it, to a label or a name in view. `count` says how many went."""
        return self._order("give", who=who, item=item, count=count)

    def buffs(self) -> R:
        """List the enchantments in `active`, the buffs that are `missing`, and the `rounds` under way."""
        return self._do(ListBuffs())

    def buff(self, on: str, lines: str | None = None, dry_run: bool = False) -> R:  # noqa: FBT001, FBT002
        """Begin a round of buffs on somebody in view, and return at once. `round` has its length."""
        return self._do(StartRound(on, lines, dry_run))

    def cancel_buffs(self, on: str) -> R:
        """End the round of buffs on somebody, after the cast in hand."""
        return self._do(CancelRound(on))

    def spend(
        self, weights: Mapping[str, float] | Literal["auto"] | None = None, *, dry_run: bool = False
    ) -> R:
        """Spend all unspent XP, by weights such as `{"Focus": 3}` or else the config's, for good."""
        given = dict(weights) if isinstance(weights, Mapping) else weights
        return self._order("spend", weights=given, dry_run=dry_run)

    def check_loot(self, file: str | PathLike[str]) -> R:
        """Say which rule of a loot profile takes each carried item, in `data["items"]`."""
        return self._order("loot.check", file=str(Path(file).absolute()))

    def follow(self, who: str) -> R:
        """Follow a label or a character's name. This and the next four return once stored, and last."""
        return self._order("follow", who=who)

    def hunt(self) -> R:
        """Hunt by the config's `hunt`, or else as `hunt = true` does."""
        return self._order("hunt")

    def stay(self) -> R:
        """Stop following, hunting or running a route, and stand."""
        return self._order("stay")

    def halt(self) -> R:
        """Stop all play at once."""
        return self._order("halt")

    def auto(self) -> R:
        """Go back to the config's duties."""
        return self._order("auto")

    def run_route(self, name: str, *, wait: float | None = None) -> R:
        """Run a saved route. With `wait`, also wait up to that long for its end."""
        return self._order("route.run", wait, name=name, wait=wait)

    def up(self, *, wait: float | None = None) -> R:
        """Keep the account online. With `wait`, also wait up to that long until it is."""
        return self._order("up", wait, wait=wait)

    def down(self, *, wait: float | None = None) -> R:
        """Keep the account offline."""
        return self._order("down", wait, wait=wait)

    def release(self, *, duration: float | None = None, wait: float | None = None) -> R:
        """Log off and leave the account to a person, for `duration` or until `resume`."""
        return self._order("release", wait, duration=duration, wait=wait)

    def resume(self, *, wait: float | None = None) -> R:
        """Take a released account back, or let any other follow the config again."""
        return self._order("resume", wait, wait=wait)

    def set_options(self, options: Mapping[OptionName, bool]) -> R:
        """Set character options, such as `{"AllowGive": False}`.

        For a type checker, declare a variable of them as `dict[OptionName, bool]`.
        """
        return self._order("options.set", options=dict(options))

    def save_options(self) -> R:
        return self._do(SaveOptions())

    def list_characters(self) -> R:
        """List the roster, in `characters`."""
        return self._order("characters.list")

    def quit_fellowship(self, *, duration: float | None = None) -> R:
        """Leave the fellowship. For a configured one this is an override, which `duration` limits."""
        return self._order("fellowship.quit", duration=duration)
