"""The server's yes-or-no questions. See docs/internals/protocol/fellowship.md, section 4."""

from farm.model.commands.verb import Command
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import RefusedError
from farm.runtime.social.fellowship import FellowshipState, OfferAccepted
from farm.wire.confirmations import ConfirmationDone, ConfirmationRequest, ConfirmationResponse, QuestionKind

# For the other kinds ACE keeps the slot taken, even after its timeout, until the client answers.
_CLOSED_BY_THE_SERVER = {QuestionKind.ALLEGIANCE, QuestionKind.FELLOWSHIP}


class ConfirmationsState(State):
    """The open questions, at most one of each kind."""

    questions: tuple[ConfirmationRequest, ...] = ()

    def question(self, kind: QuestionKind) -> ConfirmationRequest | None:
        return next((question for question in self.questions if question.kind == kind), None)


class Answer(Command):
    """Answer an open question."""

    question: ConfirmationRequest
    accept: bool


class Confirmations(Owner[ConfirmationsState]):
    """Holds questions until they are answered or withdrawn. What to answer is the planner's decision."""

    @handles(ConfirmationRequest)
    def _asked(self, request: ConfirmationRequest) -> None:
        others = (question for question in self.state.questions if question.kind != request.kind)
        self.update(questions=(*others, request))

    @handles(ConfirmationDone)
    def _withdrawn(self, done: ConfirmationDone) -> None:
        self._close(done.kind, done.context)
        if done.kind not in _CLOSED_BY_THE_SERVER:
            self.context.send(ConfirmationResponse(kind=done.kind, context=done.context, accept=False))

    @handles(Answer)
    def _answer(self, command: Answer) -> None:
        question = command.question
        if question not in self.state.questions:
            raise RefusedError("the question is no longer open")
        # ACE would let it join, and leave a ghost in the first fellowship.
        taken = question.kind == QuestionKind.FELLOWSHIP and self.context.state(FellowshipState).taken
        accept = command.accept and not taken
        self.context.send(ConfirmationResponse(kind=question.kind, context=question.context, accept=accept))
        self.context.settle()
        if accept and question.kind == QuestionKind.FELLOWSHIP:
            self.context.publish(OfferAccepted())
        self._close(question.kind, question.context)

    def _close(self, kind: int, context: int) -> None:
        self.update(
            questions=tuple(q for q in self.state.questions if (q.kind, q.context) != (kind, context))
        )
