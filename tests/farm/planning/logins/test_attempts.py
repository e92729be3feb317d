from random import Random

from farm.model.phase import Phase
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.planning.logins.attempts import Attempts
from farm.planning.planner import Planner
from farm.runtime.login.lifecycle import Ending, Leftover
from farm.runtime.login.refusals import Refusal, Retry
from farm.runtime.session import offline_snapshot
from tests.virtual import config_from, hands


def test_a_login_that_evicts_a_half_open_session_prolongs_its_place():
    (bot,) = Planner(config_from(hands(1)), [], Random(0)).bots.values()
    attempts = Attempts(bot, FactCache(), Random(0), Agenda(0, 0))
    for at, retry, leftover in (
        (3, Retry.UNREACHABLE, Leftover.HALF_OPEN),
        (17, Retry.IF_OUR_OWN, Leftover.TERMINATING),
    ):
        bot.snapshot = offline_snapshot(1, Ending(Refusal("any", retry, ""), at, Phase.CONNECTING, leftover))
        attempts.review(Agenda(at, 0))
    assert [attempts.places(Agenda(now, 0)) for now in (19, 21)] == [2, 0]
