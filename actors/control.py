"""The Control actor: the only thread that touches the farm's ZeroMQ sockets."""

import os
import queue
import socket
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pykka
import structlog
import zmq
from zmq.utils import z85

from actors.feed import Feed
from actors.inbox import tell_if_alive
from farm.control.endpoint import FILE_NAME, HOST, Endpoint, EndpointFile
from farm.control.protocol import FAILED, MAX_REQUEST_BYTES, RequestError
from farm.control.publisher import MAX_QUEUED_EVENTS, Publisher
from farm.control.requests import Handler, Responder, parse_request

HANG_UP_BYTES = 16 * MAX_REQUEST_BYTES
"""A request over the limit gets a refusal. One over this is not even read: ZeroMQ drops the connection."""
_LINGER_MILLISECONDS = 500
_DOORBELL_READ_BYTES = 4096

_ZAP_ADDRESS = "inproc://zeromq.zap.01"
# Status code, status text, user id and metadata.
_ZAP_ADMIT = (b"200", b"OK", b"", b"")
_ZAP_REFUSE = (b"400", b"unknown key", b"", b"")

log = structlog.get_logger()


class ControlError(Exception):
    """The farm cannot listen for commands."""


class _Serve:
    """Serve requests until another message arrives."""


@dataclass(frozen=True)
class _Reply:
    route: Sequence[bytes]
    data: bytes


class _Inbox(queue.Queue[Any]):
    """An inbox that can be waited for together with sockets: `doorbell` is readable after a `put`."""

    def __init__(self) -> None:
        super().__init__()
        self.doorbell, self._button = socket.socketpair()
        self._button.settimeout(0)
        self._button_lock = threading.Lock()

    def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:  # noqa: FBT001, FBT002
        super().put(item, block, timeout)
        self.ring()

    def ring(self) -> None:
        # If the socket is full the bell is ringing already, and if it is closed nobody listens.
        with self._button_lock, suppress(OSError):
            self._button.send(b"\0")

    def close(self) -> None:
        with self._button_lock:
            self._button.close()
        self.doorbell.close()


class _Gate:
    """Admits the listed client keys, by answering ZeroMQ's authentication requests (ZAP, RFC 27).

    pyzmq's `ThreadAuthenticator` would do, but on Windows its event loop does not run without Tornado.
    """

    def __init__(self, zap: zmq.Socket[bytes], keys: Collection[bytes]) -> None:
        self.socket = zap
        self.socket.linger = 0
        self.socket.bind(_ZAP_ADDRESS)
        self._keys = keys

    def judge(self) -> None:
        version, request_id, _domain, _address, _identity, mechanism, *shown = self.socket.recv_multipart()
        admitted = mechanism == b"CURVE" and z85.encode(shown[0]) in self._keys
        self.socket.send_multipart([version, request_id, *(_ZAP_ADMIT if admitted else _ZAP_REFUSE)])


class Control(pykka.ThreadingActor):
    """Hands each valid request to `handler`, on this thread, and sends the replies and `feed`'s events.

    `Control.start` returns once it is listening and `control.json` is written, or raises `ControlError`.
    A handler that raises fails its own request only. `on_failure` gets the reason if the actor itself dies.
    """

    actor_inbox: _Inbox

    @staticmethod
    def _create_actor_inbox() -> _Inbox:
        return _Inbox()

    def __init__(
        self,
        state_dir: Path,
        handler: Handler,
        on_failure: Callable[[str], None],
        feed: Feed | None = None,
        endpoint_file: EndpointFile | None = None,
    ) -> None:
        super().__init__()
        self._handler = handler
        self._report_failure = on_failure
        # This runs on the starter's thread, so errors reach it. The sockets then pass to the actor's.
        with ExitStack() as resources:
            resources.callback(self.actor_inbox.close)
            try:
                self._router, events, self._gate = _listen(
                    endpoint_file or EndpointFile(state_dir), resources
                )
            except PermissionError as error:
                raise ControlError(
                    f"{state_dir / FILE_NAME}: cannot be written: {error.strerror}; "
                    "close any program that has it open, and check its permissions"
                ) from error
            except (OSError, zmq.ZMQError) as error:
                raise ControlError(f"{state_dir}: cannot listen for commands: {error.strerror}") from error
            self._publisher = Publisher(events, (feed or Feed()).listen, self.actor_inbox.ring)
            resources.callback(self._publisher.close)
            self._resources = resources.pop_all()
        self._poller = zmq.Poller()
        for source in (self._router, events, self._gate.socket, self.actor_inbox.doorbell.fileno()):
            self._poller.register(source, zmq.POLLIN)

    def on_start(self) -> None:
        self._thread = threading.current_thread()
        self.actor_ref.tell(_Serve())

    def on_receive(self, message: _Serve | _Reply) -> None:
        if isinstance(message, _Reply):
            self._send(message.route, message.data)
            return
        while self.actor_inbox.empty():
            self._wait_and_serve()
        self.actor_ref.tell(_Serve())

    def on_stop(self) -> None:
        self._resources.close()

    def on_failure(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        try:
            self._resources.close()
        finally:
            self._report_failure(f"the control socket failed: {error!r}")

    def _wait_and_serve(self) -> None:
        for ready, _ in self._poller.poll():
            if ready is self._router:
                *route, data = self._router.recv_multipart()
                self._serve(data, partial(self._send, route))
            elif ready is self._publisher.socket:
                self._publisher.take_subscription()
            elif ready is self._gate.socket:
                self._gate.judge()
            else:
                self.actor_inbox.doorbell.recv(_DOORBELL_READ_BYTES)
                self._publisher.send_some()

    def _serve(self, data: bytes, send: Callable[[bytes], None]) -> None:
        try:
            request = parse_request(data, time.time())
        except RequestError as error:
            Responder(error.request_id, send).error(error.code, str(error))
            return
        respond = Responder(request.id, send)
        try:
            self._handler(request, respond)
        except Exception:
            log.exception("a command failed", command=request.command)
            respond.error(FAILED, "the farm could not run this command; its log says why")

    def _send(self, route: Sequence[bytes], data: bytes) -> None:
        """Reply, from any thread. A handler's own answer skips the inbox, where a stop may be ahead."""
        if threading.current_thread() is self._thread:
            # A ROUTER never blocks: it drops what a departed or stalled client cannot take.
            self._router.send_multipart([*route, data])
        else:
            tell_if_alive(self.actor_ref, _Reply(route, data))


def _listen(file: EndpointFile, resources: ExitStack) -> tuple[zmq.Socket[bytes], zmq.Socket[bytes], _Gate]:
    """Bind the sockets for requests and events, and publish them. Closing `resources` undoes it all."""
    server_key, server_secret = zmq.curve_keypair()
    client_key, client_secret = zmq.curve_keypair()
    context = resources.enter_context(zmq.Context())

    # Without a gate CURVE admits any key, so the gate opens before the sockets and outlives them.
    gate = _Gate(resources.enter_context(context.socket(zmq.REP)), {client_key})

    router: zmq.Socket[bytes] = resources.enter_context(context.socket(zmq.ROUTER))
    # XPUB is a PUB that reports subscriptions.
    events: zmq.Socket[bytes] = resources.enter_context(context.socket(zmq.XPUB))
    events.sndhwm = MAX_QUEUED_EVENTS
    addresses = _bind(router, server_secret), _bind(events, server_secret)

    keys = server_key.decode(), client_key.decode(), client_secret.decode()
    file.publish(Endpoint(*addresses, *keys, pid=os.getpid()))
    resources.callback(file.withdraw)
    return router, events, gate


def _bind(server: zmq.Socket[bytes], secret: bytes) -> str:
    server.linger = _LINGER_MILLISECONDS
    server.maxmsgsize = HANG_UP_BYTES
    server.curve_secretkey = secret
    server.curve_server = True
    server.bind(f"tcp://{HOST}:*")
    return server.getsockopt_string(zmq.LAST_ENDPOINT)
