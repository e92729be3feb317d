"""Finding each account's password. No message holds one, or any part of one."""

import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from farm.config.decoding import MissingFileError, UnreadableError, read_text
from farm.config.files import beside, read_toml
from farm.config.layers import PASSWORD_KEYS, Layer, Layers
from farm.config.privacy import others_may_reach, others_may_read
from farm.config.problems import Findings
from farm.config.schema import FarmTable
from farm.config.sections import Section
from farm.config.system_keyring import KeyringError, SystemKeyring
from farm.config.values import UNQUOTED_PASSWORD, composed
from farm.wire.text import MAX_PASSWORD_LENGTH, unsupported_character

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_FINAL_NEWLINE = re.compile(r"\r?\n\Z")
_WAYS = "password_env, password_file, password_keyring or password"


class Passwords:
    """The places where one config's passwords can be."""

    def __init__(
        self, path: Path, farm: Section[FarmTable], environ: Mapping[str, str], findings: Findings
    ) -> None:
        self._path = path
        self._farm = farm
        self._environ = environ
        self._findings = findings
        self._read_text = cache(read_text)
        self._keyring = SystemKeyring()
        self._secrets = self._read_secrets()

    def of(self, layers: Layers) -> str:
        """An account's password. Where it has none that is usable, that is reported."""
        layer = layers.deciding(*PASSWORD_KEYS)
        table = layer.values
        if layer.refused.intersection(PASSWORD_KEYS):
            return ""
        if table.password is not None:
            return self._checked(table.password, layer.key("password"), "the password")
        if table.password_env is not None:
            return self._from_environment(table.password_env, layer.key("password_env"))
        if table.password_file is not None:
            return self._from_file(table.password_file, layer.key("password_file"))
        if table.password_keyring is not None:
            return self._from_keyring(table.password_keyring, layers.label, layer.key("password_keyring"))
        return self._from_secrets(layers.label, layer)

    def warn_of_open_config(self, declared: Iterable[Layers]) -> None:
        """Unlike a file of secrets, a config may have any mode in a private folder."""
        holding = (layer for layers in declared for layer in layers.tables if layer.values.password)
        if (layer := next(holding, None)) and others_may_reach(self._path):
            self._warn_if_open(self._path, layer.key("password"))

    def _warn_if_open(self, path: Path, key: str) -> None:
        if others_may_read(path):
            command = shlex.join(("chmod", "600", str(path)))
            self._findings.warn(key, f"other users can read the passwords in {path.name}; run `{command}`")

    def _read_secrets(self) -> Mapping[str, object] | None:
        if (written := self._farm.values.secrets) is None:
            return None
        path, key = beside(self._path, written), self._farm.key("secrets")
        try:
            lines = read_toml(path)
        except UnreadableError as error:
            self._report_unreadable(key, written, error)
            return None
        self._warn_if_open(path, key)
        secrets: dict[str, object] = {}
        for label, password in lines.items():
            if secrets.setdefault(label.strip().lower(), password) != password:
                self._findings.error(key, f"{written}: two labels differ only in case or spaces; keep one")
        return secrets

    def _report_unreadable(self, key: str, written: str, error: UnreadableError) -> None:
        missing = isinstance(error, MissingFileError)
        way_out = "; create it, or correct its path, which is relative to the config" if missing else ""
        self._findings.error(key, f"{written}: {error}{way_out}")

    def _from_keyring(self, entry: str, label: str, key: str) -> str:
        try:
            password = self._keyring.password(entry, label)
        except KeyringError as error:
            self._findings.error(key, str(error))
            return ""
        return self._checked(password, key, f"the password of {label} in the keyring")

    def _from_environment(self, name: str, key: str) -> str:
        if name in self._environ:
            return self._checked(self._environ[name], key, f"the password in {name}")
        if _VARIABLE_NAME.fullmatch(name):
            self._findings.error(
                key, f"the environment variable {name} is not set; set it where the farm is started"
            )
        else:
            # Not shown: what is no variable's name may well be the password itself.
            self._findings.error(key, 'must be the name of an environment variable, such as "ORLA_PASSWORD"')
        return ""

    def _from_file(self, written: str, key: str) -> str:
        path = beside(self._path, written)
        try:
            text = self._read_text(path)
        except UnreadableError as error:
            self._report_unreadable(key, written, error)
            return ""
        self._warn_if_open(path, key)
        return self._checked(_FINAL_NEWLINE.sub("", text), key, f"the password in {written}")

    def _from_secrets(self, label: str, layer: Layer) -> str:
        file = self._farm.values.secrets
        if not self._farm.gives("secrets"):
            self._findings.error(
                layer.key(), f"no password; give {_WAYS}, or name a secrets file in farm.secrets"
            )
        if self._secrets is None:
            return ""
        password = self._secrets.get(label)
        subject = f"the password of {label} in {file}"
        if isinstance(password, str):
            return self._checked(password, layer.key(), subject)
        if password is None:
            self._findings.error(layer.key(), f'no password; add {label} = "..." to {file}, or give {_WAYS}')
        else:
            self._findings.error(layer.key(), f"{subject} {UNQUOTED_PASSWORD}")
        return ""

    def _checked(self, password: str, key: str, subject: str) -> str:
        if fault := password_fault(password):
            self._findings.error(key, f"{subject} {fault}")
        elif not password.isascii():
            self._findings.warn(
                key,
                f"{subject} is not plain ASCII, so the server may read it differently from another client's; "
                "if it is refused, change it to one that is",
            )
        elif not password.isprintable():
            self._findings.warn(
                key, f"{subject} holds a control character; to keep a backslash, use 'single quotes'"
            )
        return password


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
