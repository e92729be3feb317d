import sys

import keyring.core
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked, NoKeyringError

STORED = {"defaults": 'password_keyring = "acfarm"'}


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.entries, self.failure, self.asked = {}, None, 0

    def get_password(self, service, username):
        self.asked += 1
        if self.failure:
            raise self.failure
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.entries[service, username] = password


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    ring = MemoryKeyring()
    monkeypatch.setattr(keyring.core, "_keyring_backend", ring)
    return ring


def test_the_user_is_the_label_unless_the_entry_names_one(load):
    keyring.set_password("acfarm", "orla", " 007")
    keyring.set_password("acfarm", "hands", "1e5")
    accounts = load(STORED | {'accounts."h{1..2}"': 'password_keyring = "acfarm/hands"'}).accounts
    assert [account.password for account in accounts.values()] == [" 007", "1e5", "1e5"]


def test_a_missing_entry_is_told_how_to_add_it(refusal):
    assert refusal(STORED).endswith("no such entry; add it with `keyring set acfarm orla`")


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (KeyringLocked, "is locked; unlock"),
        (NoKeyringError, "has no keyring; use"),
        (OSError, "with OSError"),
    ],
)
def test_a_keyring_that_fails_is_asked_and_reported_once(ring, refusal, failure, cause):
    ring.failure = failure("hunter2")
    line = refusal(STORED | {"accounts.pell": ""})
    assert cause in line
    assert "hunter2" not in line
    assert ring.asked == 1


def test_without_the_package_the_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "keyring.errors", None)
    assert refusal(STORED).endswith("acfarm[keyring]")
