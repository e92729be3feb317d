import signal
import sys
import time

import pytest
import zmq

from actors.coordinator import STOP_TIMEOUT
from farm.control.endpoint import read_endpoint
from farm.control.protocol import encode_request
from tests.processes import eventually
from tests.virtual import hands, labels

ACCOUNTS, QUEUED = 11, 10_000


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send this to a child")
def test_sigterm_behind_10000_queued_commands_logs_everyone_off_and_writes_history(folder, user, server):
    folder.configure(server.port, hands(ACCOUNTS, 1))
    farm = folder.start("run")
    user("wait --timeout 60")
    endpoint = read_endpoint(folder.path / "farm.state")
    with zmq.Context() as context, context.socket(zmq.DEALER) as flood:
        flood.linger = flood.sndhwm = flood.rcvhwm = 0
        flood.rcvtimeo = 60_000
        flood.curve_serverkey = endpoint.server_key.encode()
        flood.curve_publickey = endpoint.client_key.encode()
        flood.curve_secretkey = endpoint.client_secret.encode()
        flood.connect(endpoint.address)

        def send(command, **arguments):
            flood.send(encode_request(1, command, arguments, time.time() + 86400))

        # Each leaves ten commands waiting for their turn. The answer shows that all have been taken.
        for _ in range(QUEUED // 10 // 250):
            for _ in range(250):
                send("say", target="all", text="later", stagger=3600)
            send("look", target="h02")
            assert "nearby" in flood.recv_json()["result"]["results"][0]
        # And as many again are still in the socket.
        for _ in range(QUEUED):
            send("say", target="h02", text="never mind")
        farm.send_signal(signal.SIGTERM)
        assert farm.wait(STOP_TIMEOUT) == 0, folder.log

    assert server.call(lambda running: len(running.world.players)) == 0
    eventually(lambda: server.call(lambda running: running.world.live_sessions) == 0, within=30)
    last = {event["account"]: event["data"] for event in user.history("--kind state_changed")}
    assert last == {
        label: {"from": "logging_off", "to": "offline", "reason": None} for label in labels(1, ACCOUNTS)
    }
