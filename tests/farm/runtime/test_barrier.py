from farm.runtime.barrier import BarrierState
from farm.runtime.phase import Phase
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
