"""Asking a running farm. Light to import, since every `farm status` pays for it."""

import itertools
import json
import math
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import zmq

from farm.control.endpoint import FILE_NAME, Endpoint, read_endpoint
from farm.control.protocol import FAILED, RequestError, check_size, encode_request, result_of

CONNECT_TIMEOUT = 2.0
REQUEST_TIMEOUT = 10.0
ORDER_TIMEOUT = 180.0
"""For a request that waits for the game."""
_LAST_REPLY_GRACE = 0.1
"""ZeroMQ can report a hang-up before it hands over the reply that came ahead of it."""

_LOST = zmq.EVENT_CLOSED | zmq.EVENT_CONNECT_RETRIED | zmq.EVENT_DISCONNECTED


class NoFarmError(Exception):
    """No farm is running on this state folder, or it ended before it answered."""


class Connection:
    """A connection to a socket of the farm that runs on `state_dir`. It notices when the farm goes."""

    def __init__(self, state_dir: Path, socket_type: int, connect_timeout: float) -> None:
        self.endpoint = _find(state_dir)
        self._context = zmq.Context()
        self._socket = self._context.socket(socket_type)
        # ZeroMQ would reconnect for ever in silence; only its monitor tells a dead farm from a slow one.
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | _LOST)
        try:
            self._connect(state_dir, connect_timeout)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._context.closed:
            self._socket.disable_monitor()
            self._context.destroy(linger=0)

    def _connect(self, state_dir: Path, timeout: float) -> None:
        self._socket.curve_serverkey = self.endpoint.server_key.encode()
        self._socket.curve_publickey = self.endpoint.client_key.encode()
        self._socket.curve_secretkey = self.endpoint.client_secret.encode()
        for_events = self._socket.type == zmq.SUB
        self._socket.connect(self.endpoint.events_address if for_events else self.endpoint.address)
        if not self._monitor.poll(_milliseconds(timeout)):
            raise self._silent(state_dir)
        # The first two bytes name the event. pyzmq's own reader would import asyncio, which is slow.
        event = int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder)
        if event != zmq.EVENT_HANDSHAKE_SUCCEEDED:
            raise _not_running(state_dir)

    def _receive(self, give_up_at: float) -> bytes | None:
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._monitor, zmq.POLLIN)
        if not poller.poll(_milliseconds(give_up_at - time.monotonic())):
            return None
        if not self._socket.poll(_milliseconds(_LAST_REPLY_GRACE)):
            raise self._gone()
        return self._socket.recv()

    def _gone(self) -> NoFarmError:
        return NoFarmError(f"the farm (pid {self.endpoint.pid}) has ended")

    def _silent(self, state_dir: Path) -> NoFarmError:
        return NoFarmError(
            f"no farm answers on {state_dir}; the last one (pid {self.endpoint.pid}) is gone or suspended"
        )


class Client(Connection):
    """Asks the farm that runs on `state_dir`, from one thread. Raises `NoFarmError`."""

    def __init__(self, state_dir: Path, connect_timeout: float = CONNECT_TIMEOUT) -> None:
        self._ids = itertools.count(1)
        super().__init__(state_dir, zmq.DEALER, connect_timeout)

    def request(
        self, command: str, arguments: Mapping[str, object] | None = None, timeout: float = REQUEST_TIMEOUT
    ) -> Any:  # noqa: ANN401 - JSON, in the shape that the command gives
        """The command's result. Raises `RequestError` or `NoFarmError`.

        A request that the farm has not begun within `timeout` seconds is never run.
        """
        request_id = next(self._ids)
        request = encode_request(request_id, command, arguments or {}, time.time() + timeout)
        check_size(request)
        give_up_at = time.monotonic() + timeout
        if self._monitor.poll(0):
            raise self._gone()
        self._socket.send(request)
        while (data := self._receive(give_up_at)) is not None:
            reply = json.loads(data)
            # Any other id belongs to an earlier request that timed out.
            if reply["id"] in {request_id, None}:
                return result_of(reply)
        raise RequestError(FAILED, f"the farm (pid {self.endpoint.pid}) did not answer within {timeout:g} s")


def _find(state_dir: Path) -> Endpoint:
    try:
        endpoint = read_endpoint(state_dir)
    except OSError as error:
        raise RequestError(
            FAILED,
            f"{state_dir / FILE_NAME}: cannot be read: {error.strerror}; only the user who runs a farm can "
            "talk to it, and no other program may keep this file locked",
        ) from error
    if endpoint is None:
        raise _not_running(state_dir)
    return endpoint


def _not_running(state_dir: Path) -> NoFarmError:
    from farm.control.presence import present  # noqa: PLC0415 - only a failure should pay for it

    if pids := present(state_dir):
        return NoFarmError(
            f"the farm (pid {pids[0]}) is still starting, or just ending; `farm wait` waits for a start"
        )
    return NoFarmError(f"no farm is running on {state_dir}; start one with `farm run`")


def _milliseconds(seconds: float) -> int:
    return max(0, math.ceil(seconds * 1000))
