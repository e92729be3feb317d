"""Oaths of allegiance."""

from farm.planning.agenda import Agenda
from farm.planning.bot import Bot
from farm.runtime.confirmations import Answer, ConfirmationsState
from farm.runtime.names import same_name
from farm.wire.confirmations import QuestionKind


def answer_oath(bot: Bot, agenda: Agenda) -> None:
    """Accept an expected vassal, and decline anyone else: an open question keeps every other oath out."""
    question = bot.snapshot[ConfirmationsState].question(QuestionKind.ALLEGIANCE)
    if question and bot.playing and bot.current:
        expected = any(same_name(name, question.text) for name in bot.expected_vassals)
        agenda.order(bot, Answer(question, accept=expected))
