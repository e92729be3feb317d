"""What one pass of the planner decides."""

from dataclasses import dataclass, field
from math import inf

from farm.model.commands.verb import Command
from farm.planning.account import PlannedAccount

# Success is what the server later reports, so a command that achieves nothing would be derived for ever.
REPEAT_AFTER = 3.0


@dataclass(frozen=True)
class Order:
    """A command for one account, from the planner or a user, good for one generation."""

    label: str
    generation: int
    command: Command
    ticket: int | None = None
    serial: int | None = None
    """The planner numbers its own, and waits for each to be reported before it sends more."""
    deadline: float = inf
    """The Unix time after which it is not begun."""

    @property
    def urgent(self) -> bool:
        """Whether it is the planner's. Those overtake the users' in an inbox, and are never refused."""
        return self.serial is not None


@dataclass
class Agenda:
    """Orders to send, and when to plan again if nothing else changes."""

    now: float
    unix_offset: float
    """What to add to a time on the farm's steady clock to get Unix time."""
    orders: list[Order] = field(default_factory=list)
    wake_at: float = inf
    _departures: list[tuple[PlannedAccount, Command]] = field(default_factory=list)

    @property
    def unix_time(self) -> float:
        return self.now + self.unix_offset

    def reached(self, moment: float) -> bool:
        """Whether `moment` has come. If not, the planner will run again when it does."""
        if moment > self.now:
            self.wake_at = min(self.wake_at, moment)
        return moment <= self.now

    def order(self, bot: PlannedAccount, command: Command) -> None:
        """Send `command`, unless the very same has only just been sent."""
        generation = bot.snapshot.generation
        bot.recent = [
            sent for sent in bot.recent if sent[1] == generation and sent[0] + REPEAT_AFTER > self.now
        ]
        if all(self.reached(at + REPEAT_AFTER) for at, _, earlier in bot.recent if earlier == command):
            bot.recent.append((self.now, generation, command))
            bot.ordered += 1
            self.orders.append(Order(bot.label, generation, command, serial=bot.ordered))

    def supersede(self, bot: PlannedAccount, command: Command) -> None:
        """Send a command that undoes the earlier ones of its kind, so that going back to one is no repeat."""
        bot.recent = [sent for sent in bot.recent if type(sent[2]) is not type(command) or sent[2] == command]
        self.order(bot, command)

    def depart(self, bot: PlannedAccount, command: Command) -> None:
        """Order a logoff or a disconnect, behind whatever else this pass has for the bot to do first."""
        self._departures.append((bot, command))

    def close(self) -> None:
        for bot, command in self._departures:
            self.order(bot, command)
