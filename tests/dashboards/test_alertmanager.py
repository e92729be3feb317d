"""The samples for Discord and Slack, as `farm monitoring init` writes them, in a real Alertmanager."""

import json
from contextlib import ExitStack
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
import yaml

from farm.app import Farm
from farm.config.load import load_config
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.tools.monitoring.stack import stack_files, write_files
from tests.dashboards.prometheus import listening, scraping
from tests.end_to_end.user import User
from tests.notify_services import Discord, Slack, serving
from tests.processes import eventually
from tests.scripted_farm import write_farm

SAMPLES = {"discord": (Discord, "webhook_url"), "slack": (Slack, "api_url")}


@pytest.fixture
def chats(program, tmp_path):
    """Each service's stand-in, by the address of its Alertmanager. Only the URL and the waits are changed."""
    write_files(tmp_path, stack_files("farm", ("127.0.0.1", 9464), desktop=False))
    folder, chats = tmp_path / "alertmanager", {}
    with ExitStack() as stack:
        for name, (kind, key) in SAMPLES.items():
            chat, path = stack.enter_context(serving(kind)), folder / f"{name}.yml"
            config = yaml.safe_load(path.read_text())
            config["route"].update(group_wait="200ms", group_interval="200ms")
            config["receivers"][0][f"{name}_configs"][0][key] = chat.address + chat.path
            path.write_text(yaml.safe_dump(config))
            assert "https://" not in path.read_text()
            flags = f"--config.file={path}", f"--storage.path={folder / name}", "--cluster.listen-address="
            command = [program("prometheus-alertmanager"), *flags]
            chats[f"127.0.0.1:{stack.enter_context(listening(command, folder / f'{name}.log'))}"] = chat
        yield chats


def received(chat, beginning):
    return eventually(lambda: next((each for each in chat.shown if each.text.startswith(beginning)), None))


@pytest.mark.usefixtures("logs")
def test_an_account_that_is_booted_is_a_message_and_so_is_its_return(chats, program, tmp_path):
    environment = {"FARM_METRICS": "127.0.0.1:0"}
    with PracticeServer(Settings(logoff_seconds=0.05, termination_seconds=0.05)) as server:
        config = load_config(write_farm(tmp_path, server.port, {"orla": "", "bram": ""}), environment)
        with Farm(config, environment) as farm:
            user = User(tmp_path)
            user("wait")
            target = urlsplit(farm.metrics_url).netloc
            with scraping(target, program("prometheus"), tmp_path / "running", chats):
                server.call(lambda running: running.operator.boot("orla", "Please see an admin"))
                for chat in chats.values():
                    _, summary, advice = received(chat, "AccountDown on farm\n").text.strip().split("\n")
                    assert summary == "orla is down or has failed"
                    assert "`farm why orla`" in advice
                user("up orla")
                for chat in chats.values():
                    assert "Over: orla is down" in received(chat, "Over: AccountDown on farm\n").text
                    assert (len(chat.shown), chat.refused) == (2, [])


def test_two_hundred_names_of_markup_are_one_message_that_fits_and_mentions_nobody(chats):
    name = "@everyone <!channel> <@1> [a](b) `c` & " + "*" * 5000
    alerts = [
        {
            "labels": {"alertname": "AccountDown", "farm": name, "account": str(number)},
            "annotations": {"summary": name, "description": name},
        }
        for number in range(200)
    ]
    for address, chat in chats.items():
        headers = {"Content-Type": "application/json"}
        urlopen(Request(f"http://{address}/api/v2/alerts", json.dumps(alerts).encode(), headers)).close()
        eventually(lambda chat=chat: chat.refused or any("200 in all" in text for text in chat.texts))
        assert chat.refused == []
        shown = chat.shown[-1]
        assert (shown.mentions, shown.markup) == ((), ())
        assert shown.text.startswith(f"AccountDown on {name[:60]}\n{name[:100]}\n")
