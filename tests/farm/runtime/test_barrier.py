from farm.model.commands.world import Ping
from farm.model.phase import Phase
from farm.runtime.barrier import BarrierState
from farm.wire.chat import WeenieError
from farm.wire.login import LoginComplete, PingRequest, PingResponse
from farm.wire.objects import PlayerCreate
from tests.sessions import ME, created, in_phase, in_world


def settle(bot, passed, *names):
    for name in names:
        bot.session.context.settle(lambda _, name=name: passed.append(name))
    return bot.poll()


def test_one_ping_settles_everything_of_its_tick_and_nothing_later():
    passed = []
    bot = settle(settle(in_world(), passed, "a", "b"), passed, "c")
    assert (bot.sent(), passed) == ([PingRequest()] * 2, [])
    assert (bot.feed(PingResponse())[BarrierState].settled, passed) == (False, ["a", "b"])
    assert (bot.feed(PingResponse())[BarrierState].settled, passed) == (True, ["a", "b", "c"])


def test_an_unasked_ping_response_is_not_saved_up():
    assert not settle(in_world().feed(PingResponse()), [], "a")[BarrierState].settled


def test_the_ping_waits_until_the_server_takes_actions():
    bot = settle(in_phase(Phase.ENTERING), [], "a")
    assert bot.sent() == []
    assert bot.feed(PlayerCreate(guid=ME), created()).sent() == [LoginComplete(), PingRequest()]


def test_a_server_that_ignores_pings_holds_things_up_for_60_seconds():
    passed = []
    bot = settle(in_world(), passed, "a")
    assert (bot.wait(59)[BarrierState].settled, passed) == (False, [])
    assert (bot.wait(1)[BarrierState].settled, passed) == (True, ["a"])


def test_nothing_is_called_back_in_a_later_generation():
    passed = []
    bot = settle(in_world(), passed, "a").log_off().enter().feed(PingResponse()).wait(61)
    assert (bot[BarrierState].settled, passed) == (True, [])


def test_a_users_ping_is_done_by_its_own_answer_and_unsettles_nothing():
    passed, bot = [], in_world()
    outcome = bot.ask(Ping())
    assert (bot.sent(), bot[BarrierState].settled, outcome) == ([PingRequest()], True, [])
    settle(bot, passed, "a").feed(PingResponse())
    assert (outcome[0].ok, passed, bot[BarrierState].settled) == (True, [], False)


def test_a_users_ping_does_not_take_the_replies_to_an_action_before_it():
    replies, bot = [], in_world()
    bot.session.context.settle(replies.append)
    bot.ask(Ping())
    bot.feed(WeenieError(error=0x001D), PingResponse(), PingResponse())
    assert replies[0].failure


def test_a_users_ping_that_is_never_answered_fails():
    bot = in_world()
    outcome = bot.ask(Ping())
    bot.wait(60)
    assert (outcome[0].ok, outcome[0].detail) == (False, "no answer within 60 s")
