"""Works out, at one moment, which buffs are wanted, what one caster can do about each, and what comes first.

See docs/internals/protocol/magic.md, section 9.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from farm.config.buffing import BuffTable
from farm.model.buff_lines import BANES, CASTING, USUAL, in_order
from farm.model.spells import Spell
from farm.model.views import MissingBuff
from farm.play.buff_board import EVERY_LINE, Buff, BuffBoard, Layer
from farm.play.casting import best_spell, check_target
from farm.play.goals import World
from farm.runtime.actions.cast import CastResult
from farm.runtime.signals import RefusedError
from farm.runtime.social.fellowship import FellowshipState

MARGIN = 120.0
"""The seconds that the last of many renewals is still to have left. A relog or a death fits into them."""
LAST_MOMENT = 45.0
"""With no more time left than this, a buff cannot wait."""

_IN_GENERAL: Mapping[object, str] = {
    CastResult.NOT_KNOWN: "knows no such spell",
    CastResult.OUT_OF_RANGE: "the target is out of range",
}
_FOR_A_ROUND = BuffTable(lines=list(CASTING), others="none")  # type: ignore[arg-type]


class Round(NamedTuple):
    """A request to cast these lines on somebody, whatever is left of them."""

    guid: int
    name: str
    lines: tuple[str, ...]
    asked_at: float

    def done(self, board: BuffBoard) -> list[str]:
        """The lines that have been cast since."""
        entries = ((line, board.entry(self.guid, line)) for line in self.lines)
        return [line for line, entry in entries if entry and entry.at >= self.asked_at]


class Obstacle(NamedTuple):
    """Why a buff cannot be cast now."""

    reason: str
    is_distance: bool = False
    """Whether the target is only away, which is nobody's fault."""
    is_problem: bool = False
    """Whether the owner should be told."""
    result: object = None
    """What the cast would have come to, if that is the obstacle."""

    @property
    def in_general(self) -> str:
        """The reason without the spell's name, so that a list needs only one row for all its lines."""
        return _IN_GENERAL.get(self.result, self.reason)


class Progress(NamedTuple):
    """How far a round has come. `waiting` has the lines that may still be cast, each with its spell."""

    done: int
    waiting: dict[str, Spell | Obstacle]
    failed: tuple[MissingBuff, ...]


class Need(NamedTuple):
    """A buff that the caster could cast now."""

    guid: int
    spell: Spell
    lapses: float
    """When the target will have nothing of the line, or -inf."""
    covered: float
    """When it will have nothing as strong as the spell, or -inf."""
    casters: int = 1
    """How many buffers could cast it as well. It is 0 if it is left to a better one."""
    notice: float = 0.0
    """How long before its end it is renewed."""

    @property
    def buff(self) -> Buff:
        return self.guid, self.spell.line


def layers_of(board: BuffBoard, buff: Buff, now: float, *, own: bool) -> tuple[Layer, ...] | None:
    """What a character has of a line, or None for a bane with nothing to go on.

    Its `own` banes go on all that it wears, and those of others on its shield.
    """
    guid, line = buff
    if line in BANES and (posting := board.posting(guid, now)):
        pieces = posting.worn if own else posting.shields
        return board.bane_layers(pieces, line, now) if pieces else None
    return board.layers(guid, line, now)


class Needs:
    """One caster's view. Without `settings` it keeps up only the lines that help it to cast a round."""

    def __init__(self, world: World, board: BuffBoard, settings: BuffTable | None) -> None:
        self._world, self._board, self._settings = world, board, settings or _FOR_A_ROUND
        self._me = board.buffer(world.guid, world.name)
        self._others = {guid: each for guid, each in board.buffers(world.now) if guid != world.guid}
        self._spells: dict[tuple[bool, str], Spell | Obstacle] = {}
        self.possible: list[Need] = []
        self.obstacles: dict[Buff, Obstacle] = {}
        for buff in self._wanted():
            if (layers := layers_of(board, buff, world.now, own=buff[0] == world.guid)) is not None:
                self._consider(buff, layers)

    def _wanted(self) -> Iterator[Buff]:
        world, settings = self._world, self._settings
        fellowship = world[FellowshipState].current if settings.others == "fellowship" else None
        for guid in dict.fromkeys([world.guid, *(fellowship.members if fellowship else ())]):
            posting = self._board.posting(guid, world.now)
            suiting = posting.suiting if posting else USUAL
            yield from ((guid, line) for line in in_order(settings.choose(suiting)))

    def _consider(self, buff: Buff, layers: Sequence[Layer]) -> None:
        lapses = max((each.ends for each in layers), default=-inf)
        if isinstance(spell := self.spell_for(buff), Obstacle):
            is_due = lapses <= self._world.now + self._settings.renew
            self.obstacles[buff] = spell if is_due else spell._replace(is_problem=False)
        else:
            covered = max((each.ends for each in layers if each.power >= spell.power), default=-inf)
            notice = min(self._settings.renew, self._half_time(buff, spell))
            casters = self._casters(buff, spell.power)
            self.possible.append(Need(buff[0], spell, lapses, covered, casters, notice))

    def _half_time(self, buff: Buff, spell: Spell) -> float:
        """With this much left, a buff has run for half its time, even if the server's is a short one."""
        cast = self._board.entry(*buff)
        return min(spell.duration / 2, self._world.now - cast.at if cast and not cast.is_posted else inf)

    def _casters(self, buff: Buff, power: int) -> int:
        """A buff is left to a stronger buffer, and to its target, whose own spells need no windup."""
        mine = power, buff[0] == self._world.guid
        theirs = [(each.offers.get(buff, 0), guid == buff[0]) for guid, each in self._others.items()]
        return 0 if any(each > mine for each in theirs) else 1 + theirs.count(mine)

    def spell_for(self, buff: Buff) -> Spell | Obstacle:
        world, (guid, line) = self._world, buff
        # The choice is the same for everybody else.
        kind = guid == world.guid, line
        if kind not in self._spells:
            try:
                self._spells[kind] = best_spell(world, line, guid)
            except RefusedError as lack:
                self._spells[kind] = self._lack(lack)
        if isinstance(spell := self._spells[kind], Obstacle):
            return spell
        if (posting := self._board.posting(guid, world.now)) and not posting.able:
            return Obstacle("it is dead, or not in the world", is_distance=True)
        for scope in ((guid, EVERY_LINE), buff):
            if (refusal := self._me.refusals.get(scope)) and world.now < refusal.until:
                return Obstacle(refusal.reason, scope != buff, refusal.is_repeated)
        try:
            check_target(world, spell, guid)
        except RefusedError as refused:
            result = refused.data["result"]
            return Obstacle(str(refused), is_distance=result != CastResult.OTHER_STATUS, result=result)
        return spell

    def _lack(self, refusal: RefusedError) -> Obstacle:
        """Few casters know every line, so that is a problem only if the config names it."""
        result, is_asked = refusal.data["result"], self._settings is not _FOR_A_ROUND
        is_problem = is_asked and (result != CastResult.NOT_KNOWN or bool(self._settings.lines))
        return Obstacle(str(refusal), is_problem=is_problem, result=result)

    def progress(self, asked: Round) -> Progress:
        done, waiting, failed = asked.done(self._board), {}, []
        for line in (each for each in asked.lines if each not in done):
            spell = self.spell_for((asked.guid, line))
            refusal = self._me.refusals.get((asked.guid, line))
            if isinstance(spell, Obstacle) and not spell.is_distance and (not refusal or refusal.is_lasting):
                failed.append(MissingBuff(line, spell.reason))
            else:
                waiting[line] = spell
        return Progress(len(done), waiting, tuple(failed))

    def preparations(self) -> list[Need]:
        """The caster's own casting lines that are due. What it lacks goes before what could be stronger."""
        now = self._world.now
        own = (each for each in self.possible if each.guid == self._world.guid and each.spell.line in CASTING)
        needs = [each for each in own if (each.covered if each.casters else each.lapses) <= now + each.notice]
        return sorted(needs, key=lambda each: each.lapses > now + each.notice)

    def lapsing(self) -> list[Need]:
        """Those that cannot wait, whoever could cast them better."""
        last = self._world.now + LAST_MOMENT
        return self._free(sorted((each for each in self.possible if -inf < each.lapses <= last), key=_lapses))

    def in_order(self, requested: Iterable[Need]) -> Iterator[Need]:
        """All that is due and that no other buffer has claimed, the most pressing first."""
        now = self._world.now
        mine = [each for each in self.possible if each.casters]
        running = sorted((each for each in mine if -inf < each.lapses < inf), key=_lapses)
        yield from self._free(self.preparations())
        yield from self.lapsing()
        if self._is_behind(running):
            # A buffer that has more than it can keep up must not renew what it has only just cast.
            yield from self._free(
                each for each in running if each.lapses - now < self._half_time(each.buff, each.spell)
            )
        yield from requested
        yield from self._free(each for each in mine if each.lapses == -inf)
        yield from self._free(each for each in running if each.lapses <= now + each.notice)
        yield from self._free(each for each in mine if each.covered <= now + each.notice)

    def _is_behind(self, running: Sequence[Need]) -> bool:
        """Whether some buff would come too near its end, were the renewals not to begin now."""
        at = self._world.now + min(MARGIN, self._settings.renew)
        for need in running:
            at += self._me.pace / need.casters
            if at >= need.lapses:
                return True
        return False

    def _free(self, needs: Iterable[Need]) -> list[Need]:
        claimed = {each.claim for each in self._others.values()}
        return [each for each in needs if each.buff not in claimed]


def _lapses(need: Need) -> float:
    return need.lapses
