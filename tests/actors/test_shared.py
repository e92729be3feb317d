"""pykka's actor contract and the guards, on a dispatcher that is stepped by hand."""

import sys

import pykka
import pytest

from actors.dispatcher import Dispatcher
from actors.inbox import InboxFullError, Latest, Urgent
from actors.shared import SharedActor
from tests.virtual import MemoryNetwork, VirtualClock


class Probe(SharedActor):
    """Notes what happens to it. It calls a message that is a function, and `hooks` in those hooks."""

    messages_per_turn = 3
    inbox_bound = 10

    def __init__(self, dispatcher, seen, **hooks):
        super().__init__(dispatcher)
        self.colour = "red"
        self._seen, self._hooks = seen, hooks

    def double(self, number):
        return 2 * number

    def on_receive(self, message):
        if callable(message):
            return message()
        self._seen.append(message)
        return message

    def on_start(self):
        self._hook("start")

    def on_tick(self):
        self._hook("tick")

    def on_stop(self):
        self._hook("stop")

    def on_failure(self, exception_type, _value, _traceback):
        self._seen.append(exception_type)
        self._hooks.get("failure", int)()

    def _hook(self, name):
        self._seen.append(name)
        self._hooks.get(name, int)()


class Reading(Latest):
    values: tuple

    def replacing(self, older):
        return Reading(older.values + self.values)


def fail():
    raise KeyError("a bug")


def interrupt():
    raise KeyboardInterrupt


def result(future):
    return future.get(timeout=0)


@pytest.fixture
def dispatcher():
    clock = VirtualClock()
    dispatcher = Dispatcher(clock, MemoryNetwork(clock))
    yield dispatcher
    for actor in dispatcher.living:
        pykka.ActorRegistry.unregister(actor.actor_ref)


@pytest.fixture
def seen():
    return []


@pytest.fixture
def ref(dispatcher, seen):
    ref = Probe.start(dispatcher, seen)
    dispatcher.step()
    seen.clear()
    return ref


def test_an_actor_starts_on_the_dispatcher_and_then_takes_its_messages_in_order(dispatcher, seen):
    ref = Probe.start(dispatcher, seen)
    ref.tell("a")
    ref.tell("b")
    assert (seen, pykka.ActorRegistry.get_by_urn(ref.actor_urn)) == ([], ref)
    dispatcher.step()
    assert seen == ["start", "a", "b", "tick"]


def test_an_ask_is_answered(dispatcher, ref):
    future = ref.ask("echo", block=False)
    dispatcher.step()
    assert result(future) == "echo"


def test_a_proxy_calls_methods_and_reads_attributes(dispatcher, ref):
    proxy = ref.proxy()
    futures = [proxy.double(21), proxy.colour]
    dispatcher.step()
    assert [result(future) for future in futures] == [42, "red"]


def test_a_stopped_actor_is_gone(dispatcher, ref, seen):
    stopped = ref.stop(block=False)
    dispatcher.step()
    assert (result(stopped), seen, dispatcher.living) == (True, ["stop"], set())
    assert (result(ref.stop(block=False)), pykka.ActorRegistry.get_by_urn(ref.actor_urn)) == (False, None)
    with pytest.raises(pykka.ActorDeadError):
        ref.tell("late")


def test_a_stop_does_not_queue_and_fails_every_ask_that_it_overtakes(dispatcher, ref, seen):
    futures = [ref.ask(number, block=False) for number in range(Probe.inbox_bound)]
    ref.stop(block=False)
    dispatcher.step()
    assert seen == ["stop"]
    for future in futures:
        with pytest.raises(pykka.ActorDeadError):
            result(future)


def test_an_ask_that_races_with_the_last_turn_of_the_dispatcher_fails(dispatcher, ref, monkeypatch):
    def alive_but_not_for_long():
        monkeypatch.undo()
        ref.stop(block=False)
        dispatcher.step()
        return True

    monkeypatch.setattr(ref, "is_alive", alive_but_not_for_long)
    with pytest.raises(pykka.ActorDeadError):
        result(ref.ask("late", block=False))


def test_a_failure_under_tell_ends_the_actor_without_on_stop(dispatcher, ref, seen):
    ref.tell(fail)
    ref.tell("never")
    dispatcher.step()
    assert (seen, ref.is_alive(), dispatcher.living) == ([KeyError], False, set())


def test_a_failure_under_ask_goes_to_the_asker_and_the_actor_lives(dispatcher, ref, seen):
    future = ref.ask(fail, block=False)
    dispatcher.step()
    with pytest.raises(KeyError):
        result(future)
    assert (seen, ref.is_alive()) == (["tick"], True)


@pytest.mark.parametrize(("hook", "before"), [("start", ["start"]), ("tick", ["start", "tick"])])
def test_a_failure_in_a_hook_reaches_on_failure(dispatcher, seen, hook, before):
    ref = Probe.start(dispatcher, seen, **{hook: fail})
    dispatcher.step()
    assert (seen, ref.is_alive()) == ([*before, KeyError], False)


@pytest.mark.parametrize("harm", [sys.exit, interrupt, fail])
@pytest.mark.parametrize("place", ["start", "receive", "tick", "stop", "failure"])
def test_nothing_that_an_actor_raises_harms_its_neighbour(dispatcher, ref, seen, place, harm):
    culprit = Probe.start(dispatcher, [], **{place: harm})
    if place == "stop":
        culprit.stop(block=False)
    else:
        culprit.tell({"receive": harm, "failure": fail}.get(place, "fine"))
    ref.tell("still here")
    try:
        dispatcher.step()
    except BaseException as error:  # noqa: BLE001
        pytest.fail(f"{error!r} reached the dispatcher")
    assert (seen, culprit.is_alive(), len(dispatcher.living)) == (["still here", "tick"], False, 1)


def test_an_occupied_actor_that_fails_gets_no_further_tick(dispatcher, seen):
    actor = Probe(dispatcher, seen, tick=fail)
    actor.occupied = True
    actor.take_turn()
    assert seen == ["tick", KeyError]


def test_a_busy_actor_yields_after_its_messages_per_turn(dispatcher, ref, seen):
    for number in range(5):
        ref.tell(number)
    Probe.start(dispatcher, seen)
    dispatcher.step()
    dispatcher.step()
    assert seen == [0, 1, 2, "tick", "start", "tick", 3, 4, "tick"]


@pytest.mark.parametrize(
    "block",
    [lambda ref: ref.ask("echo"), lambda ref: ref.proxy().double(1).get(), lambda ref: ref.stop()],
    ids=["ask", "get", "stop"],
)
def test_waiting_on_the_dispatcher_is_an_error_and_not_a_deadlock(dispatcher, ref, block):
    future = ref.ask(lambda: block(ref), block=False)
    dispatcher.step()
    with pytest.raises(RuntimeError, match="must not wait"):
        result(future)


def test_a_full_inbox_refuses_tell_and_ask_but_not_what_is_urgent_or_latest(dispatcher, ref, seen):
    for number in range(Probe.inbox_bound):
        ref.tell(number)
    with pytest.raises(InboxFullError):
        ref.tell("one too many")
    with pytest.raises(InboxFullError):
        result(ref.ask("another", block=False))
    ref.tell(Reading((1,)))
    ref.tell(Urgent())
    for _ in range(4):
        dispatcher.step()
    assert [each for each in seen if each != "tick"] == [Urgent(), *range(10), Reading((1,))]


def test_the_latest_message_wins_and_may_keep_something_of_the_older(dispatcher, ref, seen):
    for message in (Reading((1,)), Latest(), Reading((2,)), Latest()):
        ref.tell(message)
    dispatcher.step()
    assert seen == [Reading((1, 2)), Latest(), "tick"]


def test_every_ask_gets_its_answer_even_with_a_latest_message(dispatcher, ref):
    futures = [ref.ask(Reading((number,)), block=False) for number in (1, 2)]
    dispatcher.step()
    assert [result(future) for future in futures] == [Reading((1,)), Reading((2,))]
