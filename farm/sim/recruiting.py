"""Offers of fellowship: ACE's twelve rows, and what comes of an answer.

See docs/internals/protocol/fellowship.md.
"""

from functools import partial

from farm.sim import confirmations, fellowships, motions
from farm.sim.characters import Character
from farm.sim.notices import Notice, line
from farm.sim.shard import Shard
from farm.sim.world import Fellowship, Player
from farm.wire.chat import ChatType
from farm.wire.confirmations import QuestionKind
from farm.wire.fellowship import MAX_FELLOWS, FellowshipRecruit
from farm.wire.message import ServerMessage
from farm.wire.option_table import Option

RETURN_SECONDS = 600
"""How long a member who quit a locked fellowship may return, although the notice says 15 minutes."""

_OLTHOI_REFUSAL = "The Olthoi's hunger for destruction is too great to understand a request for fellowship."


def recruit(shard: Shard, recruiter: Player, action: FellowshipRecruit) -> None:
    """Distance and level play no part."""
    target = shard.world.players.get(action.guid)
    if target is None:
        return
    options = target.character.options
    if target.character.olthoi:
        recruiter.send(line(_OLTHOI_REFUSAL), Notice.NONE.plain())
    elif options.has(Option.IGNORE_FELLOWSHIP_REQUESTS):
        notice = line(f"{target.name} is not accepting fellowship requests.", ChatType.FELLOWSHIP)
        recruiter.send(notice, Notice.IGNORES_FELLOWSHIP_REQUESTS.plain())
    elif recruiter.fellowship is None:
        return
    elif refusal := _refusal(shard, recruiter.fellowship, recruiter, target):
        recruiter.send(refusal)
    elif options.has(Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS):
        _join(shard, recruiter, target)
    else:
        on_answer = partial(_take_answer, shard, recruiter.character, target)
        if not confirmations.ask(shard, target, QuestionKind.FELLOWSHIP, recruiter.name, on_answer):
            recruiter.send(line(f"{target.name} is busy."))


def _refusal(shard: Shard, fellowship: Fellowship, recruiter: Player, target: Player) -> ServerMessage | None:
    if fellowship.leader is not recruiter.character and not fellowship.open:
        return Notice.MUST_BE_LEADER.plain()
    left_at = fellowship.departed.get(target.guid)
    if fellowship.locked and (left_at is None or shard.timers.unix_time - left_at > RETURN_SECONDS):
        return Notice.LOCKED_OUT_OF_FELLOWSHIP.about(target.name)
    if len(fellowship.seats) >= MAX_FELLOWS:
        return Notice.FELLOWSHIP_FULL.plain()
    if target.fellowship is not None or target.guid in fellowship.seats:
        return line(f"{target.name} is already a member of a Fellowship.")
    if target.busy:
        return line(f"{target.name} is busy.")
    return None


def _take_answer(shard: Shard, asker: Character, target: Player, accepted: bool | None, /) -> None:  # noqa: FBT001
    recruiter = asker.player
    if recruiter is None:
        return
    if not accepted:
        what = "did not respond to" if accepted is None else "has declined"
        recruiter.send(line(f"{target.name} {what} your offer of fellowship."))
    elif target.online:
        _join(shard, recruiter, target)


def _join(shard: Shard, recruiter: Player, target: Player) -> None:
    """Into the recruiter's fellowship of this moment. Only its size is checked again."""
    fellowship = recruiter.fellowship
    if fellowship is None:
        return
    if len(fellowship.seats) >= MAX_FELLOWS:
        recruiter.send(Notice.FELLOWSHIP_FULL.plain())
        return
    fellowships.seat(shard, fellowship, target)
    motions.show_gesture(recruiter, motions.Motion.BOW)
