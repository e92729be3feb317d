import json
import os
import queue
import stat
import threading
import time
from contextlib import suppress

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from actors.control import HANG_UP_BYTES, Control, ControlError
from farm.control.client import Client, NoFarmError
from farm.control.endpoint import read_endpoint
from farm.control.protocol import BAD_REQUEST, FAILED, MAX_REQUEST_BYTES, RequestError, encode_request

TIMEOUT = 10


class Farm:
    """A Control actor with a handler of a few commands."""

    def __init__(self, state_dir):
        self.commands = []
        self.held = queue.SimpleQueue()
        self.failures = queue.SimpleQueue()
        self.control = Control.start(state_dir, self.handle, self.failures.put)
        self.endpoint = read_endpoint(state_dir)

    def handle(self, request, respond):
        self.commands.append(request.command)
        match request.command:
            case "echo":
                respond.result(request.arguments)
            case "hold":
                self.held.put(respond)
            case "block":
                self.held.put(resume := threading.Event())
                resume.wait(TIMEOUT)
            case "quit":
                self.control.stop(block=False)
            case "stop":
                self.control.stop(block=False)
                respond.result("stopping")
            case "raise":
                raise RuntimeError("a bug")
            case _:
                respond.error(BAD_REQUEST, "unknown command")


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path)
    yield farm
    farm.control.stop(timeout=TIMEOUT)


@pytest.fixture
def client(farm, tmp_path):
    with Client(tmp_path) as client:
        assert client.endpoint == farm.endpoint
        yield client


@pytest.fixture
def context():
    context = zmq.Context()
    context.linger = 0
    yield context
    context.destroy(linger=0)


def plain_socket(context, endpoint, kind=zmq.DEALER):
    """A socket set up as docs/reference/control.md says, but not yet connected."""
    socket = context.socket(kind)
    socket.rcvtimeo = TIMEOUT * 1000
    socket.curve_serverkey = endpoint.server_key.encode()
    socket.curve_publickey = endpoint.client_key.encode()
    socket.curve_secretkey = endpoint.client_secret.encode()
    return socket


@pytest.fixture
def socket(context, farm):
    socket = plain_socket(context, farm.endpoint)
    socket.connect(farm.endpoint.address)
    return socket


def request(command):
    return encode_request(1, command, {}, time.time() + TIMEOUT)


def next_event(monitor):
    assert monitor.poll(TIMEOUT * 1000)
    return recv_monitor_message(monitor)["event"]


def test_a_request_gets_its_handlers_result(client):
    assert client.request("echo", {"name": "Örla", "list": [1, None]}) == {"name": "Örla", "list": [1, None]}


def test_a_refusal_carries_its_code_and_message(client):
    with pytest.raises(RequestError, match="unknown command") as refusal:
        client.request("dance")
    assert refusal.value.code == BAD_REQUEST


def test_a_req_socket_works_too(context, farm):
    socket = plain_socket(context, farm.endpoint, zmq.REQ)
    socket.connect(farm.endpoint.address)
    socket.send(request("echo"))
    assert socket.recv_json() == {"version": 1, "id": 1, "result": {}}


def test_an_answer_can_come_later_from_another_thread_while_others_are_served(farm, socket, client):
    socket.send(request("hold"))
    respond = farm.held.get(timeout=TIMEOUT)
    assert client.request("echo") == {}
    respond.result("at last")
    assert socket.recv_json()["result"] == "at last"


def test_an_answer_given_just_before_the_stop_arrives(farm, socket):
    socket.send(request("hold"))
    respond = farm.held.get(timeout=TIMEOUT)
    respond.result("goodbye")
    farm.control.stop(timeout=TIMEOUT)
    respond.result("too late, and harmless")
    assert socket.recv_json()["result"] == "goodbye"


def test_a_command_that_stops_the_farm_at_once_is_still_answered(client):
    assert client.request("stop") == "stopping"


def test_a_late_answer_is_not_taken_for_the_next_requests(farm, client):
    with pytest.raises(RequestError, match="did not answer"):
        client.request("hold", timeout=0.3)
    farm.held.get(timeout=TIMEOUT).result("late")
    assert client.request("echo") == {}


def test_a_handler_that_raises_fails_only_its_own_request(farm, client):
    with pytest.raises(RequestError, match="its log says why"):
        client.request("raise")
    assert client.request("echo") == {}
    assert farm.failures.empty()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        pytest.param(b"\xff not json", BAD_REQUEST, id="malformed"),
        pytest.param(
            encode_request(1, "big", {"text": "x" * MAX_REQUEST_BYTES}, 1e12), BAD_REQUEST, id="big"
        ),
        pytest.param(encode_request(1, "late", {}, deadline=1.0), FAILED, id="expired"),
    ],
)
def test_a_bad_request_is_refused_unrun_and_the_farm_goes_on(farm, socket, data, code):
    socket.send(data)
    assert socket.recv_json()["error"]["code"] == code
    socket.send(request("echo"))
    assert socket.recv_json()["result"] == {}
    assert farm.commands == ["echo"]


def test_a_huge_request_loses_its_connection_and_the_farm_goes_on(farm, socket, client):
    monitor = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
    socket.send(b" " * (HANG_UP_BYTES + 1))
    assert next_event(monitor) == zmq.EVENT_DISCONNECTED
    socket.disable_monitor()
    assert client.request("echo") == {}
    assert farm.commands == ["echo"]


def test_the_client_itself_refuses_a_request_that_would_lose_its_connection(client):
    with pytest.raises(RequestError, match="the limit is"):
        client.request("echo", {"text": "x" * HANG_UP_BYTES})


@pytest.mark.parametrize("credentials", ["another key", "no key"])
def test_a_client_without_the_key_is_turned_away(context, farm, client, credentials):
    if credentials == "no key":
        stranger = context.socket(zmq.DEALER)
    else:
        stranger = plain_socket(context, farm.endpoint)
        stranger.curve_publickey, stranger.curve_secretkey = zmq.curve_keypair()
    monitor = stranger.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    stranger.connect(farm.endpoint.address)
    # Once it has been turned away, a socket that is not told otherwise waits for ever to send.
    with suppress(zmq.Again):
        stranger.send(request("intrude"), zmq.DONTWAIT)
    assert next_event(monitor) == zmq.EVENT_DISCONNECTED
    stranger.disable_monitor()
    assert client.request("echo") == {}
    assert farm.commands == ["echo"]


def test_a_farm_that_ends_mid_request_is_no_farm(client):
    with pytest.raises(NoFarmError, match="has ended"):
        client.request("quit")


def test_control_json_names_this_process_on_loopback_and_goes_at_the_stop(farm, tmp_path):
    written = json.loads((tmp_path / "control.json").read_text())
    assert written["address"].startswith("tcp://127.0.0.1:")
    assert written["pid"] == os.getpid()
    farm.control.stop(timeout=TIMEOUT)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
@pytest.mark.usefixtures("farm")
def test_only_its_owner_can_read_control_json(tmp_path):
    assert stat.S_IMODE((tmp_path / "control.json").stat().st_mode) == 0o600


def test_a_start_up_error_reaches_the_starter(tmp_path):
    with pytest.raises(ControlError, match="missing: cannot listen for commands"):
        Farm(tmp_path / "missing")


def test_a_failure_of_the_actor_is_reported_and_takes_control_json_away(farm, socket, tmp_path, monkeypatch):
    monkeypatch.setattr("actors.control.parse_request", lambda *_: 1 / 0)
    socket.send(request("echo"))
    assert "ZeroDivisionError" in farm.failures.get(timeout=TIMEOUT)
    assert read_endpoint(tmp_path) is None


def test_a_request_that_times_out_in_the_socket_behind_a_slow_one_is_not_run(farm, socket, client):
    socket.send(request("block"))
    resume = farm.held.get(timeout=TIMEOUT)
    with pytest.raises(RequestError, match="did not answer"):
        client.request("late", timeout=0.05)
    resume.set()
    assert client.request("echo") == {}
    assert farm.commands == ["block", "echo"]
