"""Reads the community's `Servers.xml`, and ThwargLauncher's own list of the same shape."""

from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import Locator

from defusedxml import DefusedXmlException, sax

from farm.config.files import UnreadableError, filled, read_text
from farm.config.limits import LIST_ELEMENTS, SERVERS, Tally
from farm.tools.importing.sources import (
    Found,
    FoundServer,
    RefusedError,
    Skipped,
    check_not_empty,
    parse_address,
    reading,
)

_ROOT, _ITEM = "arrayofserveritem", "serveritem"
_MAX_DEPTH = 16
_LONGEST_FIELD = 2_000
_EMULATOR_IF_ABSENT = "GDLE"


def read(path: Path) -> Found:
    """Every server of the list at `path`, which must have one. Raises `RefusedError`."""
    found = read_servers(path)
    check_not_empty(path, len(found.servers) + len(found.skipped), "server")
    return found


def read_servers(path: Path) -> Found:
    """Every server of the list at `path`, if it has any. Raises `RefusedError`."""
    handler = _Items()
    try:
        with reading(path):
            sax.parse(StringIO(filled(read_text(path))), handler, forbid_dtd=True)
    except DefusedXmlException:
        raise RefusedError(f"{path}: XML entities are not read; remove the <!DOCTYPE ...>") from None
    except SAXParseException as error:
        cause = f"not valid XML: {error.getMessage()}"
        raise RefusedError(f"{path}, line {error.getLineNumber()}: {cause}") from None
    found = Found()
    for line, fields in handler.items:
        try:
            found.servers.append(_server(fields))
        except ValueError as error:
            found.skipped.append(Skipped(str(path), line, str(error)))
    return found


def _server(fields: Mapping[str, str]) -> FoundServer:
    if not fields.get("name"):
        raise ValueError("the server has no <name>")
    host, port = parse_address(
        fields.get("connect_string") or f"{fields.get('server_host', '')}:{fields.get('server_port', '')}"
    )
    emulator = fields.get("emu", "").upper() or _EMULATOR_IF_ABSENT
    return FoundServer(fields["name"], host, port, fields.get("description", ""), emulator)


class _Items(ContentHandler):
    """Collects each `ServerItem` with its line, and stops at the first element that passes a limit."""

    _locator: Locator

    def __init__(self) -> None:
        super().__init__()
        self.items: list[tuple[int | None, dict[str, str]]] = []
        self._open: list[str] = []
        self._text: list[str] = []
        self._elements = Tally(LIST_ELEMENTS)

    def startElement(self, name: str, attrs: object) -> None:  # noqa: ARG002, N802
        self._open.append(name.rpartition(":")[2].lower())
        self._text.clear()
        if self._open[0] != _ROOT:
            raise UnreadableError("not a server list, whose root is <ArrayOfServerItem>")
        if len(self._open) > _MAX_DEPTH:
            raise UnreadableError(f"elements are nested more than {_MAX_DEPTH} deep")
        if self._open == [_ROOT, _ITEM]:
            self.items.append((self._locator.getLineNumber(), {}))
        SERVERS.check(len(self.items))
        self._elements.add()

    def characters(self, content: str) -> None:
        self._text.append(content)

    def endElement(self, name: str) -> None:  # noqa: ARG002, N802
        closed = self._open.pop()
        if self._open == [_ROOT, _ITEM]:
            # The launcher writes <emu> twice, and goes by the first.
            self.items[-1][1].setdefault(
                closed, " ".join("".join(self._text).strip()[:_LONGEST_FIELD].split())
            )
            self._text.clear()
