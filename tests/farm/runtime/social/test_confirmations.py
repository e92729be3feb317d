import pytest

from farm.runtime.social.confirmations import Answer, ConfirmationsState
from farm.runtime.social.fellowship import CreateFellowship
from farm.wire.confirmations import ConfirmationDone, ConfirmationRequest, ConfirmationResponse, QuestionKind
from farm.wire.login import PingRequest
from tests.sessions import ME, fellowship, in_world

OFFER = ConfirmationRequest(kind=QuestionKind.FELLOWSHIP, context=1, text="Orla")
OATH = ConfirmationRequest(kind=QuestionKind.ALLEGIANCE, context=2, text="Pell")


def response(question, accept):
    return ConfirmationResponse(kind=question.kind, context=question.context, accept=accept)


def test_one_question_of_each_kind_is_open_and_none_is_answered_unasked():
    newer = ConfirmationRequest(kind=QuestionKind.FELLOWSHIP, context=3, text="Lorn")
    bot = in_world().feed(OFFER, OATH, newer)
    assert (bot[ConfirmationsState].questions, bot.sent()) == ((OATH, newer), [])
    assert bot[ConfirmationsState].question(QuestionKind.FELLOWSHIP) == newer


@pytest.mark.parametrize("accept", [True, False])
def test_an_answer_repeats_kind_and_context_and_closes_the_question(accept):
    bot = in_world().feed(OFFER, OATH).execute(Answer(OFFER, accept))
    assert (bot.sent(), bot[ConfirmationsState].questions) == (
        [response(OFFER, accept), PingRequest()],
        (OATH,),
    )
    assert bot.refusal(Answer(OFFER, accept)) == "the question is no longer open"


def test_an_offer_is_declined_inside_a_fellowship_or_while_creating_one():
    for bot in (in_world().feed(fellowship(ME)), in_world().execute(CreateFellowship("Leeks"))):
        bot.feed(OFFER, OATH).execute(Answer(OFFER, accept=True), Answer(OATH, accept=True))
        assert bot.sent(ConfirmationResponse) == [response(OFFER, False), response(OATH, True)]


@pytest.mark.parametrize("kind", QuestionKind)
def test_a_withdrawn_question_is_refused_unless_the_server_closes_it_itself(kind):
    question = ConfirmationRequest(kind=kind, context=9, text="Well?")
    bot = in_world().feed(question, ConfirmationDone(kind=kind, context=9))
    assert bot.sent() == ([response(question, False)] if kind in {2, 3, 5, 6, 7} else [])
    assert bot[ConfirmationsState].questions == ()


def test_the_withdrawal_of_an_older_question_leaves_the_newer_open():
    bot = in_world().feed(OFFER, ConfirmationDone(kind=OFFER.kind, context=7))
    assert bot[ConfirmationsState].questions == (OFFER,)
