"""Turns a layout into the two functions that read and write it, much as `dataclasses` makes an `__init__`.

Walking the layout for every message instead took five times as long. For `flags: U32`, `guid: U32` and
`label: Annotated[Text | None, When("flags", 0x1)]`, the reader is,
without its handling of errors:

    def read(reader, values):
        data, at = reader.data, reader.offset
        bits_flags = 0
        size = 8; values["flags"], values["guid"], = _0(data, at); at += size
        bits_flags = values["flags"]
        if bits_flags & 1:
            reader.offset = at; values["label"] = _1(reader); at = reader.offset
        reader.offset = at
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import count, groupby
from struct import Struct, error
from typing import Any

from farm.wire.buffer import MalformedError, Reader, UnencodableError, Writer
from farm.wire.codecs import BYTE, DWORD, WORD, Codec, Encoding, HashTable, ListOf, Number, Packed, Row
from farm.wire.layout import Field, If, Nested, Unless, Values, When


class _Function:
    """Only the names of fields and numbers go into its text. Everything else is handed over as a global."""

    def __init__(self) -> None:
        self._globals: dict[str, Any] = {}
        self._variables = count()

    def variable(self) -> str:
        return f"part_{next(self._variables)}"

    def refer_to(self, thing: object) -> str:
        name = f"_{len(self._globals)}"
        self._globals[name] = thing
        return name

    def define(self, name: str, parameters: str, body: Iterable[str], owner: str) -> Any:  # noqa: ANN401
        text = "\n".join(_under(f"def {name}({parameters})", body))
        exec(compile(text, f"<{owner}.{name}>", "exec"), self._globals)  # noqa: S102
        return self._globals[name]


def compile_reader(owner: str, layout: Sequence[Field]) -> Callable[[Reader, Values], None]:
    """It puts each field that is present into the values."""
    function = _Function()
    sure = next((index for index, field in enumerate(layout) if field.best_effort), len(layout))
    bits = {each.source for field in layout for each in field.conditions if not isinstance(each, If)}
    body = ["data, at = reader.data, reader.offset", *(f"bits_{name} = 0" for name in sorted(bits))]
    for plain, group in groupby(layout[:sure], _is_plain):
        fields = list(group)
        for together in [fields] if plain else [[field] for field in fields]:
            body += _read_fields(function, together, bits)
    if layout[sure:]:
        body += _under(
            "try", (line for field in layout[sure:] for line in _read_fields(function, [field], bits))
        )
        body += _under(f"except {function.refer_to((MalformedError, error))}", ['values["partial"] = True'])
    short = _under(f"except {function.refer_to(error)}", ["raise reader.short_of(size, at) from None"])
    body = [*_under("try", body), *short, "reader.offset = at"]
    read: Callable[[Reader, Values], None] = function.define("read", "reader, values", body, owner)
    return read


def compile_writer(owner: str, layout: Sequence[Field]) -> Callable[[Writer, object], None]:
    """It takes each field from the record, and sets the bits that announce it."""
    function = _Function()
    body = ["values = {" + ", ".join(f'"{field.name}": record.{field.name}' for field in layout) + "}"]
    # Backwards, since a word of flags can itself be announced by an earlier one.
    for field in reversed(layout):
        body += _announce(field)
    for field in layout:
        body += _write(function, field)
    write: Callable[[Writer, object], None] = function.define("write", "writer, record", body, owner)
    return write


def _is_plain(field: Field) -> bool:
    """Whether it is always there, and one `Struct` can read it together with its neighbours."""
    marked = field.conditions or field.trailing or field.aligned or field.counted_by
    return not marked and bool(_format(field.codec))


def _format(codec: Encoding[Any]) -> str:
    items = codec.items if isinstance(codec, Row) else [codec]
    codes = [item.code for item in items if isinstance(item, Number)]
    return "".join(codes) if len(codes) == len(items) else ""


def _read_fields(function: _Function, fields: Sequence[Field], bits: Container[str]) -> Iterable[str]:
    """One field, or several plain ones. Those named in `bits` announce others, and get a variable too."""
    first = fields[0]
    if first.counted_by:
        count = f"{function.refer_to(first.counted_by.count)}({_value(first.counted_by.source)})"
        lines = list(_read_items(function, _value(first.name), first.codec, count))
    else:
        lines = list(_read(function, [(_value(field.name), field.codec) for field in fields]))
    lines += [f"bits_{field.name} = {_value(field.name)}" for field in fields if field.name in bits]
    lines += ["at += -at % 4"] * first.aligned
    return _if_present(function, first, "at < len(data)", lines, "bits_{}")


def _read(function: _Function, parts: Sequence[tuple[str, Encoding[Any]]]) -> Iterator[str]:
    """Read each codec's value into its target, with one `Struct` for numbers that stand together."""
    for numeric, group in groupby(parts, lambda part: bool(_format(part[1]))):
        if numeric:
            yield from _read_numbers(function, list(group))
        else:
            yield from (line for target, codec in group for line in _read_one(function, target, codec))


def _read_one(function: _Function, target: str, codec: Encoding[Any]) -> Iterator[str]:
    match codec:
        case Row(items):
            names = [function.variable() for _ in items]
            yield from _read(function, list(zip(names, items, strict=True)))
            yield f"{target} = {', '.join(names)},"
        case Packed(base):
            yield from _read(function, [("packed", WORD)])
            low = [*_read(function, [("low", WORD)]), f"packed = (packed ^ {Packed.LONG}) << 16 | low"]
            yield from _under(f"if packed & {Packed.LONG}", low)
            yield f"{target} = packed and packed + {base:d}"
        case ListOf(item):
            yield from _read(function, [("count", DWORD)])
            yield from _read_items(function, target, item, "count")
        case HashTable(key, value):
            yield from _read(function, [("count", WORD), ("buckets", WORD)])
            yield from _read_items(function, "pairs", Row((key, value)), "count")
            yield f"{target} = {function.refer_to(_checked_table)}(pairs)"
        case Nested(source) | (Codec() as source):
            read = function.refer_to(source.read)
            yield f"reader.offset = at; {target} = {read}(reader); at = reader.offset"
        case _:
            raise TypeError(f"{codec} cannot be read")


def _read_items(function: _Function, target: str, item: Encoding[Any], count: str) -> Iterator[str]:
    yield f"count = {function.refer_to(_checked_count)}({count}, len(data) - at)"
    if item is BYTE:
        yield f"{target} = tuple(data[at : at + count]); at += count"
        return
    items = function.variable()
    yield f"{items} = []"
    yield from _under("for _ in range(count)", [*_read(function, [("item", item)]), f"{items}.append(item)"])
    yield f"{target} = tuple({items})"


def _read_numbers(function: _Function, parts: Sequence[tuple[str, Encoding[Any]]]) -> Iterator[str]:
    layout = Struct("<" + "".join(_format(codec) for _, codec in parts))
    rows = {
        target: ", ".join(function.variable() for _ in codec.items)
        for target, codec in parts
        if isinstance(codec, Row)
    }
    targets = ", ".join(rows.get(target, target) for target, _ in parts)
    yield f"size = {layout.size}; {targets}, = {function.refer_to(layout.unpack_from)}(data, at); at += size"
    yield from (f"{target} = {names}," for target, names in rows.items())


def _checked_count(count: int, bytes_left: int) -> int:
    """A count comes from the peer, so it is checked before any work."""
    if count > max(0, bytes_left):
        raise MalformedError(f"{count} items announced, {max(0, bytes_left)} bytes left")
    return count


def _checked_table(pairs: Sequence[tuple[Any, Any]]) -> dict[Any, Any]:
    if len(table := dict(pairs)) != len(pairs):
        raise MalformedError("a table repeats a key")
    return table


def _announce(field: Field) -> Iterator[str]:
    value = _value(field.name)
    for condition in field.conditions:
        if not isinstance(condition, If):
            test = f"{value} is not None" if isinstance(condition, When) else f"not {value}"
            flags = _value(condition.source)
            yield from _under(f"if {test}", [f"{flags} = ({flags} or 0) | {condition.bit:d}"])


def _write(function: _Function, field: Field) -> Iterable[str]:
    value, write = _value(field.name), function.refer_to(field.codec.write)

    def refuse(test: str, text: str) -> Iterator[str]:
        return _under(f"if {test}", [f"raise {function.refer_to(UnencodableError)}({text!r})"])

    lines = list(refuse(f"{value} is None", f"{field.name} is announced but missing"))
    if counted := field.counted_by:
        count = f"{function.refer_to(counted.count)}({_value(counted.source)})"
        lines += refuse(f"len({value}) != {count}", f"{counted.source} does not count {field.name}")
        lines += _under(f"for item in {value}", [f"{write}(writer, item)"])
    else:
        lines.append(f"{write}(writer, {value})")
    lines += ["writer.align()"] * field.aligned
    return _if_present(function, field, f"{value} is not None", lines, '(values["{}"] or 0)')


def _if_present(
    function: _Function, field: Field, goes_on: str, lines: list[str], bits: str
) -> Iterable[str]:
    """`bits` is the pattern of the expression that gives an earlier field's bits."""
    tests = [_test(function, condition, bits) for condition in field.conditions] + [goes_on] * field.trailing
    return _under(f"if {' and '.join(tests)}", lines) if tests else lines


def _test(function: _Function, condition: If | When | Unless, bits: str) -> str:
    if isinstance(condition, If):
        return f"{function.refer_to(condition.holds)}(values)"
    is_set = f"{bits.format(condition.source)} & {condition.bit:d}"
    return is_set if isinstance(condition, When) else f"not {is_set}"


def _value(name: str) -> str:
    return f'values["{name}"]'


def _under(head: str, body: Iterable[str]) -> Iterator[str]:
    yield f"{head}:"
    yield from (f"    {line}" for line in list(body) or ["pass"])
