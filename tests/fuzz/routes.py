"""Targets that read a route, and then write and draw it."""

from farm.config.files import UnreadableError, decode
from farm.routes.importing import convert
from farm.routes.nav import parse_nav
from farm.routes.page import render_route
from farm.routes.text import parse_route, write_route
from tests.captures import DATA
from tests.farm.routes.test_text import TEXT
from tests.fuzz.targets import Target, refusing


def _read_back(text):
    """What the farm has written, it must be able to read."""
    try:
        route = parse_route("any", text.encode().decode())
    except UnreadableError as error:
        # Rounding to a millimetre can take a leg past the limit.
        assert "is 500 m long" in str(error), error  # noqa: PT017
    else:
        render_route(route)


@refusing(UnreadableError)
def _import(data):
    if text := convert(parse_nav(decode(data)), "any").text:
        _read_back(text)


@refusing(UnreadableError)
def _load(data):
    _read_back(write_route(parse_route("any", decode(data))))


def _samples():
    return [path.read_bytes() for path in sorted(DATA.glob("imports/vtank-nav/*.nav"))]


def _routes():
    imported = (convert(parse_nav(decode(data)), "any").text for data in _samples())
    return [text.encode() for text in (TEXT, *imported) if text]


NAV = Target(_import, _samples, text=True)
ROUTE = Target(_load, _routes, text=True)
