"""Reads the config and the secrets file as they are before an import. Neither need exist."""

import os.path
from pathlib import Path

from farm.config.files import UnreadableError, beside, parse_toml, read_text
from farm.config.load import Declared, read_declared
from farm.config.problems import ConfigError, Findings, Severity
from farm.tools.importing.sources import RefusedError, reading


def checked(path: Path, text: str, way_out: str) -> Declared:
    """Read a config's text, which needs no server or account yet. Raises `RefusedError` for its errors."""
    findings = Findings(path)
    try:
        declared = read_declared(path, parse_toml(text), findings, required=())
        findings.raise_errors(path)
    except UnreadableError as error:
        raise RefusedError(f"{path}: {error}", way_out) from None
    except ConfigError as error:
        errors = (problem.line(path) for problem in error.problems if problem.severity is Severity.ERROR)
        raise RefusedError(*errors, way_out) from None
    return declared


def text_at(path: Path) -> str:
    """A file's text, which is empty if there is no such file. Raises `RefusedError`."""
    with reading(path):
        return read_text(path) if os.path.lexists(path) else ""


class Destination:
    """What an import adds to. Raises `RefusedError` if a file has errors, as nothing can safely be added."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = text_at(path)
        declared = checked(path, self.text, "mend the config, then import again")
        self.file = declared.file
        self.servers = declared.config.servers
        self.accounts = declared.config.accounts
        self.layers = {layers.label: layers for layers in declared.layers}
        self.secrets_named = declared.farm.gives("secrets")
        self.secrets_path = beside(path, declared.farm.values.secrets or f"{path.stem}.secrets.toml")
        self.secrets_text = text_at(self.secrets_path)
        with reading(self.secrets_path):
            secrets = parse_toml(self.secrets_text)
        self.secrets = {label.strip().lower(): password for label, password in secrets.items()}
