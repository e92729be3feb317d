"""The HTTP server for `/metrics`, `/healthz` and `/readyz`."""

import socket
import sys
from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse, WSGIEnvironment

import structlog
from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector

CLIENT_TIMEOUT = 10.0
_STOP_POLL_INTERVAL = 0.1

Probe = Callable[[], str | None]
"""Says what is wrong, if anything. It must not wait for an actor."""

log = structlog.get_logger()


class _Handler(WSGIRequestHandler):
    timeout = CLIENT_TIMEOUT

    def log_message(self, *_: object, **__: object) -> None:
        """Log nothing: a line for every scrape would drown the farm's log."""


class _Listener(ThreadingWSGIServer):
    # On Windows the option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, host: str, port: int) -> None:
        self.address_family, *_ = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        super().__init__((host, port), _Handler)

    def handle_error(self, *_: object, **__: object) -> None:
        log.debug("a request to the metrics server was broken off", exc_info=sys.exception())


class MetricsServer:
    """Serves metrics, and `probes` by path, on its own threads from the start. Raises `OSError`."""

    def __init__(self, address: tuple[str, int], collector: Collector, probes: Mapping[str, Probe]) -> None:
        host, port = address
        registry = CollectorRegistry()
        registry.register(collector)
        ProcessCollector(registry=registry)
        self._metrics = make_wsgi_app(registry)
        self._probes = probes
        self._server = _Listener(host, port)
        self._server.set_app(self._route)
        self._thread = Thread(
            target=self._server.serve_forever, args=(_STOP_POLL_INTERVAL,), name="metrics", daemon=True
        )
        self._thread.start()
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._server.server_port}/metrics"

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def _route(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            body: Iterable[bytes] = self._metrics(environ, start_response)
            return body
        if path not in self._probes:
            status, text = HTTPStatus.NOT_FOUND, f"not found; try {', '.join(['/metrics', *self._probes])}"
        elif problem := self._probes[path]():
            status, text = HTTPStatus.SERVICE_UNAVAILABLE, problem
        else:
            status, text = HTTPStatus.OK, "ok"
        start_response(f"{status.value} {status.phrase}", [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]
