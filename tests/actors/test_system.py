"""Real sockets, all on loopback and all opened here."""

import socket
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from queue import Queue

import pytest

from actors.system import SystemClock, SystemNetwork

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


def flooded(network, server, resources, turns):
    """Thirty sockets that stay readable. Each notes its turns."""
    for number in range(30):
        client = resources.enter_context(closing(network.open(LOOPBACK, partial(turns.append, number))))
        server.sendto(b"unread", address_of(client, server))


def test_under_load_sockets_take_turns_a_few_at_a_time_and_none_is_left_out(network, server):
    turns, most_at_once = [], 0
    with ExitStack() as resources:
        flooded(network, server, resources, turns)
        while len(turns) < 300:
            before = len(turns)
            network.wait(TIMEOUT)
            most_at_once = max(most_at_once, len(turns) - before)
    assert most_at_once < 10
    assert Counter(turns[:300]) == dict.fromkeys(range(30), 10)


def test_a_prompt_network_gives_every_readable_socket_its_turn_at_once(server):
    turns = []
    with closing(SystemNetwork(prompt=True)) as network, ExitStack() as resources:
        flooded(network, server, resources, turns)
        for _ in range(10):
            network.wait(TIMEOUT)
    assert len(turns) == 300


def test_a_hurried_socket_does_not_wait_for_its_turn(network, server):
    turns, hurried = [], []
    with ExitStack() as resources:
        flooded(network, server, resources, turns)
        client = resources.enter_context(closing(network.open(LOOPBACK, lambda: hurried.append(len(turns)))))
        network.wait(TIMEOUT)
        server.sendto(b"answer", address_of(client, server))
        network.wait(TIMEOUT)
        assert hurried == []
        client.hurry(on=True)
        network.wait(TIMEOUT)
        client.hurry(on=False)
        network.wait(TIMEOUT)
        client.hurry(on=True)
    assert (len(hurried), len(turns)) == (1, 20)
