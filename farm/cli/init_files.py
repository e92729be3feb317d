"""The files that `farm init` writes."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import tomli_w

from farm.config.json_schema import config_schema
from farm.config.labels import labels_of
from farm.config.load import load_config
from farm.config.model import Config
from farm.wire.fellowship import MAX_FELLOWS

_OWNER_ONLY = 0o600
_ORDINARY = 0o666
_NOT_IN_A_LABEL = re.compile(r"[^a-z0-9_-]+")

_FARM = """\
#:schema {schema}
# `farm check` lists whatever is wrong with this file.

[farm]
secrets = {secrets}  # each account's password, by its label

[servers.home]
host = {host}
port = {port}
{cap}  # how many sessions the server's rules allow you

# {about}
[accounts.{table}]
{login}{create}  # makes a character where the account has none
"""
_FELLOWSHIP = """
# The farm forms it, and repairs it whenever somebody drops out. It seats up to nine.
[fellowships.{name}]
leader = "{leader}"
members = {members}
"""


@dataclass(frozen=True, kw_only=True)
class Answers:
    """What a first config is made from."""

    host: str
    port: int
    max_sessions: int | None
    accounts: str
    """A login, or a range of them."""
    prefix: str | None
    fellowship: str | None
    password: str = field(repr=False)


def table_for(accounts: str) -> str:
    """The name of the `[accounts.*]` table for a login or a range. The server ignores a login's case."""
    name = accounts.lower()
    return name if "{" in name or ".." in name else _NOT_IN_A_LABEL.sub("-", name).strip("-") or "main"


def paths_for(config: Path) -> tuple[Path, Path, Path]:
    """The config, its secrets and its schema."""
    return config, config.parent / f"{config.stem}.secrets.toml", config.parent / f"{config.stem}.schema.json"


def write_files(config: Path, answers: Answers, environ: Mapping[str, str]) -> Config:
    """All of them or none, and never over another. Raises `OSError` or `ConfigError`."""
    _, secrets, schema = paths_for(config)
    labels = list(labels_of(table_for(answers.accounts)))
    files = (
        (secrets, _OWNER_ONLY, tomli_w.dumps(dict.fromkeys(labels, answers.password))),
        (schema, _ORDINARY, json.dumps(config_schema(), indent=2) + "\n"),
        (config, _ORDINARY, _config_text(answers, labels, secrets, schema)),
    )
    config.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for path, mode, text in files:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            undo.callback(path.unlink)
            with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
        loaded = load_config(config, environ)
        undo.pop_all()
    return loaded


def _config_text(answers: Answers, labels: list[str], secrets: Path, schema: Path) -> str:
    table = table_for(answers.accounts)
    seated = labels[:MAX_FELLOWS]
    text = _FARM.format(
        schema=f"./{schema.name}",
        secrets=_string(secrets.name),
        host=_string(answers.host),
        port=answers.port,
        cap=f"max_sessions = {answers.max_sessions}" if answers.max_sessions else "# max_sessions = 36",
        about=f"{labels[0]} to {labels[-1]}, each with its label as its login."
        if len(labels) > 1
        else "The label, which names the account in commands.",
        table=_key(table),
        login="" if table == answers.accounts.lower() else f"login = {_string(answers.accounts)}\n",
        create=("" if answers.prefix else "# ")
        + f"create = {{ prefix = {_string(answers.prefix or 'Farmhand')} }}",
    )
    if answers.fellowship:
        # A target's range must end in its number.
        as_range = len(seated) > 1 and table.endswith("}")
        members = json.dumps([f"{seated[0]}..{seated[-1]}"] if as_range else seated)
        text += _FELLOWSHIP.format(name=_key(answers.fellowship), leader=seated[0], members=members)
    return text


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _key(text: str) -> str:
    return _string(text) if _NOT_IN_A_LABEL.search(text) else text
