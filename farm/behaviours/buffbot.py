"""`buffbot`: buffs whoever asks by tell, in turn, and summons portals.

Anybody can send it a tell, so it repeats none of their text, and limits how often it answers.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from farm.api import (
    Behaviour,
    Bot,
    BuffRound,
    RoundEnded,
    Tell,
    TellCommand,
    Timer,
    buff_lines,
    same_name,
)

LOOK_EVERY = 5.0
NEAR = 30.0
"""The metres within which somebody may ask, and has to wait."""
AWAY_TIMEOUT = 30.0
TURN_GRACE = 60.0
"""A turn ends after twice its estimate and this, so that stepping in and out of range holds nobody up."""
PORTAL_REST = 45.0
"""A portal is summoned once in this time. The briefest gateway stands for 55 s."""
PORTAL_TRIES = 3
SUPPLIES_EVERY = 300.0
HOUR = 3600.0
EVENT_LAG = 0.25
"""A verb's result can arrive a moment before the events that preceded it."""

ANSWERS_EACH = 6
ANSWERS_IN_ALL = 30
"""In a minute, as chat sends a line a second. Beyond it each player gets one, up to twice as many in all."""

_BASICS = ("attributes", "protections", "renewals", "defenses", "sprint", "arcane_enlightenment", "banes")
PROFILES = {
    "mage": (*_BASICS, "magic"),
    "melee": (*_BASICS, "melee", "healing_mastery"),
    "missile": (*_BASICS, "missile", "healing_mastery"),
    "trades": ("attributes", "trades"),
    "protections": ("protections",),
}
_BUFF = (TellCommand("buff", arguments=True), TellCommand("buffs", arguments=True))
_HELP, _QUEUE, _CANCEL = TellCommand("help"), TellCommand("queue"), TellCommand("cancel")
_COMMANDS = (*_BUFF, _HELP, _QUEUE, _CANCEL)
_COURTESIES = {"me", "please", "pls", "plz"}
_TAPERS = "Prismatic Taper"


def _some_lines(names: tuple[str, ...]) -> tuple[str, ...]:
    if not (lines := buff_lines(names)):
        raise ValueError('must have a line or a group, such as "strength" or "protections"')
    return lines


def _plain_words(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]+([ '-][A-Za-z0-9]+)*", name):
        raise ValueError(
            "must be letters and digits, with single spaces, apostrophes or hyphens between them"
        )
    return name


_Name = Annotated[str, Field(min_length=1)]
_Words = Annotated[str, Field(max_length=30), AfterValidator(_plain_words)]


class BuffbotSettings(BaseModel):
    """Who may ask, and for what."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    allow: Literal["anyone", "allegiance"] | list[_Name] = "anyone"
    owner: _Name | None = None
    profiles: dict[_Words, Annotated[tuple[str, ...], AfterValidator(_some_lines)]] = Field(
        default=PROFILES, max_length=20
    )
    portals: dict[Literal["primary", "secondary"], _Words] = {}
    max_waiting: int = Field(default=10, ge=0, le=100)
    max_per_hour: int = Field(default=5, ge=1)
    low_tapers: int = Field(default=100, ge=0)
    low_scarabs: int = Field(default=5, ge=0)

    @field_validator("allow", mode="before")
    @classmethod
    def _is_a_group(cls, allow: object) -> object:
        word = allow.strip().lower() if isinstance(allow, str) else None
        if word not in {"anyone", "allegiance"} and not isinstance(allow, list):
            raise ValueError('must be "anyone", "allegiance" or a list of names')
        return word or allow

    @field_validator("profiles")
    @classmethod
    def _can_be_asked_for(cls, profiles: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        by_words = {name.casefold(): lines for name, lines in profiles.items()}
        if len(by_words) < len(profiles):
            raise ValueError("two names differ only in case; rename one")
        if any(_COURTESIES.intersection(name.split()) for name in by_words):
            raise ValueError(f"a name cannot hold {', '.join(sorted(_COURTESIES))}; rename it")
        return by_words

    @field_validator("portals")
    @classmethod
    def _are_no_commands(cls, portals: dict[str, str]) -> dict[str, str]:
        firsts = {name.casefold().split()[0] for name in portals.values()}
        if len({name.casefold() for name in portals.values()}) < len(portals):
            raise ValueError("both have the same name; rename one")
        if taken := firsts.intersection(command.words for command in _COMMANDS):
            raise ValueError(f"a name cannot begin with the command {min(taken)}; rename it")
        return portals


@dataclass(eq=False)
class _Request:
    name: str
    lines: str | None
    seconds: float
    """How long its round should take."""
    away: float = 0.0


class Buffbot(Behaviour):
    """Keeps a queue, and gives one round of buffs at a time. See docs/reference/behaviours.md."""

    Settings = BuffbotSettings
    settings: BuffbotSettings

    def __init__(self) -> None:
        self._waiting: dict[str, _Request] = {}
        """By name, in the order of their first asking."""
        self._turn: tuple[_Request, Timer] | None = None
        """Whose round is under way, and the timer that cuts it short."""
        self._answers = Counter[str]()
        """For each player, in this minute."""
        self._served = Counter[str]()
        """Each player's turns and portals in the last hour."""
        self._summoned: dict[str, str] = {}
        """What to say of each portal that rests."""
        self._carried = {_TAPERS}
        self._owner_knows: set[str] = set()

    @classmethod
    def tell_commands(cls, settings: BuffbotSettings) -> list[TellCommand]:
        return [*_COMMANDS, *map(TellCommand, settings.portals.values())]

    def on_start(self, bot: Bot) -> None:
        self.every(LOOK_EVERY, self._look_round)
        self.every(60, lambda _: self._answers.clear())
        self.every(SUPPLIES_EVERY, self._check_supplies)

    def on_enter_world(self, bot: Bot) -> None:
        self._check_supplies(bot)

    def on_leave_world(self, bot: Bot) -> None:
        """The round has gone with the stay, so it is the first to be begun again."""
        if self._turn:
            request, _ = self._turn
            self._end_turn("interrupted")
            self._waiting = {request.name: request} | self._waiting

    def on_round_ended(self, bot: Bot, ended: RoundEnded) -> None:
        self._go_on(bot, ended)

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        if not any(command.takes(tell) for command in self.tell_commands(self.settings)):
            return
        if self._may_answer(tell.sender):
            bot.tell(tell.sender, self._obey(bot, tell))
        elif _CANCEL.takes(tell):
            self._cancel(bot, tell.sender)
        else:
            self.metrics.count("tells_ignored")
            return
        self._go_on(bot)

    def _may_answer(self, name: str) -> bool:
        total = self._answers.total()
        most = ANSWERS_EACH if total < ANSWERS_IN_ALL else 1 if total < 2 * ANSWERS_IN_ALL else 0
        if allowed := self._answers[name] < most:
            self._answers[name] += 1
        return allowed

    def _obey(self, bot: Bot, tell: Tell) -> str:
        """Carry out a command, and return the answer."""
        name = tell.sender
        if _HELP.takes(tell):
            return self._help()
        if _CANCEL.takes(tell):
            return self._cancel(bot, name)
        if _QUEUE.takes(tell):
            return self._place(bot, name)
        if refusal := self._refusal(bot, name):
            return refusal
        for tie, portal in self.settings.portals.items():
            if TellCommand(portal).takes(tell):
                return self._summon(bot, name, tie, portal)
        words = (word.strip(",") for word in TellCommand.split(tell.text)[1:])
        return self._enqueue(bot, name, " ".join(word for word in words if word not in _COURTESIES))

    def _help(self) -> str:
        profiles, portals = "|".join(self.settings.profiles), " or ".join(self.settings.portals.values())
        offer = f"Stand near me and tell me: buff{f' [{profiles}]' if profiles else ''}, queue or cancel."
        return f"{offer} For a portal, tell me {portals}." if portals else offer

    def _refusal(self, bot: Bot, name: str) -> str | None:
        allow, near = self.settings.allow, _players_near(bot)
        is_owner = same_name(name, self.settings.owner or "")
        if isinstance(allow, list) and not (is_owner or any(same_name(name, each) for each in allow)):
            return "Sorry, you are not on my list."
        if name not in near:
            return f"Come within {NEAR:.0f} m of me, and ask again."
        if allow == "allegiance" and not (is_owner or near[name]):
            return "Sorry, I serve only my allegiance."
        if self._served[name] >= self.settings.max_per_hour and not is_owner:
            return "Sorry, you have had your share for this hour. Ask again later."
        return None

    def _count_service(self, name: str) -> None:
        """So that no one player uses up the components."""

        def forget(_: Bot) -> None:
            self._served -= Counter([name])

        self._served[name] += 1
        self.after(HOUR, forget)

    def _enqueue(self, bot: Bot, name: str, profile: str) -> str:
        """Asking again changes the profile, and keeps the place."""
        profiles = self.settings.profiles
        if profile and profile not in profiles:
            return f"I have no such profile. {self._help()}"
        if self._is_served(name):
            return self._place(bot, name)
        if name not in self._waiting and len(self._waiting) + bool(self._turn) > self.settings.max_waiting:
            return "My queue is full. Ask again later."
        lines = ",".join(profiles.get(profile or "default", ())) or None
        estimate = bot.buff(name, lines, dry_run=True)
        if not (estimate and estimate.round):
            return f"I cannot buff you: {estimate.detail}"
        seconds = max(0.0, estimate.round.seconds_left - self._seconds_left(bot))
        self._waiting[name] = _Request(name, lines, seconds)
        if self._turn is None and len(self._waiting) == 1:
            return self._begin(bot, self._waiting.pop(name))
        return self._place(bot, name)

    def _place(self, bot: Bot, name: str) -> str:
        if self._is_served(name):
            return f"It is your turn, with {_about(self._seconds_left(bot))} to go."
        names = list(self._waiting)
        ahead = names[: names.index(name)] if name in names else names
        wait = self._seconds_left(bot) + sum(self._waiting[each].seconds for each in ahead)
        if name in names:
            return f"You are number {len(ahead) + 1} in the queue, and the wait is {_about(wait)}."
        if self._turn or names:
            return f"You are not in the queue. You would be number {len(ahead) + 1}, and wait {_about(wait)}."
        return "Nobody is waiting."

    def _cancel(self, bot: Bot, name: str) -> str:
        if self._is_served(name):
            bot.cancel_buffs(name)
            self._end_turn("cancelled")
        elif not self._waiting.pop(name, None):
            return "You are not in the queue."
        return "Cancelled."

    def _summon(self, bot: Bot, name: str, tie: str, portal: str) -> str:
        """One cast goes ahead of the queue. A failure rests too, since it costs mana and components."""
        if tie not in self._summoned:
            self._count_service(name)
            for _ in range(PORTAL_TRIES):
                cast = bot.cast(f"summon_{tie}_portal")
                if cast.data.get("result") == "no_mana":
                    bot.cast("stamina_to_mana")
                elif cast.data.get("result") != "fizzled":
                    break
            self.metrics.count("portals_summoned" if cast else "portals_failed")
            opened, failed = f"The portal to {portal} is open.", f"I cannot summon it: {cast.detail}"
            self._summoned[tie] = opened if cast else failed
            self.after(PORTAL_REST, lambda _: self._summoned.pop(tie))
        return self._summoned[tie]

    def _is_served(self, name: str) -> bool:
        return self._turn is not None and self._turn[0].name == name

    def _round(self, bot: Bot) -> BuffRound | None:
        rounds = bot.buffs().rounds if self._turn else ()
        return next((each for each in rounds if self._is_served(each.on)), None)

    def _seconds_left(self, bot: Bot) -> float:
        return under_way.seconds_left if (under_way := self._round(bot)) else 0.0

    def _look_round(self, bot: Bot) -> None:
        """Give up on whoever has walked away from the queue. A round does that by itself."""
        if self._waiting and bot.state == "in_world":
            near = _players_near(bot)
            for request in tuple(self._waiting.values()):
                request.away = 0.0 if request.name in near else request.away + LOOK_EVERY
                if request.away >= AWAY_TIMEOUT:
                    del self._waiting[request.name]
                    bot.tell(request.name, "You have walked away, so I have given up your place.")
        self._go_on(bot)

    def _go_on(self, bot: Bot, ended: RoundEnded | None = None) -> None:
        """Begin the next turn if it is due. The rounds decide that, since an event can be late or lost."""
        if (self._turn or self._waiting) and bot.state == "in_world":
            if self._turn and not self._round(bot):
                self._conclude(bot, self._turn[0], ended)
            while self._waiting and not self._turn:
                request = self._waiting.pop(next(iter(self._waiting)))
                bot.tell(request.name, self._begin(bot, request))
        self.metrics.gauge("waiting", len(self._waiting))

    def _begin(self, bot: Bot, request: _Request) -> str:
        begun = bot.buff(request.name, request.lines)
        if not (begun and begun.round):
            return f"I cannot buff you: {begun.detail}"
        self._count_service(request.name)
        seconds = begun.round.seconds_left
        self._turn = request, self.after(2 * seconds + TURN_GRACE, partial(self._cut_short, request.name))
        return f"It is your turn. Stay near me for {_about(seconds)}."

    def _conclude(self, bot: Bot, request: _Request, ended: RoundEnded | None) -> None:
        if not (ended and ended.on == request.name):
            ended = bot.wait_for(RoundEnded, lambda each: each.on == request.name, timeout=EVENT_LAG)
        self._end_turn(ended.outcome if ended else "done")
        bot.tell(request.name, _last_words(ended))
        self._check_supplies(bot)

    def _cut_short(self, name: str, bot: Bot) -> None:
        bot.cancel_buffs(name)
        self._end_turn("too_long")
        bot.tell(name, "Your turn has taken too long, so I have stopped. Ask again.")
        self._go_on(bot)

    def _end_turn(self, outcome: str) -> None:
        if self._turn:
            request, limit = self._turn
            limit.cancel()
            self._turn = None
            self.metrics.count(f"rounds_{outcome}")
            self.log.info("a turn has ended", who=request.name, outcome=outcome)

    def _check_supplies(self, bot: Bot) -> None:
        """Tell the owner once of each shortage. Of the scarabs, only the kinds that it has carried count."""
        if not ((listed := bot.spells()) and listed.data["needs_components"]):
            return
        settings, supplies = self.settings, listed.supplies
        self._carried.update(supplies)
        low = {
            name: count
            for name in sorted(self._carried)
            if (count := supplies.get(name, 0))
            < (settings.low_tapers if name == _TAPERS else settings.low_scarabs)
        }
        words = f"low on supplies: {', '.join(f'{name} {count}' for name, count in low.items())}"
        self.show_problem(words if low else None)
        self._owner_knows.intersection_update(low)
        if settings.owner and low.keys() - self._owner_knows and bot.tell(settings.owner, f"I am {words}."):
            self._owner_knows = set(low)


def _players_near(bot: Bot) -> dict[str, bool]:
    """Whether each is in the bot's allegiance, by name."""
    players = (each for each in bot.look().nearby if each.kind == "player")
    return {each.name: each.allied for each in players if each.distance <= NEAR}


def _about(seconds: float) -> str:
    return f"about {max(1, ceil(seconds / 60))} min"


def _last_words(ended: RoundEnded | None) -> str:
    if ended is None:
        return "Your turn has ended."
    progress = f"{ended.done} of {ended.total} buffs"
    if ended.outcome == "done":
        return f"Done: {progress}{f'; {ended.detail}' if ended.detail else '.'}"
    if ended.outcome == "left":
        return f"You have gone out of my reach, so I have stopped after {progress}."
    return f"I have stopped after {progress}: {ended.detail}"
