import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import zmq

from farm.control.client import Client, NoFarmError
from farm.control.endpoint import Endpoint, publish, read_endpoint


@pytest.fixture
def port():
    """A port of this test's own, on which nothing listens yet."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.fixture
def endpoint(port):
    public, secret = (key.decode() for key in zmq.curve_keypair())
    address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
    return Endpoint(address, address, public, public, secret, pid=4242)


@pytest.mark.parametrize("content", [None, b"", b"\xff", b"[]", b'{"address": 5}'])
def test_a_missing_or_garbled_control_json_means_no_farm(tmp_path, content):
    if content is not None:
        (tmp_path / "control.json").write_bytes(content)
    with pytest.raises(NoFarmError, match="no farm is running"):
        Client(tmp_path)


def test_only_a_loopback_address_and_whole_keys_are_believed(tmp_path, endpoint):
    publish(tmp_path, endpoint)
    assert read_endpoint(tmp_path) == endpoint
    for spoilt in (replace(endpoint, address="inproc://elsewhere"), replace(endpoint, server_key="short")):
        publish(tmp_path, spoilt)
        assert read_endpoint(tmp_path) is None


def test_a_stale_control_json_means_no_farm(tmp_path, endpoint):
    publish(tmp_path, endpoint)
    with pytest.raises(NoFarmError):
        Client(tmp_path)


def test_a_port_that_accepts_but_stays_silent_means_no_farm(tmp_path, endpoint, port):
    port.listen()
    publish(tmp_path, endpoint)
    with pytest.raises(NoFarmError, match="pid 4242"):
        Client(tmp_path, connect_timeout=0.1)


def test_farm_status_imports_nothing_heavy():
    program = "import sys, farm.cli.commands.status; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"pydantic", "sqlalchemy", "pykka", "structlog"}.isdisjoint(loaded.stdout.split())
