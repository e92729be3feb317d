"""Passwords in the system keyring, through the optional `keyring` package."""

import shlex


class KeyringError(Exception):
    """The keyring gave no password. The text gives the cause and the way out."""


class SystemKeyring:
    """Once it has failed as a whole it is not asked again, as each try can open a prompt."""

    def __init__(self) -> None:
        self._failure = ""

    def password(self, entry: str, label: str) -> str:
        """The password at `SERVICE/USER`, or at `SERVICE` with `label` as the user. Raises `KeyringError`."""
        service, user = map(str.strip, entry.rsplit("/", 1) if "/" in entry else (entry, label))
        if not (service and user):
            raise KeyringError('must be "SERVICE" or "SERVICE/USER", such as "acfarm"')
        password = None if self._failure else self._ask(service, user)
        if password is None:
            command = shlex.join(("keyring", "set", service, user))
            raise KeyringError(self._failure or f"the keyring has no such entry; add it with `{command}`")
        return password

    def _ask(self, service: str, user: str) -> str | None:
        try:
            import keyring.errors  # noqa: PLC0415 - an extra, and slow to import
        except ImportError:
            self._failure = "keyring support is not installed; install acfarm with its extra, acfarm[keyring]"
            return None
        try:
            return keyring.get_password(service, user)
        except keyring.errors.KeyringLocked:
            self._failure = "the keyring is locked; unlock it and try again"
        except keyring.errors.NoKeyringError:
            self._failure = "this system has no keyring; use password_env, password_file or a secrets file"
        except Exception as error:  # noqa: BLE001 - each backend has its own, whose text could hold anything
            self._failure = f"the keyring failed with {type(error).__name__}; see `keyring diagnose`"
        return None
