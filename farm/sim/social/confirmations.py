"""Yes-or-no questions to a player. See docs/internals/protocol/fellowship.md, section 4."""

from collections.abc import Callable
from functools import partial

from farm.sim.world.entities import Player, Question
from farm.sim.world.notices import line
from farm.sim.world.state import Shard
from farm.wire.confirmations import ConfirmationDone, ConfirmationRequest, ConfirmationResponse, QuestionKind

ANSWER_SECONDS = 30.0

_CLOSED_BY_TIMEOUT = {QuestionKind.ALLEGIANCE, QuestionKind.FELLOWSHIP}


def ask(
    shard: Shard, player: Player, kind: QuestionKind, text: str, on_answer: Callable[[bool | None], None]
) -> bool:
    """Put a question, unless one of its kind is open. A refused one uses up a context too."""
    context = player.count(Question)
    if kind in player.questions:
        return False
    question = player.questions[kind] = Question(context, on_answer)
    player.send(ConfirmationRequest(kind=kind, context=context, text=text))
    shard.timers.after(ANSWER_SECONDS, partial(_time_out, player, kind, question))
    return True


def answer(_: Shard, player: Player, response: ConfirmationResponse) -> None:
    """Take an answer, which counts only if it repeats the open question's context."""
    question = player.questions.get(response.kind)
    if question is not None and question.context == response.context:
        del player.questions[response.kind]
        question.on_answer(response.accept)
    elif response.kind == QuestionKind.FELLOWSHIP:
        player.send(line("That offer of fellowship has expired."))


def _time_out(player: Player, kind: QuestionKind, question: Question) -> None:
    # The timer goes with the player, so whoever asked someone who then logs off never hears back.
    if not player.online or player.questions.get(kind) is not question:
        return
    player.send(ConfirmationDone(kind=kind, context=question.context))
    if kind in _CLOSED_BY_TIMEOUT:
        del player.questions[kind]
        question.on_answer(None)
    else:
        player.send(line("You waited too long to answer the question!"))
