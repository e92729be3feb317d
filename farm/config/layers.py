"""The tables that speak of one account: `[defaults]`, then its range, then its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from farm.config.labels import MAX_ACCOUNTS, labels_of
from farm.config.problems import Findings, dotted, listed
from farm.config.schema import AccountTable
from farm.config.sections import Section, read_section, without
from farm.wire.option_table import Option

PASSWORD_KEYS = ("password", "password_env", "password_file", "password_keyring")

_NUMBER = "{n}"

Layer = Section[AccountTable]


@dataclass(frozen=True)
class Layers:
    """One account's tables, from the most general to the most particular."""

    label: str
    tables: tuple[Layer, ...]

    def deciding(self, *keys: str) -> Layer:
        """The last table that gives any of `keys`. If none does, the account's own, where they belong."""
        giving = (layer for layer in reversed(self.tables) if any(layer.gives(key) for key in keys))
        return next(giving, self.tables[-1])

    def options_key(self, *options: Option) -> str:
        """The key of the last `options` table that sets any of `options`. One must."""
        titles = {option.title for option in options}
        return next(layer for layer in reversed(self.tables) if titles & layer.values.options.keys()).key(
            "options"
        )


class TooManyAccountsError(Exception):
    """The limit was passed. It has been reported, and nothing more is worth checking."""


def read_layers(defaults: object, tables: Mapping[str, object], findings: Findings) -> list[Layers]:
    """Every account, in the order in which the file first names it."""
    base = _plain_layer(defaults, ("defaults",), findings)
    expanded = _expand(tables, findings)
    ranges: dict[str, Layer] = {}
    own: dict[str, Layer] = {}
    for name, numbers in expanded.items():
        place = ("accounts", name)
        if name in numbers:
            own[name] = _plain_layer(tables[name], place, findings)
            continue
        if shared := [label for label in numbers if label in ranges]:
            findings.error(
                dotted(*place),
                f"overlaps {ranges[shared[0]].key()} in {listed(shared)}; ranges must be apart",
            )
        ranges.update(_range_layers(tables[name], place, numbers, findings))
    labels = dict.fromkeys(label for numbers in expanded.values() for label in numbers)
    return [Layers(label, (base, *(by[label] for by in (ranges, own) if label in by))) for label in labels]


def _expand(tables: Mapping[str, object], findings: Findings) -> dict[str, dict[str, str | None]]:
    expanded = {}
    # An account is named at most twice, by a range and by its own table, so this also bounds overlaps.
    mentions = 0
    labels: set[str] = set()
    for name in tables:
        try:
            expanded[name] = labels_of(name)
        except ValueError as error:
            findings.error(dotted("accounts", name), str(error))
            continue
        labels.update(expanded[name])
        mentions += len(expanded[name])
        if len(labels) > MAX_ACCOUNTS or mentions > 2 * MAX_ACCOUNTS:
            findings.error(
                dotted("accounts", name),
                f"a farm holds at most {MAX_ACCOUNTS:,} accounts; divide them between farms",
            )
            raise TooManyAccountsError
    return expanded


def _plain_layer(written: object, place: tuple[str, ...], findings: Findings) -> Layer:
    if not isinstance(written, dict):
        return _layer(written, place, findings)
    # A password may hold any text. Anywhere else, a `{n}` that stayed would make a wrong name in silence.
    stray = {key for key, value in written.items() if key != "password" and _NUMBER in repr(value)}
    for key in sorted(stray):
        findings.error(
            dotted(*place, key), '{n} has a meaning only in a range, such as [accounts."hand{01..27}"]'
        )
    return _layer(written, place, findings, frozenset(stray))


def _range_layers(
    written: object, place: tuple[str, ...], numbers: Mapping[str, str | None], findings: Findings
) -> Iterator[tuple[str, Layer]]:
    refused: frozenset[str] = frozenset()
    for label, number in numbers.items():
        layer = _layer(_numbered(written, str(number)), place, findings, refused)
        refused = layer.refused
        yield label, layer


def _layer(
    written: object, place: tuple[str, ...], findings: Findings, refused: frozenset[str] = frozenset()
) -> Layer:
    """Read one table, less the keys that have been reported already."""
    layer = read_section(
        AccountTable, without(written, refused) if isinstance(written, dict) else written, place, findings
    )
    given = [key for key in PASSWORD_KEYS if key in layer.values.model_fields_set]
    if len(given) > 1:
        findings.error(layer.key(), f"gives {' and '.join(given)}; keep one")
        refused = refused.union(given)
    return replace(layer, refused=layer.refused | refused)


def _numbered(value: object, number: str) -> object:
    match value:
        case str():
            return value.replace(_NUMBER, number)
        case list():
            return [_numbered(item, number) for item in value]
        case dict():
            return {key: _numbered(item, number) for key, item in value.items()}
    return value
