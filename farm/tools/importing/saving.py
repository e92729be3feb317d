"""Drafts the config and the secrets file, proves them good, and replaces both so that nothing is lost."""

import json
import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import tomli_w
import tomlkit
from tomlkit.exceptions import TOMLKitError

from farm.config.files import MAX_FILE_MEGABYTES, replacing
from farm.config.model import Online
from farm.tools.importing.destination import Destination, checked, text_at
from farm.tools.importing.merge import NewAccount, Plan
from farm.tools.importing.sources import RefusedError

_SECRETS_HEADING = "# Passwords, by account label. Keep this file out of version control.\n"
_LONGEST_EDITED_TEXT = 50_000


@dataclass(frozen=True, repr=False)
class Draft:
    """The whole text of each file."""

    config: str
    secrets: str


def draft(plan: Plan, destination: Destination) -> Draft:
    """Work out both files' new text. Raises `RefusedError` if `farm check` would refuse the result."""
    shared, own = _online_keys(plan, destination)
    tables = [
        *(_table(f"servers.{server.name}", asdict(server) | {"name": None}) for server in plan.servers),
        *(_account(account, own) for account in plan.accounts),
    ]
    config = _extended(_with_settings(plan, destination, shared), tables)
    secrets = destination.secrets_text
    if plan.passwords:
        secrets = _extended(secrets or _SECRETS_HEADING, [tomli_w.dumps(plan.passwords)])
        if not plan.passwords.items() <= tomllib.loads(secrets).items():
            raise RefusedError(
                f'{destination.secrets_path}: must hold only label = "password" lines, no table'
            )
    if len(config.encode()) > MAX_FILE_MEGABYTES * 2**20:
        raise RefusedError(f"{destination.path}: would pass the limit of {MAX_FILE_MEGABYTES} MB")
    way_out = "the import would leave the config with these errors, so nothing was written"
    checked(destination.path, config, way_out)
    return Draft(config, secrets)


def _online_keys(plan: Plan, destination: Destination) -> tuple[dict[str, str], dict[str, str]]:
    """What `[defaults]` gains, and what each new account says. No account of the config may change."""
    key = {"online": plan.online.value}
    default = destination.file.defaults.get("online")
    if not plan.accounts or str(default or Online.ALWAYS).lower() == plan.online:
        return {}, {}
    if default is None and all(
        each.deciding("online").gives("online") for each in destination.layers.values()
    ):
        return key, {}
    return {}, key


def _with_settings(plan: Plan, destination: Destination, defaults: Mapping[str, str]) -> str:
    """The config with the keys that belong in tables which it may have already."""
    settings: dict[str, dict[str, str]] = {"farm": {}, "defaults": dict(defaults)}
    needs_secrets = plan.passwords or any("password_env" not in each.entry.keys for each in plan.accounts)
    if needs_secrets and not destination.secrets_named:
        settings["farm"]["secrets"] = destination.secrets_path.name
    # Accounts may leave out the only server, and would be left without one by a second.
    if plan.servers and any(
        not layers.deciding("server").gives("server") for layers in destination.layers.values()
    ):
        settings["defaults"]["server"] = next(iter(destination.servers))
    text = destination.text
    for table, keys in settings.items():
        if table in destination.file.model_fields_set:
            for key, value in keys.items():
                text = _with_key(text, table, key, value, destination.path)
        elif keys:
            text = _extended(text, [_table(table, keys)])
    return text


def _with_key(text: str, table: str, key: str, value: str, path: Path) -> str:
    """Add a key to a table that exists. tomlkit is slow, so in a long config it sees only that table."""
    start, end = 0, len(text)
    if end > _LONGEST_EDITED_TEXT and (
        part := re.search(rf"(?ms)(^\[{table}\]|\A(?!.*^\[{table}\])).*?(?=^\[|\Z)", text)
    ):
        start, end = part.span()
    if end - start <= _LONGEST_EDITED_TEXT:
        with suppress(TOMLKitError):
            document = tomlkit.parse(text[start:end])
            document[table][key] = value
            return text[:start] + _in_style_of(text, tomlkit.dumps(document)) + text[end:]
    raise RefusedError(
        f"{path}: too long to edit; add {key} = {_value(value)} to [{table}], then import again"
    )


def _extended(text: str, blocks: Iterable[str]) -> str:
    """Add new tables at the end, so that all which the user wrote stays as it is."""
    added = "".join(f"\n{block}" for block in blocks)
    if not text or not added:
        return text + added.lstrip("\n")
    return text + _in_style_of(text, added if text.endswith("\n") else f"\n{added}")


def _in_style_of(original: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text


def _account(account: NewAccount, online: Mapping[str, str]) -> str:
    table = _table(f"accounts.{account.label}", {"server": account.server, **account.entry.keys, **online})
    return table + "".join(f"# Not run: {_one_line(command)}\n" for command in account.entry.comments)


def _table(name: str, keys: Mapping[str, object]) -> str:
    lines = (f"{key} = {_value(value)}\n" for key, value in keys.items() if value is not None)
    return f"[{name}]\n{''.join(lines)}"


def _value(value: object) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key} = {f'0x{item:08X}' if key == 'guid' else _value(item)}" for key, item in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    # JSON spells printable text, numbers, booleans and lists as TOML does, and far faster than tomlkit.
    return json.dumps(value, ensure_ascii=False)


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def save(draft: Draft, destination: Destination) -> None:
    """Replace both files. Raises `RefusedError` if one was edited meanwhile, and `OSError` on failure."""
    config, secrets = destination.path.resolve(), destination.secrets_path.resolve()
    for path, text in ((config, destination.text), (secrets, destination.secrets_text)):
        if text_at(path) != text:
            raise RefusedError(f"{path}: changed during the import, so nothing was written; import again")
    # The secrets go first, and only gain lines: killed between the two, the old config still works,
    # and the next import takes those lines up.
    with ExitStack() as undo:
        with ExitStack() as last:
            if draft.config != destination.text:
                config.parent.mkdir(parents=True, exist_ok=True)
                new_config = last.enter_context(replacing(config, private=True))
                new_config.write_bytes(draft.config.encode())
                if config.exists():
                    shutil.copymode(config, new_config)
            if draft.secrets != destination.secrets_text:
                old = secrets.read_bytes() if secrets.exists() else None
                _write_secrets(secrets, draft.secrets.encode())
                undo.callback(lambda: secrets.unlink() if old is None else _write_secrets(secrets, old))
        undo.pop_all()


def _write_secrets(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, private=True) as new:
        new.write_bytes(data)
