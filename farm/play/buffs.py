"""Posts the character's buffs on the board, keeps the ledger and the rounds, and answers about all three."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from math import inf

from farm.model.buff_lines import BANES, LINES, USUAL, buff_lines, in_order, suiting
from farm.model.commands.buffs import CancelRound, ListBuffs, StartRound
from farm.model.events import Death, RoundEnded, RoundOutcome
from farm.model.names import same_name
from farm.model.spells import SpellTable
from farm.model.views import ActiveSpell, BuffRound, MissingBuff
from farm.model.wording import counted, length
from farm.play.buff_board import BuffBoard, Entry, Layer, Posting
from farm.play.buff_needs import Needs, Round, layers_of
from farm.play.casting import preparation, takes_banes
from farm.play.goals import World
from farm.play.role import Buffing, DutyWanted, Role, RoleChanged
from farm.runtime.actions.cast import CastEnded, CastResult
from farm.runtime.actions.slot import DropWaiting, SlotState
from farm.runtime.context import Context
from farm.runtime.login.lifecycle import PhaseChanged
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError, Signal
from farm.runtime.social.fellowship import FellowshipState
from farm.runtime.world.enchantments import VITAE_SPELL, EnchantmentsChanged, EnchantmentsState, end_of
from farm.runtime.world.inventory import SHIELD, InventoryState
from farm.runtime.world.objects import NearbyState
from farm.runtime.world.position import NO_POSITION, PositionState
from farm.runtime.world.skills import SkillsState, TrainingChanged
from farm.runtime.world.spellbook import SpellbookState
from farm.runtime.world.vitals import Revived
from farm.wire.chat import SystemChat
from farm.wire.items import ItemContained, ItemDropped, ItemWielded
from farm.wire.recalls import PlayerKilled

DUTY = "buff"
MAX_ROUNDS = 16
ROUND_TIMEOUT = 1800.0

_LEDGER_SLACK = 10.0
"""The caster hears of a cast's end after the release, and the server may end a buff 5 s early."""
_FELLOW_DIED = re.compile(r"Your fellow (.+) has died!")


class BuffsState(State):
    """The role's part, and the rounds that have been asked for, of which the first is being cast."""

    buffing: Buffing | None = None
    board: BuffBoard | None = None
    """The role's. With none there, a round brings one of the session's own."""
    rounds: tuple[Round, ...] = ()

    def lacking(self, guid: int, now: float) -> list[str] | None:
        """The lines that the character is to have and lacks, or None if no buffer looks after it."""
        if not (self.buffing and (posting := self.buffing.board.posting(guid, now))):
            return None
        board, own = self.buffing.board, self.buffing.own is not None
        wanted = {line for each in self.buffing.given for line in each.choose(posting.suiting)}
        return [line for line in in_order(wanted) if layers_of(board, (guid, line), now, own=own) == ()]

    def count_lacking(self, guid: int, now: float) -> int | None:
        """Any thread may call this, since it only looks entries of the board up."""
        lacking = self.lacking(guid, now)
        return None if lacking is None else len(lacking)


class RoundOver(Signal):
    """The duty has nothing more to do for this round."""

    asked: Round
    outcome: RoundOutcome
    detail: str


class Buffs(Owner[BuffsState]):
    """A character that neither buffs nor has a buffer posts nothing."""

    wakes_planner = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._own_board = BuffBoard()

    def clear(self) -> None:
        self._role, self._guid = Role(), 0

    def reset(self) -> None:
        if board := self.state.board:
            board.leave(self._guid, self.context.now)
        super().reset()

    @handles(RoleChanged)
    def _role_changed(self, event: RoleChanged) -> None:
        self._role, buffing = event.role, event.role.buff
        if (before := self.state.buffing) and before.own and not (buffing and buffing.own):
            before.board.withdraw(self._guid)  # or the others would wait for its offers to lapse
        self._use(buffing.board if buffing else self._own_board if self.state.rounds else None)
        self.update(buffing=buffing)

    def _use(self, board: BuffBoard | None) -> None:
        if (before := self.state.board) and before is not board:
            before.withdraw(self._guid)
        self._guid = self.context.guid
        self.update(board=board)
        self._post()

    @handles(
        EnchantmentsChanged, TrainingChanged, PhaseChanged, Revived, ItemWielded, ItemContained, ItemDropped
    )
    def _post(self, _: object = None) -> None:
        if not (board := self.state.board):
            return
        state, layers = self.context.state, defaultdict[str, tuple[Layer, ...]](tuple)
        for each in state(EnchantmentsState).active.values():
            # A spell counts as the table has it. If the server rated it lower, it would be recast for ever.
            if (spell := self.context.spells.get(each.spell)) and spell.line in LINES:
                layers[spell.line] += (Layer(spell.power, end_of(each)),)
            elif line := _lines_by_category(self.context.spells).get(each.category):
                layers[line] += (Layer(each.power, end_of(each)),)
        skills = state(SkillsState)
        worn = [item for item in state(InventoryState).items.values() if takes_banes(item)]
        posting = Posting(
            suiting=suiting(set(filter(skills.is_trained, skills.skills))),
            layers=dict(layers),
            worn=frozenset(item.guid for item in worn),
            shields=frozenset(item.guid for item in worn if item.location & SHIELD),
            able=state(SlotState).able,
        )
        board.post(self._guid, posting)

    @handles(CastEnded)
    def _cast_ended(self, cast: CastEnded) -> None:
        context, board = self.context, self.state.board
        spell = context.spells.get(cast.spell)
        if not (board and spell and spell.line in LINES and cast.result is CastResult.WORKED):
            return
        holders = {cast.on}
        if spell.line in BANES and (posting := board.posting(cast.on, context.now)):
            holders |= posting.worn if cast.on == context.guid else posting.shields
        seconds = spell.duration * context.state(SpellbookState).duration_factor - _LEDGER_SLACK
        board.record(holders, spell.line, Entry(context.now, Layer(spell.power, context.now + seconds)))

    @handles(Death)
    def _died(self, _: Death) -> None:
        self._purge(self._guid)
        self._post()

    @handles(PlayerKilled)
    def _killed(self, message: PlayerKilled) -> None:
        self._purge(message.victim)

    @handles(SystemChat)
    def _told(self, message: SystemChat) -> None:
        """Nothing else is heard of a guest who dies out of sight."""
        if self.state.board and (died := _FELLOW_DIED.fullmatch(message.text)):
            fellowship = self.context.state(FellowshipState).current
            for guid, fellow in fellowship.members.items() if fellowship else ():
                if same_name(fellow.name, died[1]):
                    self._purge(guid)

    def _purge(self, guid: int) -> None:
        if board := self.state.board:
            board.died(guid, spared=BANES)

    @handles(StartRound)
    def _start(self, command: StartRound) -> None:
        context, rounds = self.context, self.state.rounds
        if context.state(PositionState).position is None:
            raise RefusedError(NO_POSITION)
        guid, name = self._find(command.on)
        if any(each.guid == guid for each in rounds):
            raise RefusedError(f"{name} is being buffed already")
        if len(rounds) >= MAX_ROUNDS:
            raise RefusedError(f"{MAX_ROUNDS} rounds are waiting for the character already")
        self._use(board := self.state.board or self._own_board)
        try:
            asked = Round(guid, name, self._lines(board, guid, command.lines), context.now)
        except ValueError as error:
            raise RefusedError(str(error)) from None
        *_, view = self._views(board, (*rounds, asked))
        if not view.total:
            raise RefusedError(view.failed[0].reason if view.failed else "there is nothing to cast")
        preparation(World(context, self._role))  # which refuses a caster with no wand
        if not command.dry_run:
            self._keep((*rounds, asked))
        buffs = f"{counted(view.total, 'buff')} on {name}, in about {length(view.seconds_left)}"
        context.defer().done(f"{'would cast' if command.dry_run else 'casting'} {buffs}", round=view)

    def _find(self, name: str) -> tuple[int, str]:
        context = self.context
        if context.name and same_name(name, context.name):
            return context.guid, context.name
        if (player := context.state(NearbyState).player(name)) is None:
            raise RefusedError(f"{name} is not in view")
        return player.guid, player.name

    def _lines(self, board: BuffBoard, guid: int, written: str | None) -> tuple[str, ...]:
        now, own = self.context.now, guid == self.context.guid
        posting = board.posting(guid, now)
        lines = buff_lines(written) if written else in_order(posting.suiting if posting else USUAL)
        return tuple(line for line in lines if layers_of(board, (guid, line), now, own=own) is not None)

    @handles(CancelRound)
    def _cancel(self, command: CancelRound) -> None:
        asked = next((each for each in self.state.rounds if same_name(each.name, command.on)), None)
        if asked is None:
            raise RefusedError(f"{command.on} is not being buffed")
        self._end(RoundOver(asked, "cancelled", ""))
        self.context.defer().done("cancelled")

    @handles(DropWaiting)
    def _halted(self, order: DropWaiting) -> None:
        for asked in self.state.rounds:
            self._end(RoundOver(asked, "cancelled", order.reason))

    @property
    def deadline(self) -> float:
        return self.state.rounds[0].asked_at + ROUND_TIMEOUT if self.state.rounds else inf

    def on_deadline(self) -> None:
        self._end(RoundOver(self.state.rounds[0], "failed", f"not done within {length(ROUND_TIMEOUT)}"))

    @handles(RoundOver)
    def _end(self, over: RoundOver) -> None:
        asked, board = over.asked, self.state.board
        if board and asked in self.state.rounds:
            self._keep(tuple(each for each in self.state.rounds if each != asked))
            done, total = len(asked.done(board)), len(asked.lines)
            self.context.publish(RoundEnded(asked.name, over.outcome, done, total, over.detail))

    def _keep(self, rounds: tuple[Round, ...]) -> None:
        self.update(rounds=rounds)
        self.context.publish(DutyWanted(DUTY, wanted=bool(rounds)))

    def _views(self, board: BuffBoard, rounds: tuple[Round, ...]) -> Iterator[BuffRound]:
        context, buffing = self.context, self.state.buffing
        needs = Needs(World(context, self._role), board, buffing.own if buffing else None)
        ahead, pace = len(needs.preparations()), board.buffer(context.guid, context.name or "").pace
        for asked in rounds:
            done, waiting, failed = needs.progress(asked)
            ahead += len(waiting)
            total, seconds = done + len(waiting), round(ahead * pace)
            yield BuffRound(on=asked.name, done=done, total=total, seconds_left=seconds, failed=failed)

    @handles(ListBuffs)
    def _list(self, _: ListBuffs) -> None:
        context, board, rounds = self.context, self.state.board, self.state.rounds
        active = sorted(self._active(), key=lambda each: (each.line or "", -(each.seconds_left or 0)))
        lacking = self.state.lacking(context.guid, context.now) or ()
        missing = [
            MissingBuff(line, board.why((context.guid, line), context.now)) for line in lacking if board
        ]
        context.defer().done(
            f"{len(active)} active, {len(missing)} missing",
            active=active,
            missing=missing,
            rounds=list(self._views(board, rounds)) if board and rounds else [],
        )

    def _active(self) -> Iterator[ActiveSpell]:
        context, board = self.context, self.state.board

        def left(ends: float) -> int | None:
            return max(0, round(ends - context.now)) if ends < inf else None

        for each in context.state(EnchantmentsState).active.values():
            spell = context.spells.get(each.spell)
            name = spell.name if spell else "Vitae" if each.spell == VITAE_SPELL else f"spell {each.spell}"
            yield ActiveSpell(spell=name, line=spell.line if spell else None, seconds_left=left(end_of(each)))
        if board and (posting := board.posting(context.guid, context.now)):
            for line in BANES:
                on_all = board.bane_layers(posting.worn, line, context.now)
                for power, ends in on_all or board.bane_layers(posting.shields, line, context.now):
                    name = next(each.name for each in context.spells.lines[line] if each.power <= power)
                    yield ActiveSpell(spell=name, line=line, seconds_left=left(ends))


@cache
def _lines_by_category(spells: SpellTable) -> dict[int, str]:
    """By its category, a worn item's spell or a fellowship's counts for a line too."""
    return {spell.category: spell.line for spell in spells if spell.line in LINES}
