"""`farm init`: a first config, from a few answers."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import tomli_w
import typer
from pydantic import TypeAdapter, ValidationError

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, can_ask, flag, refuse, refusing
from farm.cli.output import for_the_shell, print_error, print_line
from farm.config.json_schema import config_schema
from farm.config.load import load_config
from farm.config.model import Config
from farm.config.problems import ConfigError
from farm.config.schema import ServerTable
from farm.config.servers import is_loopback
from farm.config.targets import labels_of
from farm.config.values import GameName, Host, NamePrefix, ServerPort
from farm.model.views import MAX_FELLOWS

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

T = TypeVar("T")

_NONE = "none"
_NEXT = (
    ("check --online", "log in as far as each account's characters"),
    ("run", "run the farm; Ctrl-C logs everyone off"),
    ("status", "in a second terminal"),
)
_FIRST_LOGIN = (
    "ACE makes an account at its first login, and the first account on an empty server becomes its admin: "
    "log in with your own first. The game sends passwords in clear, so use this one nowhere else."
)

app = typer.Typer()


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


@app.command(epilog='Example: farm init --accounts "hand{01..09}" --password-env HANDS_PASSWORD')
def init(
    config: ConfigFlag = DEFAULT_CONFIG,
    server: Annotated[str | None, flag("HOST[:PORT]", "The server. Default: 127.0.0.1:9000.")] = None,
    max_sessions: Annotated[
        str | None, flag("N", "How many sessions its rules allow you. Required unless it is on loopback.")
    ] = None,
    accounts: Annotated[str | None, flag("LOGIN", "A login or a range. Default: hand{01..09}.")] = None,
    create: Annotated[
        str | None, flag("PREFIX", "How new characters' names begin, or none. Default: Farmhand.")
    ] = None,
    fellowship: Annotated[
        str | None, flag("NAME", "A fellowship of the first nine, or none. Default: red.")
    ] = None,
    password_env: Annotated[
        str | None, flag("NAME", "Copy the password from this environment variable, instead of asking.")
    ] = None,
) -> None:
    """Write a first config, its secrets file and its schema. On a terminal, it asks for what is left out."""
    if in_the_way := [path for path in paths_for(config) if os.path.lexists(path)]:
        way_out = "move it away, or name another config with --config FILE"
        refuse(*(f"{path}: already exists; {way_out}" for path in in_the_way))
    host, port = _answer("--server", server, "Server", "127.0.0.1:9000", _address)
    local = is_loopback(host)
    answers = Answers(
        host=host,
        port=port,
        max_sessions=_answer(
            "--max-sessions",
            max_sessions,
            "How many sessions do the server's rules allow you",
            _NONE if local else None,
            _or_none(_cap) if local else _cap,
        ),
        accounts=_answer("--accounts", accounts, "A login, or a range of them", "hand{01..09}", _accounts),
        prefix=_answer(
            "--create",
            create,
            "Where an account has no character, create one whose name begins with (or none)",
            "Farmhand",
            _or_none(partial(_valid, NamePrefix)),
        ),
        fellowship=_answer(
            "--fellowship",
            fellowship,
            "A first fellowship (or none)",
            "red",
            _or_none(partial(_valid, GameName)),
        ),
        password=_password(password_env),
    )
    try:
        warnings = write_files(config, answers, os.environ).warnings
    except ConfigError as error:
        refuse(*dict.fromkeys(each.message for each in error.problems), "nothing was written")
    except OSError as error:
        refuse(f"{error.filename or config}: cannot be written: {error.strerror}")
    print_error(*warnings)
    _say_what_is_next(config)


def _answer(name: str, given: str | None, question: str, default: str | None, read: Callable[[str], T]) -> T:
    """Take an answer from the flag, else the terminal, else the default. `read` raises `ValueError`."""
    while given is None and can_ask():
        try:
            return read(typer.prompt(question, default=default, err=True).strip())
        except ValueError as error:
            print_error(f"  {error}")
    text = default if given is None else given
    if text is None:
        refuse(f"{name} is missing, and there is no terminal to ask on: {question}?")
    with refusing(ValueError, place=name):
        return read(text.strip())


def _password(variable: str | None) -> str:
    if variable is None:
        if not can_ask():
            refuse("there is no terminal to ask for the password on; give --password-env NAME")
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    if variable not in os.environ:
        # Not repeated: it may be the password itself.
        refuse("--password-env: no such environment variable is set; give its name, with no $")
    return os.environ[variable]


def _valid(kind: Any, value: object) -> Any:  # noqa: ANN401
    """The value, as the config would take it."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _or_none(read: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: None if text.lower() == _NONE else read(text)


def _address(text: str) -> tuple[str, int]:
    host, port = text.split(":") if text.count(":") == 1 else (text, str(ServerTable().port))
    if not port.isdecimal():
        raise ValueError("must be HOST or HOST:PORT, such as play.example.org:9000")
    return _valid(Host, host), _valid(ServerPort, int(port))


def _cap(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be a whole number, 1 or more")
    return int(text)


def _accounts(text: str) -> str:
    login: str = _valid(GameName, text)
    labels_of(table_for(login))
    return login


def _say_what_is_next(config: Path) -> None:
    _, secrets, schema = paths_for(config)
    print_line(f"Wrote {config}, {secrets} (the passwords; keep it private) and {schema} (for editors).")
    print_line(_FIRST_LOGIN)
    print_line("Next:")
    named = "" if config == DEFAULT_CONFIG else f" -c {for_the_shell(str(config))}"
    width = max(len(command) for command, _ in _NEXT) + len(named)
    for command, purpose in _NEXT:
        print_line(f"  farm {command + named:{width}}  # {purpose}")


def table_for(accounts: str) -> str:
    """The name of the `[accounts.*]` table for a login or a range. The server ignores a login's case."""
    name = accounts.lower()
    return name if "{" in name or ".." in name else _NOT_IN_A_LABEL.sub("-", name).strip("-") or "main"


def paths_for(config: Path) -> tuple[Path, Path, Path]:
    """The config, its secrets and its schema."""
    return config, config.parent / f"{config.stem}.secrets.toml", config.parent / f"{config.stem}.schema.json"


def write_files(config: Path, answers: Answers, environ: Mapping[str, str]) -> Config:
    """Write all the files or none, and never over another. Raises `OSError` or `ConfigError`."""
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
