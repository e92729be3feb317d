"""`recruiter`: holds a public fellowship, with a waiting list."""

import time

from pydantic import BaseModel, ConfigDict, Field

from farm.api import Behaviour, Bot, Fellowship, FellowshipChanged, Tell, TellCommand

RETRY_SECONDS = 10.0
LONGEST_WAIT = 3600.0
"""Somebody who last asked so long ago is doing something else by now."""
EVENT_LAG = 0.25
"""A verb's result can arrive a moment before the events that preceded it."""

_OFFLINE = "not available"
# What the asker can mend, and would not otherwise hear of: the server tells only the recruiter.
_ADVICE = {
    "ignores fellowship requests": "You ignore fellowship requests. Turn that option off, and ask again.",
    "is already in a fellowship": "You are in another fellowship. Leave it, and ask again.",
    "is busy": "You were busy. Ask again.",
}


class RecruiterSettings(BaseModel):
    """The fellowship, and how to ask for a seat."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(pattern=r"^[ -~]+$", max_length=32)
    keyword: str = Field(default="xp", pattern=r"\w")
    max_waiting: int = Field(default=20, ge=0, le=1000)


class Recruiter(Behaviour):
    """Invites whoever tells it the keyword. See docs/reference/behaviours.md."""

    Settings = RecruiterSettings
    settings: RecruiterSettings

    def __init__(self) -> None:
        self._waiting: dict[str, float] = {}
        """When each last asked, in the order of their first asking."""
        self._obstacle: str | None = None

    @classmethod
    def tell_commands(cls, settings: RecruiterSettings) -> list[TellCommand]:
        return [TellCommand(settings.keyword)]

    def on_start(self, bot: Bot) -> None:
        self.every(RETRY_SECONDS, self._fill)

    def on_enter_world(self, bot: Bot) -> None:
        self._fill(bot)

    def on_fellowship(self, bot: Bot, change: FellowshipChanged) -> None:
        self._fill(bot)

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        if not self._is_request(tell):
            return
        fellowship = self._fill(bot)
        if fellowship is None or tell.sender in fellowship.members:
            return
        if not fellowship.full:
            self._invite(bot, tell.sender)
        elif tell.sender in self._waiting or len(self._waiting) < self.settings.max_waiting:
            self._waiting[tell.sender] = time.monotonic()
            position = list(self._waiting).index(tell.sender) + 1
            bot.tell(tell.sender, f"The fellowship is full. You are number {position} on the waiting list.")
        else:
            bot.tell(tell.sender, "The fellowship and its waiting list are full. Ask again later.")

    def _is_request(self, tell: Tell) -> bool:
        return any(command.takes(tell) for command in self.tell_commands(self.settings))

    def _fill(self, bot: Bot) -> Fellowship | None:
        """Offer each free seat to the next in line, and return the fellowship as it then is."""
        now = time.monotonic()
        self._waiting = {name: at for name, at in self._waiting.items() if now - at < LONGEST_WAIT}
        while (fellowship := self._hold(bot)) and self._waiting and not fellowship.full:
            name = next(iter(self._waiting))
            del self._waiting[name]
            # The server does not answer an invitation to somebody who has gone, but it does answer a tell.
            told = bot.tell(name, "A seat is free. Here is your invitation.")
            if told or _OFFLINE not in told.detail:
                self._invite(bot, name)
        return fellowship

    def _hold(self, bot: Bot) -> Fellowship | None:
        """The public fellowship, created if need be."""
        snapshot, name = bot.snapshot(), self.settings.name
        if not snapshot.in_world:
            return None
        if (fellowship := snapshot.fellowship) is None:
            created = bot.create_fellowship(name)
            self._note(None if created else created.detail)
            return bot.fellowship if created else None
        self._note(None if fellowship.name == name else f"the character is in {fellowship.name}")
        return None if self._obstacle else fellowship

    def _note(self, obstacle: str | None) -> None:
        if obstacle and obstacle != self._obstacle:
            self.log.warning("cannot hold the fellowship", reason=obstacle)
        self._obstacle = obstacle

    def _invite(self, bot: Bot, name: str) -> None:
        joined = bot.recruit(name)
        self.log.info("invited", who=name, outcome=joined.detail)
        if not joined:
            self._discard_requests(bot, name)
        if advice := _ADVICE.get(joined.detail.removeprefix(f"{name} ")):
            bot.tell(name, advice)

    def _discard_requests(self, bot: Bot, name: str) -> None:
        """Drop the player's queued requests: asking during an open invitation earns no other."""
        until = time.monotonic() + EVENT_LAG
        while (left := until - time.monotonic()) > 0:
            bot.wait_for(Tell, lambda tell: tell.sender == name and self._is_request(tell), timeout=left)
