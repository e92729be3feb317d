"""Turns a layout into the two functions that read and write it, much as `dataclasses` makes an `__init__`.

Walking the layout for every message instead took five times as long. For `flags: U32`, `guid: U32` and
`label: Annotated[Text | None, When("flags", 0x1)]`, the reader is:

    def read(reader, values):
        numbers = reader.unpack(_0)
        values["flags"] = numbers[0]
        values["guid"] = numbers[1]
        if (values.get("flags") or 0) & 1:
            values["label"] = _1(reader)
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from struct import Struct
from typing import Any

from farm.wire.buffer import MalformedError, Reader, UnencodableError, Writer
from farm.wire.codecs import Number, Row, read_items
from farm.wire.layout import Field, If, Nested, Unless, Values, When


class _Function:
    """Only the names of fields and numbers go into its text. Everything else is handed over as a global."""

    def __init__(self) -> None:
        self._globals: dict[str, Any] = {}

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
    body: list[str] = []
    for plain, fields in groupby(layout[:sure], _is_plain):
        body += (_read_numbers if plain else _read_each)(function, list(fields))
    if layout[sure:]:
        body += _under("try", _read_each(function, layout[sure:]))
        body += _under(f"except {function.refer_to(MalformedError)}", ['values["partial"] = True'])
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
    return not marked and bool(_format(field))


def _format(field: Field) -> str:
    items = field.codec.items if isinstance(field.codec, Row) else [field.codec]
    codes = [item.code for item in items if isinstance(item, Number)]
    return "".join(codes) if len(codes) == len(items) else ""


def _read_numbers(function: _Function, fields: Sequence[Field]) -> Iterator[str]:
    yield f"numbers = reader.unpack({function.refer_to(Struct('<' + ''.join(map(_format, fields))))})"
    start = 0
    for field in fields:
        end = start + len(_format(field))
        yield f"{_value(field.name)} = numbers[{f'{start}:{end}' if isinstance(field.codec, Row) else start}]"
        start = end


def _read_each(function: _Function, fields: Sequence[Field]) -> Iterator[str]:
    for field in fields:
        if counted := field.counted_by:
            count = f"{function.refer_to(counted.count)}({_value(counted.source)})"
            items = f"{function.refer_to(read_items)}(reader, {function.refer_to(field.codec)}, {count})"
            lines = [f"{_value(field.name)} = {items}"]
        elif _format(field):
            lines = list(_read_numbers(function, [field]))
        else:
            read = field.codec.record.read if isinstance(field.codec, Nested) else field.codec.read
            lines = [f"{_value(field.name)} = {function.refer_to(read)}(reader)"]
        lines += ["reader.align()"] * field.aligned
        yield from _if_present(function, field, "reader.remaining", lines)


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
    return _if_present(function, field, f"{value} is not None", lines)


def _if_present(function: _Function, field: Field, goes_on: str, lines: list[str]) -> Iterable[str]:
    tests = [_test(function, condition) for condition in field.conditions] + [goes_on] * field.trailing
    return _under(f"if {' and '.join(tests)}", lines) if tests else lines


def _test(function: _Function, condition: If | When | Unless) -> str:
    if isinstance(condition, If):
        return f"{function.refer_to(condition.holds)}(values)"
    is_set = f'(values.get("{condition.source}") or 0) & {condition.bit:d}'
    return is_set if isinstance(condition, When) else f"not {is_set}"


def _value(name: str) -> str:
    return f'values["{name}"]'


def _under(head: str, body: Iterable[str]) -> Iterator[str]:
    yield f"{head}:"
    yield from (f"    {line}" for line in list(body) or ["pass"])
