import socket
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import pytest

from farm.app import Farm
from farm.cli.views.status import summary, unmet
from farm.config.load import load_config
from farm.control.lock import StartError
from farm.planning.planner import Planner
from farm.sim.udp import PracticeServer
from tests.processes import Folder, eventually
from tests.virtual import hands

pytestmark = pytest.mark.usefixtures("logs")


@pytest.fixture
def server():
    with PracticeServer() as running:
        yield running


@pytest.fixture
def new_farm(tmp_path, server):
    def make(metrics_port=0):
        Folder(tmp_path).configure(server.port, hands(1), metrics=f'"127.0.0.1:{metrics_port}"')
        return Farm(load_config(tmp_path / "farm.toml", {}), {})

    return make


@pytest.fixture
def farm(new_farm, server):
    with new_farm() as running:
        eventually(lambda: running.status()["ready"])
        yield running
        # A logoff takes seconds.
        server.call(lambda practice: practice.operator.boot("h01"))


def get(farm, path):
    with closing(HTTPConnection(urlsplit(farm.metrics_url).netloc, timeout=10)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.fixture
def blocked(farm, monkeypatch):
    """The farm, with its dispatcher held inside the coordinator's turn."""
    entered, released, plan = Event(), Event(), Planner.plan

    def held(*arguments):
        entered.set()
        released.wait()
        return plan(*arguments)

    monkeypatch.setattr(Planner, "plan", held)
    farm.reload()
    try:
        assert entered.wait(30)
        yield farm
    finally:
        released.set()


def test_a_scrape_never_waits_on_an_actor(blocked):
    blocked.reload()
    # Another thread reads the config, and only then queues it.
    eventually(lambda: 'farm_queue_depth{queue="coordinator"} 0.0' not in get(blocked, "/metrics")[1])
    status, text = get(blocked, "/metrics")
    assert status == 200
    assert 'farm_session_online{account="h01"} 1.0' in text


def test_healthz_is_503_once_the_dispatcher_is_stuck(blocked, monkeypatch):
    assert get(blocked, "/healthz") == (200, "ok\n")
    monkeypatch.setattr("actors.dispatcher.STUCK_AFTER", 0.0)
    assert get(blocked, "/healthz") == get(blocked, "/readyz") == (503, "the dispatcher is stuck\n")


def test_status_and_metrics_say_that_the_dispatcher_has_stalled(blocked, monkeypatch):
    assert (blocked.status()["ready"], blocked.status()["stalled_seconds"]) == (True, None)
    monkeypatch.setattr("actors.dispatcher.STUCK_AFTER", 0.0)
    status, (_, text) = blocked.status(), get(blocked, "/metrics")
    assert not status["ready"]
    assert summary(status).plain.startswith("Stalled: the farm has served no session for ")
    assert unmet(status)[0].startswith("the farm has served no session")
    assert "\nfarm_ready 0.0\n" in text
    assert float(text.partition("\nfarm_dispatcher_stalled_seconds ")[2].split()[0]) > 0


def test_healthz_is_503_once_the_farm_has_failed(farm, monkeypatch):
    monkeypatch.setattr(Planner, "plan", lambda *_: 1 / 0)
    farm.reload()
    eventually(lambda: farm.failure)
    assert get(farm, "/healthz") == get(farm, "/readyz") == (503, "the farm has failed; its log says why\n")


def test_readyz_is_200_only_when_ready_and_healthz_does_not_mind(farm, server):
    assert get(farm, "/readyz") == (200, "ok\n")
    server.call(lambda practice: practice.operator.boot("h01"))
    eventually(lambda: not farm.status()["ready"])
    assert [get(farm, path)[0] for path in ("/readyz", "/healthz")] == [503, 200]


def test_other_paths_are_404(farm):
    assert {get(farm, path)[0] for path in ("/", "/metrics/more", "/health", "/favicon.ico")} == {404}


def test_a_scrape_has_the_real_historys_and_the_process_figures(farm):
    eventually(lambda: "farm_history_events_written_total 0.0" not in get(farm, "/metrics")[1])
    assert ("process_resident_memory_bytes" in get(farm, "/metrics")[1]) == Path("/proc/self/stat").exists()


def test_a_taken_port_is_a_clear_error(new_farm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(
            StartError, match=rf"farm.metrics: cannot listen on 127.0.0.1:{port}: .*another port"
        ):
            new_farm(port)
