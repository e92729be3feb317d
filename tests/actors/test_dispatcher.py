import threading
from math import inf

import pytest
from structlog.testing import capture_logs

from actors.dispatcher import TIMERS_AT_A_TIME, Dispatcher, in_a_turn
from actors.shared import SharedActor
from tests.virtual import MemoryNetwork, VirtualClock

TIMEOUT = 5


class Sleeper:
    """Each turn takes `cost` seconds and moves on to the next of its deadlines."""

    def __init__(self, dispatcher, *deadlines, cost=0):
        self.clock, self.cost = dispatcher.clock, cost
        self.deadline, self.deadlines = inf, iter(deadlines)
        self.turns = []
        dispatcher.schedule(self)

    def __str__(self):
        return "sleeper"

    def take_turn(self):
        assert in_a_turn()
        self.turns.append(self.clock.time)
        self.clock.time += self.cost
        self.deadline = next(self.deadlines, inf)


class Caller(SharedActor):
    def on_receive(self, message):
        return message()


class Bed:
    """A network on which only `wake` ends a wait."""

    def __init__(self):
        self.asleep, self.woken = threading.Event(), threading.Semaphore(0)
        self.timeouts = []

    def wait(self, timeout):
        self.timeouts.append(timeout)
        if timeout != 0:
            self.asleep.set()
            self.woken.acquire(timeout=2 * TIMEOUT)

    def wake(self):
        self.woken.release()


@pytest.fixture
def dispatcher():
    clock = VirtualClock()
    clock.time = 0
    return Dispatcher(clock, MemoryNetwork(clock))


@pytest.fixture
def asleep():
    """An actor whose dispatcher sleeps on a thread of its own."""
    dispatcher = Dispatcher(VirtualClock(), Bed())
    ref = Caller.start(dispatcher)
    thread = threading.Thread(target=dispatcher.run, name="sleepy", daemon=True)
    thread.start()
    assert dispatcher.network.asleep.wait(TIMEOUT)
    assert dispatcher.network.timeouts == [None]
    yield ref
    ref.stop(block=False)
    dispatcher.network.wake()
    thread.join(TIMEOUT)
    assert not thread.is_alive(), "`run` must end with its last actor"


def run_out(dispatcher):
    while dispatcher.deadline < inf:
        dispatcher.clock.time = max(dispatcher.clock.time, dispatcher.deadline)
        dispatcher.step()


def test_each_actor_gets_its_turns_at_its_own_deadlines(dispatcher):
    first, second = Sleeper(dispatcher, 5, 7), Sleeper(dispatcher, 5, 6)
    run_out(dispatcher)
    assert (first.turns, second.turns, in_a_turn()) == ([0, 5, 7], [0, 5, 6], False)


@pytest.mark.parametrize(("others", "share"), [(1, TIMERS_AT_A_TIME), (100, 100)])
def test_a_wave_of_deadlines_shares_the_steps_with_other_work(dispatcher, others, share):
    wave = [Sleeper(dispatcher, 1) for _ in range(200)]
    dispatcher.step()
    dispatcher.clock.time = 1
    called = [Sleeper(dispatcher) for _ in range(others)]
    dispatcher.step()
    assert [each.turns for each in called] == [[1]] * others
    assert [len(each.turns) for each in wave] == [2] * share + [1] * (200 - share)
    while dispatcher.deadline <= 1:
        dispatcher.step()
    assert [each.turns for each in wave] == [[0, 1]] * 200


def test_an_idle_actor_does_not_tick(dispatcher):
    idle, busy = Sleeper(dispatcher), Sleeper(dispatcher, *range(1, 50))
    run_out(dispatcher)
    assert (len(idle.turns), len(busy.turns)) == (1, 50)


@pytest.mark.parametrize(("moved_to", "later_turns"), [(2, [2]), (9, [9]), (5, [5]), (inf, [])])
def test_only_the_latest_deadline_brings_a_turn(dispatcher, moved_to, later_turns):
    actor = Sleeper(dispatcher, 5, moved_to)
    dispatcher.step()
    dispatcher.schedule(actor)
    run_out(dispatcher)
    assert actor.turns == [0, 0, *later_turns]


def test_many_reasons_for_a_turn_make_one_turn(dispatcher):
    actor = Sleeper(dispatcher, 5)
    dispatcher.step()
    dispatcher.clock.time = 5
    dispatcher.schedule(actor)
    dispatcher.schedule(actor)
    run_out(dispatcher)
    assert actor.turns == [0, 5]


@pytest.mark.parametrize(("cost", "warnings"), [(0.24, []), (0.3, [("warning", "sleeper", 0.3)])])
def test_a_slow_handler_is_named_in_a_warning(dispatcher, cost, warnings):
    Sleeper(dispatcher, cost=cost)
    with capture_logs() as logs:
        dispatcher.step()
    assert [(line["log_level"], line["actor"], line["seconds"]) for line in logs] == warnings


def test_an_ask_from_another_thread_wakes_a_sleeping_dispatcher(asleep):
    assert asleep.ask(lambda: threading.current_thread().name, timeout=TIMEOUT) == "sleepy"


def test_a_thread_that_runs_one_dispatcher_wakes_another(asleep, dispatcher):
    arrived = threading.Event()
    sender = Caller.start(dispatcher)
    sender.tell(lambda: (asleep.tell(arrived.set), sender.stop(block=False)))
    thread = threading.Thread(target=dispatcher.run, daemon=True)
    thread.start()
    thread.join(TIMEOUT)
    assert arrived.wait(TIMEOUT)


def test_no_ask_is_lost_between_sleeping_and_waking(asleep):
    assert [asleep.ask(lambda n=n: n, timeout=TIMEOUT) for n in range(300)] == list(range(300))
