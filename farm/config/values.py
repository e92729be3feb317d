"""Declares the kinds of value that a config holds. Each checks itself and gives its own JSON Schema.

A refusal's text is shown to the user.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from ipaddress import IPv4Address
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    GetPydanticSchema,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    WithJsonSchema,
)
from pydantic_core.core_schema import no_info_after_validator_function

from farm.config.durations import parse_duration, spell_duration
from farm.config.problems import quoted, suggestion
from farm.config.schedule import parse_time
from farm.model.builds import BuildName
from farm.wire.option_table import Option, option_named
from farm.wire.text import unsupported_character

MAX_PORT = 65_535
MAX_NAME_LENGTH = 50
"""ACE's limit for a login. It sets none for other names, so the same serves for them."""
UNQUOTED_PASSWORD = 'must be text in quotes, even if it is all digits, as in "007"'  # noqa: S105

_SHORTEST_RETENTION = parse_duration("1d")
_MOST_OPTIONS = 200
_NEW_NAME_LENGTHS = range(3, 33)
_PREFIX_LENGTHS = range(1, 25)  # leaves room for a space and a generated word

_HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?", re.IGNORECASE | re.ASCII)
_ADDRESS = re.compile(r"(?P<host>[^:]+):(?P<port>[0-9]{1,5})")
_WORD_BREAK = re.compile(r"[ '-]")
# Normalising takes time in the square of the accents on one letter. The game could carry no such run anyway.
_PILE_OF_ACCENTS = re.compile(r"[^\0-\u02ff]{50}")
_PERCENTAGE = re.compile(r"([0-9]{1,2}) ?%")
_METRICS_OFF = ("false", "off")

_DURATION_SCHEMA = {"type": ["string", "number"], "title": "duration", "examples": ["90s", "1h30m", "7d"]}
_BOOLEAN_SCHEMA = {"type": "boolean"}
_OFF_SCHEMA = {"const": False}


def written_as(form: object, read: Callable[[Any], object]) -> GetPydanticSchema:
    """Check a key as the type `form`, and keep what `read` makes of the result."""
    return GetPydanticSchema(
        lambda _, handler: no_info_after_validator_function(read, handler.generate_schema(form))
    )


def on_or_table(table: type) -> BeforeValidator:
    """Let a key be false for None, true for the `table` with its defaults, or that table."""

    def read(written: object) -> object:
        if not isinstance(written, bool | dict):
            raise ValueError("must be true, false, or a table, as { key = value }")  # noqa: TRY004
        return {} if written is True else None if written is False else written

    return BeforeValidator(read, json_schema_input_type=bool | table)


def plain_text(text: str) -> str:
    """Refuse text that is empty or holds something invisible."""
    if not text:
        raise ValueError("must not be empty; give a value, or leave it out")
    if not text.isprintable():
        hidden = next(char for char in text if not char.isprintable())
        hint = "; put text that holds a backslash in 'single quotes'" if hidden.isascii() else "; retype it"
        raise ValueError(f"holds the invisible character U+{ord(hidden):04X}{hint}")
    return text


def composed(name: str) -> str:
    """A name with each accent joined to its letter, as the game has it. macOS can save the two apart."""
    return name if _PILE_OF_ACCENTS.search(name) else unicodedata.normalize("NFC", name)


def game_name(written: str) -> str:
    """Refuse a name that cannot be sent to the server or come back from it."""
    name = composed(written)
    if char := unsupported_character(plain_text(name)):
        raise ValueError(
            f"the game cannot carry the character {quoted(char)}; use only those of Windows-1252"
        )
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"is {len(name)} characters long; the most is {MAX_NAME_LENGTH}, so shorten it")
    return name


def metrics_address(value: object) -> tuple[str, int] | None:
    """The host and port in `HOST:PORT`, or None where metrics are turned off."""
    text = value.strip() if isinstance(value, str) else ""
    if value is False or text.lower() in _METRICS_OFF:
        return None
    match = _ADDRESS.fullmatch(text)
    if not match or int(match["port"]) > MAX_PORT:
        raise ValueError(
            f'must be "HOST:PORT" with a port up to {MAX_PORT}, as in "127.0.0.1:9464", or false'
        )
    return _host(match["host"]), int(match["port"])


def _host(host: str) -> str:
    if _ADDRESS.fullmatch(host):
        raise ValueError("must be the host alone; give the port as port = ...")
    if host.count(":") > 1:
        raise ValueError("the game's protocol is IPv4 only; give an IPv4 address or a host name")
    if host.replace(".", "").isdigit():
        try:
            IPv4Address(host)
        except ValueError:
            raise ValueError("not an IPv4 address: four numbers up to 255, with no leading zeros") from None
    elif not _HOST_NAME.fullmatch(host):
        raise ValueError('must be an IPv4 address or a host name, such as "127.0.0.1" or "play.example.org"')
    return host


def _server_port(port: int) -> int:
    if not 0 < port < MAX_PORT:
        raise ValueError(f"must be from 1 to {MAX_PORT - 1}, as a server also listens on the next port")
    return port


def _new_name(lengths: range) -> AfterValidator:
    def check(written: str) -> str:
        name = game_name(written)
        if not all(word.isalpha() for word in _WORD_BREAK.split(name)):
            raise ValueError("must be letters, with single spaces, apostrophes or hyphens between them")
        if len(name) not in lengths:
            raise ValueError(f"must be {lengths[0]} to {lengths[-1]} characters long, not {len(name)}")
        return name

    return AfterValidator(check)


def _password(written: object) -> object:
    # TOML has already made 1e5 into 100000.0, so the text that was meant cannot be had back.
    if not isinstance(written, str):
        raise ValueError(UNQUOTED_PASSWORD)  # noqa: TRY004
    return written


def _lower_case(written: object) -> object:
    return written.strip().lower() if isinstance(written, str) else written


def _tag(tag: str) -> str:
    if "," in tag or "/" in tag:
        raise ValueError('a tag cannot hold "," or "/"; list each one, as in ["mages", "hands"]')
    return composed(tag)


def server_command(written: str) -> str:
    """Check a command of `on_login`. No refusal quotes any part of it: `@passwd` holds passwords."""
    command = composed(written.strip())
    if not command.startswith("@") or command == "@":
        raise ValueError('must be a server command, which begins with "@", such as "@pop"')
    if not command.isprintable():
        raise ValueError("must be one line, with no invisible character; list each command on its own")
    if unsupported_character(command):
        raise ValueError("holds a character that the game cannot carry; it knows only Windows-1252")
    return command


def _duration(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError('must be a number of seconds, or text such as "90s"')  # noqa: TRY004
    return parse_duration(value)


def _percentage(written: object) -> float:
    # A bare 60 could as well mean points.
    match = _PERCENTAGE.fullmatch(written.strip()) if isinstance(written, str) else None
    if not match or not int(match[1]):
        raise ValueError('must be a whole percentage in quotes, from "1%" to "99%"')
    return int(match[1]) / 100


def _retention(value: object) -> float | None:
    if value is False:
        return None
    # A bare 90 is seconds, and 0 could be meant as "for ever". Neither may empty the history.
    if isinstance(value, bool) or (seconds := _duration(value)) < _SHORTEST_RETENTION:
        raise ValueError('must be a day or more, such as "90d", or false to keep everything')
    return seconds


@cache
def _zones() -> list[str]:
    # Some systems list `localtime`, which would mean another zone on the next machine.
    return sorted(available_timezones() - {"localtime"})


def _timezone(name: str) -> str:
    if name in _zones():
        return name
    city = name.rpartition("/")[2].replace(" ", "_").casefold()
    namesakes = [zone for zone in _zones() if zone.rpartition("/")[2].casefold() == city]
    way_out = (
        suggestion(name, namesakes)
        or (f"; did you mean {quoted(namesakes[0])}?" if namesakes else suggestion(name, _zones()))
        or '; give an IANA name, such as "Europe/Stockholm" or "UTC"'
    )
    raise ValueError(f"unknown time zone {quoted(name)}{way_out}")


def _option(name: str) -> Option:
    if option := option_named(name.strip()):
        return option
    spellings = (spelling for option in Option for spelling in (option.title, *option.aliases))
    way_out = suggestion(name, spellings) or '; give a character option, such as "AllowGive"'
    raise ValueError(f"unknown option {quoted(name)}{way_out}")


def _known_option(name: str) -> str:
    _option(name)
    return name


def _few_options(written: object) -> object:
    # Each unknown name costs a search for the one that was meant.
    if isinstance(written, dict) and len(written) > _MOST_OPTIONS:
        raise ValueError(f"has more than {_MOST_OPTIONS} keys, but there are only {len(Option)} options")
    return written


def _by_option(values: dict[str, bool]) -> dict[Option, bool]:
    spelt: dict[Option, str] = {}
    for name in values:
        if (other := spelt.setdefault(_option(name), name)) != name:
            raise ValueError(f"{quoted(other)} and {quoted(name)} are the same option; keep one")
    return {option: values[name] for option, name in spelt.items()}


def _or_off(check: Callable[[str], str], example: str) -> PlainValidator:
    def read(written: object) -> str | None:
        if written is False:
            return None
        if not isinstance(written, str):
            raise ValueError(f'must be a name in quotes, such as "{example}", or false')  # noqa: TRY004
        return check(written.strip())

    return PlainValidator(read)


def _on_or_route(written: object) -> bool | str:
    if isinstance(written, bool):
        return written
    if not isinstance(written, str):
        raise ValueError("must be true, false, or the name of a route in quotes")  # noqa: TRY004
    if (word := written.strip().lower()) in {"true", "false"}:
        raise ValueError(f"would name a route; write {word} without quotes")
    return plain_text(written.strip())


ANY_CASE = BeforeValidator(_lower_case)
Password = Annotated[str, BeforeValidator(_password)]
Text = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(plain_text)]
GameName = Annotated[Text, AfterValidator(game_name)]
NewName = Annotated[Text, _new_name(_NEW_NAME_LENGTHS)]
NamePrefix = Annotated[Text, _new_name(_PREFIX_LENGTHS)]
AnyBuild = Annotated[BuildName, ANY_CASE]
Tag = Annotated[Text, AfterValidator(_tag)]
ServerCommand = Annotated[str, AfterValidator(server_command)]
Host = Annotated[Text, AfterValidator(_host)]
ServerPort = Annotated[int, AfterValidator(_server_port)]
TimeZone = Annotated[Text, AfterValidator(_timezone)]
Duration = Annotated[
    float, PlainValidator(_duration), PlainSerializer(spell_duration), WithJsonSchema(_DURATION_SCHEMA)
]
Percentage = Annotated[
    float,
    PlainValidator(_percentage),
    PlainSerializer("{:.0%}".format),
    WithJsonSchema({"type": "string", "examples": ["60%"]}),
]
"""As a share, between 0 and 1."""
Others = Annotated[Literal["fellowship", "none"], ANY_CASE]
TimeOfDay = Annotated[
    int,
    PlainValidator(partial(parse_time, twelve_hour=False)),
    PlainSerializer(lambda minutes: "{:02}:{:02}".format(*divmod(minutes, 60))),
    WithJsonSchema({"type": "string"}),
]
"""In minutes after midnight."""
_OFF_AS_FALSE = PlainSerializer(lambda name: name or False)
_NAME_OR_OFF = WithJsonSchema({"anyOf": [{"type": "string"}, _OFF_SCHEMA]})
Leader = Annotated[str | None, _or_off(game_name, "My Main"), _OFF_AS_FALSE, _NAME_OR_OFF]
RouteName = Annotated[str | None, _or_off(plain_text, "meadow"), _OFF_AS_FALSE, _NAME_OR_OFF]
LootName = Annotated[str | None, _or_off(plain_text, "all"), _OFF_AS_FALSE, _NAME_OR_OFF]
OnOrRoute = Annotated[
    bool | str,
    PlainValidator(_on_or_route),
    WithJsonSchema({"anyOf": [{"type": "boolean"}, {"type": "string"}]}),
]
Retention = Annotated[
    float | None,
    PlainValidator(_retention),
    PlainSerializer(lambda seconds: False if seconds is None else spell_duration(seconds)),
    WithJsonSchema({"anyOf": [_DURATION_SCHEMA, _OFF_SCHEMA]}),
]
MetricsAddress = Annotated[
    tuple[str, int] | None,
    PlainValidator(metrics_address),
    PlainSerializer(lambda address: "{}:{}".format(*address) if address else False),
    WithJsonSchema({"anyOf": [{"type": "string"}, _OFF_SCHEMA]}),
]
Options = Annotated[
    dict[Option, bool],
    written_as(dict[Annotated[str, AfterValidator(_known_option)], bool], _by_option),
    BeforeValidator(_few_options),
    WithJsonSchema(
        {
            "type": "object",
            "properties": {option.title: _BOOLEAN_SCHEMA for option in Option},
            "additionalProperties": _BOOLEAN_SCHEMA,
        }
    ),
]
