import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from actors.control import Control
from actors.feed import Feed
from farm.control.client import Client, NoFarmError
from farm.control.endpoint import read_endpoint
from farm.control.subscriber import Subscriber
from farm.model.entry import Entry
from tests.processes import eventually

TIMEOUT = 10
QUEUE = 20


class Farm:
    """A Control actor with short queues, whose thread the command `hold` keeps busy until `resume` is set."""

    def __init__(self, state_dir):
        self.feed = Feed()
        self.holding, self.resume = threading.Event(), threading.Event()
        self.control = Control.start(state_dir, self.handle, print, self.feed)

    def handle(self, request, respond):
        if request.command == "hold":
            self.holding.set()
            self.resume.wait(TIMEOUT)
        respond.result("done")

    def publish(self, number, kind="tell", text=""):
        self.feed.publish(Entry(time=0, kind=kind, data={"text": text}), number)


@pytest.fixture
def farm(tmp_path, monkeypatch):
    monkeypatch.setattr("actors.control.MAX_QUEUED_EVENTS", QUEUE)
    monkeypatch.setattr("farm.control.publisher.MAX_QUEUED_EVENTS", QUEUE)
    monkeypatch.setattr("farm.control.subscriber.MARK_INTERVAL", 0.02)
    farm = Farm(tmp_path)
    yield farm
    farm.resume.set()
    farm.control.stop(timeout=TIMEOUT)


def test_the_first_event_after_subscribing_is_never_lost(farm, tmp_path):
    for number in range(20):
        with Subscriber(tmp_path) as subscriber:
            farm.publish(number)
            assert subscriber.receive(TIMEOUT)["id"] == number


def test_each_subscriber_gets_its_own_kinds_and_others_do_not_count_as_missed(farm, tmp_path):
    with Subscriber(tmp_path) as everything, Subscriber(tmp_path, ["death", "fellowship"]) as deaths:
        for number, kind in enumerate(["fellowship_changed", "death", "tell"]):
            farm.publish(number, kind)
        assert [everything.receive(TIMEOUT)["id"] for _ in range(3)] == [0, 1, 2]
        assert deaths.receive(TIMEOUT)["id"] == 1
        assert deaths.receive(0.05) is None


def test_the_feed_is_listened_to_only_while_somebody_subscribes(farm, tmp_path):
    assert not farm.feed.wants_chat
    with Subscriber(tmp_path):
        assert farm.feed.wants_chat
    eventually(lambda: not farm.feed.wants_chat)


def test_a_stalled_subscriber_holds_nobody_up_and_is_told_how_many_it_missed(farm, tmp_path, monkeypatch):
    monkeypatch.setattr("farm.control.subscriber.MAX_UNREAD_EVENTS", 1)
    total = 200
    with Subscriber(tmp_path) as stalled, Subscriber(tmp_path) as brisk, Client(tmp_path) as client:
        for number in range(total):
            farm.publish(number, text="x" * 100_000)
            assert brisk.receive(TIMEOUT)["id"] == number
        assert client.request("status") == "done"
        expected, missed = 0, 0
        while expected < total:
            event = stalled.receive(TIMEOUT)
            assert event["id"] in {expected, None}
            missed += event["data"].get("count", 0)
            expected += event["data"].get("count", 1)
        assert (expected, missed > 0) == (total, True)


def test_a_busy_control_thread_keeps_the_newest_events_and_even_a_last_loss_is_told(farm, tmp_path):
    with (
        Subscriber(tmp_path, ["tell"]) as tells,
        Subscriber(tmp_path, ["death"]) as deaths,
        Client(tmp_path) as client,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(client.request, "hold")
        assert farm.holding.wait(TIMEOUT)
        farm.publish(0, "death")
        for number in range(QUEUE + 5):
            farm.publish(number)
        farm.resume.set()
        lost = tells.receive(TIMEOUT)
        assert (lost["kind"], lost["id"], lost["data"]) == ("missed", None, {"count": 5})
        assert tells.receive(TIMEOUT).keys() == lost.keys()
        assert deaths.receive(TIMEOUT)["data"] == {"count": 1}


def test_the_last_events_are_read_before_the_farm_counts_as_gone(farm, tmp_path):
    with Subscriber(tmp_path) as subscriber:
        farm.publish(1)
        farm.control.stop(timeout=TIMEOUT)
        assert subscriber.receive(TIMEOUT)["id"] == 1
        with pytest.raises(NoFarmError, match="has ended"):
            subscriber.receive(TIMEOUT)
    with pytest.raises(NoFarmError, match="no farm is running"):
        Subscriber(tmp_path)


@pytest.mark.parametrize("credentials", ["another key", "no key"])
def test_a_subscriber_without_the_key_gets_no_events(farm, tmp_path, credentials):
    endpoint = read_endpoint(tmp_path)
    with zmq.Context() as context, context.socket(zmq.SUB) as stranger, Subscriber(tmp_path) as owner:
        stranger.linger = 0
        if credentials == "another key":
            stranger.curve_serverkey = endpoint.server_key.encode()
            stranger.curve_publickey, stranger.curve_secretkey = zmq.curve_keypair()
        stranger.subscribe(b"")
        with stranger.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED) as monitor:
            stranger.connect(endpoint.events_address)
            assert monitor.poll(TIMEOUT * 1000)
            outcome = recv_monitor_message(monitor)["event"]
            stranger.disable_monitor()
        farm.publish(1)
        assert owner.receive(TIMEOUT)["id"] == 1
        assert (outcome, stranger.poll(0)) == (zmq.EVENT_DISCONNECTED, 0)


def test_a_subscriber_imports_nothing_heavy():
    program = "import sys, farm.control.subscriber; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"pydantic", "sqlalchemy", "pykka", "structlog"}.isdisjoint(loaded.stdout.split())
