"""The HTTP server for `/metrics`."""

from prometheus_client import CollectorRegistry, start_http_server

from farm.metrics.board import Board
from farm.metrics.collector import FarmCollector


class MetricsServer:
    """Serves on threads of its own from the moment that it is made. Raises `OSError`."""

    def __init__(self, address: tuple[str, int], board: Board, detail: str) -> None:
        host, port = address
        registry = CollectorRegistry()
        registry.register(FarmCollector(board, detail))
        self._server, self._thread = start_http_server(port, host, registry)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._server.server_port}/metrics"

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
