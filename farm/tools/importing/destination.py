"""Reads the config and the secrets file as they are before an import. Neither need exist."""

import os.path
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from farm.config.accounts import PASSWORD_KEYS, Layers, merge_accounts, read_layers
from farm.config.files import UnreadableError, beside, read_config, read_text, read_toml
from farm.config.load import load_without_passwords
from farm.config.model import AccountConfig, ServerConfig
from farm.config.problems import ConfigError, Findings, Problem, Severity
from farm.config.schema import FarmTable, FileTable
from farm.config.servers import read_servers
from farm.config.tables import read_section

_NOTHING_YET = ("no server;", "no account;")


class RefusedError(Exception):
    """An import that cannot go ahead. Nothing has been written. Each of `args` is a line for the user."""


def errors_in(path: Path) -> list[Problem]:
    """What `farm check` refuses in the file itself, other than that it has no server or account yet."""
    try:
        load_without_passwords(path)
    except ConfigError as error:
        return [
            problem
            for problem in error.problems
            if problem.severity is Severity.ERROR and not problem.message.startswith(_NOTHING_YET)
        ]
    return []


def text_at(path: Path) -> str:
    """A file's text, which is empty if there is no such file. Raises `RefusedError`."""
    try:
        return read_text(path) if os.path.lexists(path) else ""
    except UnreadableError as error:
        raise RefusedError(f"{path}: {error}") from None


@dataclass(frozen=True, kw_only=True, repr=False)
class Destination:
    """What an import adds to."""

    path: Path
    text: str
    file: FileTable
    servers: Mapping[str, ServerConfig]
    accounts: Mapping[str, AccountConfig]
    layers: Mapping[str, Layers]
    secrets_path: Path
    secrets_named: bool
    """Whether the config names the secrets file already."""
    secrets_text: str
    secrets: Mapping[str, object]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read both files. Raises `RefusedError` if either has errors, as nothing could safely be added."""
        text = text_at(path)
        if text and (errors := errors_in(path)):
            raise RefusedError(*(error.line(path) for error in errors), "mend the config, then import again")
        findings = Findings()
        file = read_section(FileTable, read_config(path) if text else {}, (), findings).values
        servers = read_servers(file.servers, findings)
        declared = read_layers(file.defaults, file.accounts, findings)
        named = read_section(FarmTable, file.farm, ("farm",), findings).values.secrets
        secrets_path = beside(path, named or f"{path.stem}.secrets.toml")
        secrets_text = text_at(secrets_path)
        try:
            secrets = read_toml(secrets_path) if secrets_text else {}
        except UnreadableError as error:
            raise RefusedError(f"{secrets_path}: {error}") from None
        return cls(
            path=path,
            text=text,
            file=file,
            servers=servers,
            accounts=merge_accounts(declared, servers, findings),
            layers={layers.label: layers for layers in declared},
            secrets_path=secrets_path,
            secrets_named=named is not None,
            secrets_text=secrets_text,
            secrets={label.strip().lower(): password for label, password in secrets.items()},
        )

    def password_key(self, label: str) -> str | None:
        """The key that gives an account its password, or None if that is left to the secrets file."""
        layer = self.layers[label].deciding(*PASSWORD_KEYS)
        return next((layer.key(key) for key in PASSWORD_KEYS if layer.gives(key)), None)
