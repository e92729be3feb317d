import sys

import pytest

from actors.descriptors import OWN, SPARE, raise_limit, shortage
from tests.virtual import config_from, hands

if sys.platform == "win32":
    pytest.skip("Windows has no such limit", allow_module_level=True)


@pytest.mark.parametrize(
    ("accounts", "server", "idle", "sessions"),
    [
        (hands(40), "", False, 40),
        (hands(40), "max_sessions = 10\nreserve = 1", False, 9),
        (hands(40) + 'online = "manual"', "", False, 1),
        (hands(40), "", True, 1),
    ],
)
def test_only_those_who_are_always_online_have_to_fit(monkeypatch, accounts, server, idle, sessions):
    config, needed = config_from(accounts, server), OWN + SPARE + sessions
    monkeypatch.setattr("resource.getrlimit", lambda _: (needed, needed))
    assert shortage(config, idle=idle) is None
    monkeypatch.setattr("resource.getrlimit", lambda _: (needed - 1, needed))
    assert f"is {needed - 1}, and this farm needs {needed}" in shortage(config, idle=idle)


def test_a_low_soft_limit_is_raised_to_the_hard_one(monkeypatch):
    asked = []
    monkeypatch.setattr("resource.getrlimit", lambda _: (256, 4096))
    monkeypatch.setattr("resource.setrlimit", lambda _, limits: asked.append(limits))
    raise_limit()
    assert asked == [(4096, 4096)]
