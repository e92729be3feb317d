"""Real sockets, all on loopback and all opened here."""

import socket
import sys
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from queue import Queue

import pytest

from actors import system
from actors.system import MAX_BACKLOG, TURNS_PER_SECOND, SystemClock, SystemNetwork
from farm.transport.fragments import split
from farm.transport.packet import Headers, Packet
from farm.wire.chat import HearTell
from farm.wire.message import encode
from farm.wire.movement import UpdatePosition

LOOPBACK = "127.0.0.1"
TIMEOUT = 10


@pytest.fixture
def network():
    with closing(SystemNetwork()) as network:
        yield network


@pytest.fixture
def server():
    with listener() as server:
        yield server


def listener():
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.settimeout(TIMEOUT)
    server.bind((LOOPBACK, 0))
    return server


def address_of(client, server):
    client.send(b"hello", server.getsockname())
    data, address = server.recvfrom(64)
    assert data == b"hello"
    return address


def test_one_socket_hears_both_server_ports_and_datagrams_of_2048_bytes(network, server):
    readable = []
    with closing(network.open(LOOPBACK, lambda: readable.append(True))) as client, listener() as second:
        address = address_of(client, server)
        for source in (server, second):
            assert client.receive() is None
            source.sendto(bytes(2048), address)
            network.wait(TIMEOUT)
            assert client.receive() == (bytes(2048), source.getsockname())
    assert readable == [True, True]


def test_every_socket_has_a_port_of_its_own(network, server):
    with closing(network.open(LOOPBACK, int)) as first, closing(network.open(LOOPBACK, int)) as second:
        assert address_of(first, server) != address_of(second, server)


def test_a_closed_socket_is_no_longer_watched(network, server):
    readable = []
    with closing(network.open(LOOPBACK, lambda: readable.append(True))) as client:
        server.sendto(b"unread", address_of(client, server))
    network.wait(0)
    assert readable == []


def test_what_cannot_be_sent_counts_as_lost(network, server):
    with closing(network.open(LOOPBACK, int)) as client:
        client.send(bytes(70_000), server.getsockname())
        assert address_of(client, server)[0] == LOOPBACK


@pytest.mark.parametrize("reported", [False, True])
def test_an_icmp_error_leaves_the_socket_working(network, server, reported):
    address = server.getsockname()
    # The port stays ours, but is closed to everyone else.
    server.connect(address)
    with listener() as probe:
        probe.connect(address)
        probe.send(b"anyone?")
        with pytest.raises((ConnectionError, TimeoutError)) as answer:
            probe.recv(64)
    if answer.type is TimeoutError and sys.platform == "win32":
        pytest.skip("not even a plain socket hears of the closed port, as under Wine")
    assert answer.type is not TimeoutError

    with closing(network.open(LOOPBACK, int)) as client:
        raw = client._socket  # noqa: SLF001
        if reported:
            # Windows reports ICMP errors on any socket, and the others only on a connected one.
            raw.connect(address)
        for _ in range(3):
            client.send(b"anyone?", address)
            network.wait(TIMEOUT if reported else 0)
            assert client.receive() is None
        server.connect(raw.getsockname())
        server.sendto(b"back", address_of(client, server))
        network.wait(TIMEOUT)
        assert client.receive() == (b"back", address)


def test_a_wake_from_another_thread_ends_a_wait(network):
    sleeper = threading.Thread(target=network.wait, args=(None,), daemon=True)
    sleeper.start()
    network.wake()
    sleeper.join(TIMEOUT)
    assert not sleeper.is_alive()


def test_an_address_needs_no_look_up(network):
    answers = []
    network.resolve(LOOPBACK, answers.append)
    assert answers == [LOOPBACK]


def test_a_name_is_looked_up_without_blocking(network, monkeypatch):
    answers, may_answer = Queue(), threading.Event()
    monkeypatch.setattr(socket, "gethostbyname", lambda _: may_answer.wait(TIMEOUT) and LOOPBACK)
    network.resolve("shard.invalid", answers.put)
    assert answers.empty()
    may_answer.set()
    assert answers.get(timeout=TIMEOUT) == LOOPBACK


@pytest.mark.parametrize("error", [socket.gaierror(-2, "not known"), UnicodeError("label too long")])
def test_a_failed_look_up_is_handed_over_as_an_os_error(network, monkeypatch, error):
    def look_up(_):
        raise error

    answers = Queue()
    monkeypatch.setattr(socket, "gethostbyname", look_up)
    network.resolve("shard.invalid", answers.put)
    assert isinstance(answers.get(timeout=TIMEOUT), OSError)


def test_the_clock_for_people_is_the_wall_clock():
    assert time.time() <= SystemClock().unix_time() <= time.time()


def packet_of(message):
    return Packet(sequence=2, fragments=tuple(split(encode(message), 1, message.queue))).encode(key=1)


STEP = packet_of(
    UpdatePosition(guid=7, cell=1, origin=(0, 0, 0), instance=1, stamp=1, teleport_stamp=0, force_stamp=0)
)
TELL = packet_of(HearTell(text="psst", sender="Ash", guid=7, recipient=8))
ACK = Packet(headers=Headers(ack=2)).encode()


class Crowd:
    """Thirty sockets on a clock that stands still. `turns` has each turn's socket and datagrams."""

    def __init__(self, network, server, resources):
        self.network, self.server, self.time, self.turns = network, server, 100.0, []
        self.sockets = [
            resources.enter_context(closing(network.open(LOOPBACK, partial(self.take_turn, number))))
            for number in range(30)
        ]

    def take_turn(self, number):
        self.turns.append((number, [data for data, _ in iter(self.sockets[number].receive, None)]))

    def send(self, number, *datagrams):
        for each in datagrams:
            self.server.sendto(each, (LOOPBACK, self.sockets[number].port))

    def wait_until(self, condition):
        give_up_at = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < give_up_at
            self.network.wait(0.01)


@pytest.fixture
def crowd(network, server, monkeypatch):
    """It has had all the turns that it may, and socket 0 waits for the next."""
    with ExitStack() as resources:
        crowd = Crowd(network, server, resources)
        monkeypatch.setattr(SystemClock, "now", lambda: crowd.time)
        monkeypatch.setattr(system, "_BURST", 0)
        crowd.send(0, STEP)
        crowd.wait_until(lambda: crowd.turns)
        crowd.turns.clear()
        crowd.send(0, STEP)
        crowd.wait_until(lambda: crowd.sockets[0].backlog)
        yield crowd


def test_under_load_sockets_take_turns_in_order_and_each_gets_all_that_was_kept(crowd):
    for number in range(1, 30):
        crowd.send(number, STEP, STEP)
        crowd.wait_until(lambda number=number: len(crowd.sockets[number].backlog) == 2)
    assert crowd.turns == []
    for count in range(1, 31):
        crowd.time += 1.001 / TURNS_PER_SECOND
        crowd.network.wait(TIMEOUT)
        assert len(crowd.turns) == count
    assert crowd.turns == [(0, [STEP]), *((number, [STEP, STEP]) for number in range(1, 30))]


@pytest.mark.parametrize("pressing", [TELL, ACK, b"junk"], ids=["tell", "ack", "junk"])
def test_what_cannot_wait_brings_its_socket_a_turn_even_from_behind_a_burst(crowd, pressing):
    crowd.send(5, *[STEP] * 20, pressing)
    crowd.wait_until(lambda: crowd.turns)
    assert crowd.turns == [(5, [*[STEP] * 20, pressing])]


def test_a_hurried_socket_does_not_wait_for_its_turn(crowd):
    crowd.sockets[5].hurry(on=True)
    crowd.send(5, STEP)
    crowd.wait_until(lambda: crowd.turns)
    crowd.sockets[5].hurry(on=False)
    crowd.send(5, STEP)
    crowd.wait_until(lambda: crowd.sockets[5].backlog)
    assert crowd.turns == [(5, [STEP])]


def test_a_socket_keeps_only_so_much(crowd):
    crowd.send(5, *[STEP] * (MAX_BACKLOG + 1))
    crowd.wait_until(lambda: crowd.turns)
    assert crowd.turns == [(5, [STEP] * (MAX_BACKLOG + 1))]


def test_a_socket_that_is_closed_loses_its_turn_to_the_next(crowd):
    with closing(crowd.network.open(LOOPBACK, lambda: crowd.turns.append("closed"))) as closed:
        crowd.server.sendto(STEP, (LOOPBACK, closed.port))
        crowd.wait_until(lambda: closed.backlog)
    crowd.send(5, STEP)
    crowd.wait_until(lambda: crowd.sockets[5].backlog)
    for _ in range(2):
        crowd.time += 1.001 / TURNS_PER_SECOND
        crowd.network.wait(TIMEOUT)
    assert crowd.turns == [(0, [STEP]), (5, [STEP])]


def test_a_prompt_network_keeps_nothing_back(server, monkeypatch):
    monkeypatch.setattr(SystemClock, "now", lambda: 100.0)
    with closing(SystemNetwork(prompt=True)) as network, ExitStack() as resources:
        crowd = Crowd(network, server, resources)
        for number in range(2 * TURNS_PER_SECOND):
            crowd.send(number % 30, STEP)
            network.wait(TIMEOUT)
            assert len(crowd.turns) == number + 1
