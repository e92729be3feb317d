"""Finds each account's password. No message holds one, or any part of one."""

import os
import re
import shlex
import stat
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from farm.config.accounts import PASSWORD_KEYS, Layers
from farm.config.files import MissingFileError, UnreadableError, beside, read_password, read_toml
from farm.config.problems import Place
from farm.config.schema import AccountTable, FarmTable
from farm.config.tables import Section
from farm.config.values import UNQUOTED_PASSWORD, composed
from farm.wire.text import MAX_PASSWORD_LENGTH, unsupported_character

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_FINAL_NEWLINE = re.compile(r"\r?\n\Z")
_WAYS = "password_env, password_file, password_keyring or password"


class _NoPasswordError(Exception):
    """The place that an account names gave no password. The text gives the cause and the way out."""


class Passwords:
    """The places where one config's passwords can be."""

    def __init__(self, path: Path, farm: Section[FarmTable], environ: Mapping[str, str]) -> None:
        self._path = path
        self._farm = farm
        self._environ = environ
        self._read_password = cache(read_password)
        self._failure = ""
        """Why the system keyring cannot be asked, once it has failed."""
        self._secrets = self._read_secrets()

    def of(self, layers: Layers) -> str:
        """An account's password. Where it has none that is usable, that is reported."""
        layer = layers.deciding(*PASSWORD_KEYS)
        key = layers.password_place or layer
        secrets_refused = self._farm.gives("secrets") and self._secrets is None
        if layer.refused.intersection(PASSWORD_KEYS) or (secrets_refused and not layers.password_place):
            return ""
        try:
            password, subject = self._look_up(layer.values, layers.label, key)
        except _NoPasswordError as error:
            key.error(str(error))
            return ""
        _check(password, key, subject)
        return password

    def warn_of_open_config(self, declared: Iterable[Layers]) -> None:
        """Warn if others can read a config that holds a password."""
        holding = (layer for layers in declared for layer in layers.tables if layer.values.password)
        if layer := next(holding, None):
            warn_if_config_is_open(self._path, layer.at("password"))

    def _read_secrets(self) -> Mapping[str, object] | None:
        if (written := self._farm.values.secrets) is None:
            return None
        path, key = beside(self._path, written), self._farm.at("secrets")
        try:
            lines = read_toml(path)
        except UnreadableError as error:
            key.error(unreadable(written, error))
            return None
        warn_if_open(path, key)
        secrets: dict[str, object] = {}
        for label, password in lines.items():
            if secrets.setdefault(label.strip().lower(), password) != password:
                key.error(f"{written}: two labels differ only in case or spaces; keep one")
        return secrets

    def _look_up(self, table: AccountTable, label: str, key: Place) -> tuple[str, str]:
        """Give the password and what a message calls it. Raises `_NoPasswordError`."""
        if table.password is not None:
            return table.password, "the password"
        if name := table.password_env:
            return self._from_environment(name), f"the password in {name}"
        if file := table.password_file:
            return self._from_file(file, key), f"the password in {file}"
        if entry := table.password_keyring:
            return self._from_keyring(entry, label), f"the password of {label} in the keyring"
        return self._from_secrets(label), f"the password of {label} in {self._farm.values.secrets}"

    def _from_environment(self, name: str) -> str:
        if name in self._environ:
            return self._environ[name]
        if not VARIABLE_NAME.fullmatch(name):
            # Not shown: what is no variable's name may well be the password itself.
            raise _NoPasswordError('must be the name of an environment variable, such as "ORLA_PASSWORD"')
        raise _NoPasswordError(
            f"the environment variable {name} is not set; set it where the farm is started"
        )

    def _from_file(self, written: str, key: Place) -> str:
        path = beside(self._path, written)
        try:
            text = self._read_password(path)
        except UnreadableError as error:
            raise _NoPasswordError(unreadable(written, error)) from None
        warn_if_open(path, key)
        return _FINAL_NEWLINE.sub("", text)

    def _from_secrets(self, label: str) -> str:
        file = self._farm.values.secrets
        if self._secrets is None:
            raise _NoPasswordError(f"no password; give {_WAYS}, or name a secrets file in farm.secrets")
        if label not in self._secrets:
            raise _NoPasswordError(f'no password; add {label} = "..." to {file}, or give {_WAYS}')
        if not isinstance(password := self._secrets[label], str):
            raise _NoPasswordError(f"the password of {label} in {file} {UNQUOTED_PASSWORD}")
        return password

    def _from_keyring(self, entry: str, label: str) -> str:
        """Ask the system keyring, but not again after a failure: each try can open a prompt."""
        service, user = map(str.strip, entry.rsplit("/", 1) if "/" in entry else (entry, label))
        if not (service and user):
            raise _NoPasswordError('must be "SERVICE" or "SERVICE/USER", such as "acfarm"')
        password = None if self._failure else self._ask_keyring(service, user)
        if password is None:
            command = shlex.join(("keyring", "set", service, user))
            raise _NoPasswordError(self._failure or f"the keyring has no such entry; add it with `{command}`")
        return password

    def _ask_keyring(self, service: str, user: str) -> str | None:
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


def _check(password: str, key: Place, subject: str) -> None:
    if fault := password_fault(password):
        key.error(f"{subject} {fault}")
    elif not password.isascii():
        key.warn(
            f"{subject} is not plain ASCII, so the server may read it differently from another client's; "
            "if it is refused, change it to one that is"
        )
    elif not password.isprintable():
        key.warn(f"{subject} holds a control character; to keep a backslash, use 'single quotes'")


def warn_if_config_is_open(path: Path, key: Place, secrets: str = "passwords") -> None:
    """Warn if others can read the config. In a private folder any mode will do."""
    if all(_allows(folder, _OTHERS_ENTER) for folder in path.resolve().parents):
        warn_if_open(path, key, secrets)


def warn_if_open(path: Path, key: Place, secrets: str = "passwords") -> None:
    """Warn if the file's mode lets others read it."""
    if _allows(path, _OTHERS_READ):
        command = shlex.join(("chmod", "600", str(path)))
        key.warn(f"other users can read the {secrets} in {path.name}; run `{command}`")


def unreadable(written: str, error: UnreadableError) -> str:
    """Say why a file that the config names cannot be read."""
    way_out = "; create it, or correct its path, which is relative to the config"
    return f"{written}: {error}{way_out if isinstance(error, MissingFileError) else ''}"


def password_fault(password: str) -> str | None:
    """Why the game cannot take a password, as the rest of a sentence about it."""
    if not password:
        return "is empty; fill it in"
    if len(password) > MAX_PASSWORD_LENGTH:
        return f"is longer than {MAX_PASSWORD_LENGTH} characters; check that nothing else came with it"
    if unsupported_character(password):
        # A name is joined in silence, but a password is never changed.
        if not unsupported_character(composed(password)):
            return "holds an accent saved apart from its letter, as macOS can do; retype that letter"
        return "holds a character that the game cannot carry; use only those of Windows-1252"
    # ACE would make a new account with it, which nobody could then type their way into.
    if "\n" in password or "\r" in password:
        return "holds a line break; it must be one line"
    return None


_OTHERS_READ = stat.S_IRGRP | stat.S_IROTH
_OTHERS_ENTER = stat.S_IXGRP | stat.S_IXOTH


def _allows(path: Path, bits: int) -> bool:
    try:
        return os.name == "posix" and bool(path.stat().st_mode & bits)
    except OSError:
        return False
