"""Character options. See docs/internals/protocol/options.md, section 6."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import StrEnum
from math import inf
from typing import Self, cast

from farm.model.commands.options import SaveOptions
from farm.model.commands.verb import Command
from farm.model.events import OptionFlush, OptionSet
from farm.model.phase import CONNECTED, PLAYING
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import LeavingWorld, LoginCompleted, Note, RefusedError
from farm.wire.option_table import INITIAL_WORDS, Option, OptionWords
from farm.wire.options import (
    ALL_SPELLBOOK_FILTERS,
    EMPTY_BARS,
    PlayerModule,
    SetCharacterOptions,
    SetSingleOption,
    SevenBars,
)
from farm.wire.player import PlayerDescription

FLUSH_AFTER = 480.0

# Turning one on turns the other off. ACE does not do that, and with both on it ignores every offer.
_EXCLUDES = {
    Option.IGNORE_FELLOWSHIP_REQUESTS: Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS,
    Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS: Option.IGNORE_FELLOWSHIP_REQUESTS,
}


class FlushTrigger(StrEnum):
    """Why both words were sent."""

    CONFIGURED = "configured"
    SAVE = "save"
    LOGOUT = "logout"
    TIMER = "timer"


class OptionsState(State):
    """The character's options. Until the server has sent `module`, the words are the client's defaults."""

    words: OptionWords = INITIAL_WORDS
    sent: OptionWords = INITIAL_WORDS
    """The words as the server has them."""
    module: PlayerModule | None = None
    login_complete: bool = False
    dirty_since: float | None = None
    configured: Mapping[Option, bool] | None = None
    applied: bool = False
    """Whether `configured` has been acted on."""
    unsettled: int = 0
    """How many configurations have been sent that the server has not taken up yet."""

    @property
    def confirmed(self) -> bool:
        """Whether the server has `configured`. Until then, a recruit from another session can overtake it."""
        return self.applied and not self.unsettled

    @property
    def live(self) -> bool:
        """Whether a flush is safe. Any earlier it would overwrite the words, or be dropped unseen."""
        return self.module is not None and self.login_complete


class ConfigureOptions(Command):
    """Have the character's options be these, as soon as that is safe."""

    phases = CONNECTED
    options: Mapping[Option, bool]


class SetOptions(Command):
    """Change options. The outcome's `options` says of each: sent, already so, or waits for a flush."""

    options: Mapping[Option, bool]


class OptionSent(Note):
    """The server has been told to change an option. `farm release` puts it back by this."""

    option: Option
    was_on: bool
    on: bool

    @property
    def subject(self) -> Option:
        return self.option

    def replacing(self, older: Self) -> Self:
        return replace(self, was_on=older.was_on)


class Options(Owner[OptionsState]):
    """Keeps the two option words, and sends their changes as the retail client does."""

    @property
    def deadline(self) -> float:
        state = self.state
        return state.dirty_since + FLUSH_AFTER if state.dirty_since is not None and state.live else inf

    def on_deadline(self) -> None:
        self.flush(FlushTrigger.TIMER)

    def set(self, option: Option, *, on: bool) -> None:
        """Change an option. Every change goes through here."""
        if self.state.words.has(option) == on:
            return
        self.update(words=self.state.words.setting(option, on=on))
        if on and option in _EXCLUDES:
            self.set(_EXCLUDES[option], on=False)
        if option.auto_save:
            self.context.send(SetSingleOption(option=option.id, value=on))
            self.update(sent=self.state.sent.setting(option, on=on))
            self.context.publish(OptionSent(option, not on, on))
            self.context.publish(OptionSet(option.title, on))
        elif self.state.dirty_since is None:
            self.update(dirty_since=self.context.now)

    def flush(self, trigger: FlushTrigger) -> None:
        state = self.state
        if state.dirty_since is None or state.module is None or not state.live:
            return
        self.update(dirty_since=None, sent=state.words)
        self.context.send(SetCharacterOptions(module=_echo(state.module, state.words)))
        changed = {
            option: on for option in Option if (on := state.words.has(option)) != state.sent.has(option)
        }
        self.context.counters.option_flushes[trigger] += 1
        for option, on in changed.items():
            self.context.publish(OptionSent(option, not on, on))
        titles = {option.title: on for option, on in changed.items()}
        self.context.publish(OptionFlush(*state.words, titles, trigger.value))

    @handles(PlayerDescription)
    def _seed(self, description: PlayerDescription) -> None:
        module = description.module
        if module.word2 is not None:
            words = OptionWords(module.word1, module.word2)
            self.update(words=words, sent=words, module=module, dirty_since=None)
            self._apply_configured()

    @handles(LoginCompleted)
    def _login_completed(self, _: LoginCompleted) -> None:
        self.update(login_complete=True)
        self._apply_configured()

    @handles(ConfigureOptions)
    def _configure(self, command: ConfigureOptions) -> None:
        _check_known(command.options)
        self.update(configured=command.options, applied=False)
        self._apply_configured()

    def _apply_configured(self) -> None:
        state = self.state
        if state.configured is None or state.applied or not state.live or self.context.phase not in PLAYING:
            return
        self.update(applied=True)
        differing = [option for option, on in state.configured.items() if state.words.has(option) != on]
        for option in sorted(differing, key=lambda option: option.id):
            self.set(option, on=state.configured[option])
        if not all(option.auto_save for option in differing):
            self.flush(FlushTrigger.CONFIGURED)
        if differing:
            self.update(unsettled=state.unsettled + 1)
            self.context.settle(lambda _: self.update(unsettled=self.state.unsettled - 1))

    @handles(SetOptions)
    def _set_options(self, command: SetOptions) -> None:
        wanted, before = command.options, self.state
        _check_known(wanted)
        if not wanted:
            raise RefusedError("no option is named")
        if all(wanted.get(option) for option in _EXCLUDES):
            raise RefusedError(" and ".join(option.title for option in _EXCLUDES) + " cannot both be on")
        if not before.live:
            raise RefusedError("the server has not sent the character's options")
        for option in sorted(wanted, key=lambda option: option.id):
            self.set(option, on=wanted[option])
        words = self.state.words
        fates = {
            option.title: self._fate(option, before.words)
            for option in Option
            if option in wanted or words.has(option) != before.words.has(option)
        }
        detail = "; ".join(f"{title}: {fate}" for title, fate in fates.items())
        reply = self.context.defer()
        if self.state.sent == before.sent:
            reply.done(detail, options=fates)
        else:
            self.context.settle(lambda _: reply.done(detail, options=fates))

    def _fate(self, option: Option, before: OptionWords) -> str:
        on = self.state.words.has(option)
        if on != self.state.sent.has(option):
            return "waits for a flush"
        return "sent" if option.auto_save and on != before.has(option) else "already so"

    @handles(SaveOptions)
    def _save(self, _: SaveOptions) -> None:
        reply = self.context.defer()
        if self.state.dirty_since is None or not self.state.live:
            reply.done("nothing to save")
        else:
            self.flush(FlushTrigger.SAVE)
            self.context.settle(lambda _: reply.done("saved"))

    @handles(LeavingWorld)
    def _leaving(self, _: LeavingWorld) -> None:
        self.flush(FlushTrigger.LOGOUT)


def _check_known(options: Iterable[object]) -> None:
    for option in options:
        if not isinstance(option, Option):
            raise RefusedError(f"there is no option {option!r}")


def _echo(module: PlayerModule, words: OptionWords) -> PlayerModule:
    """The character's own settings around new words. With no UI layout, the server keeps the stored one."""
    bars = (*(module.more_bars or module.six_more_bars or module.four_more_bars or ()), *EMPTY_BARS)
    filters = module.spellbook_filters
    return PlayerModule(
        word1=words.word1,
        shortcuts=module.shortcuts or None,
        first_bar=module.first_bar,
        more_bars=cast("SevenBars", bars[: len(EMPTY_BARS)]),
        components=module.components or None,
        spellbook_filters=ALL_SPELLBOOK_FILTERS if filters is None else filters,
        word2=words.word2,
    )
