"""Small edits that leave most of an input sound, so that it gets past the first check."""

import re
import struct

SEPARATOR = b"\xc0\xde\xc0\xde"
"""Between the steps of a script. With lengths instead, one insertion would spoil every later step."""

_EDGES = (0, 1, 2, 3, 9, 0x7F, 0xFF, 0x100, 0x7FFF, 0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
_GUIDS = range(0x50000001, 0x50000004)
_FLOATS = (float("nan"), float("inf"), float("-inf"), 3.4e38, -3.4e38, -1.0, 1e-45)
_FIELDS = (
    *(struct.pack("<I", number) for number in (*_EDGES, *_GUIDS)),
    *(struct.pack("<H", number) for number in _EDGES if number <= 0xFFFF),
    *(struct.pack("<" + code, number) for code in "fd" for number in _FLOATS),
    struct.pack("<d", 1.7e308),
)
# fmt: off
_TEXTS = (
    "", " ", "*", "[", "..", "/", "@", ",", ":", "{n}", "{0}", "%s", "a{1..9}", "a1..a9999", "all", "tag:",
    "\\u0000", "\\ud800", "\\n", "\\u001b[2J", "\\u007f", "\\u202e", "²", "٣", "ß", "İ", "猫", "😀", "é",
    "A" * 300, "9" * 5000,
)
VALUES = (
    "null", "true", "false", "0", "-1", "0.5", "65536", "4294967296", "1e308", "1e999", "nan", "NaN", "inf",
    "9" * 400, "9" * 5000, "[]", "{}", "[[]]", "[{}]", "[null]", '[""]', "[1]", "1979-05-27", "07:32:00",
    "[" * 150 + "]" * 150, "[" * 3000, *(f'"{text}"' for text in _TEXTS),
)
# fmt: on
_VALUE = re.compile(rb'"[^"\n]*"|\[[^\[\]\n]*\]|\{[^{}\n]*\}|[\w.+-]+')
_WORD = re.compile(rb"\w+")
_LINE = re.compile(rb".+")
_ELEMENT = re.compile(rb"<[^<>]*/>")
_RANGE_END = re.compile(rb"(?<=\.\.)[0-9]+")


def mutated(data, random, *, text):
    """`data` after one edit."""
    return random.choice(_TEXT_EDITS if text else _BINARY_EDITS)(data, random)


def _field(data, random):
    field = random.choice(_FIELDS)
    # Most fields are aligned, counted from the start of their step.
    steps = data.split(SEPARATOR)
    index = random.randrange(len(steps))
    step = steps[index]
    at = random.randrange(0, len(step) + 1, random.choice((1, 4, 4)))
    steps[index] = step[:at] + field + step[at + len(field) :]
    return SEPARATOR.join(steps)


def _splice(data, random):
    at = random.randint(0, len(data))
    return data[:at] + random.randbytes(random.randrange(3)) + data[at + random.randrange(3) :]


def _cut(data, random):
    return data[: random.randint(0, len(data))]


def _repeating(pattern, glue):
    """Makes a long list or many tables, whose cost the fuzzer's limits on time and memory then judge."""

    def edit(data, random):
        found = list(pattern.finditer(data))
        start, end = random.choice(found).span() if found else (0, len(data))
        copies = (
            _WORD.sub(rb"\g<0>%d" % n, data[start:end], 1) if glue == b"\n" else data[start:end]
            for n in range(random.choice((3, 30, 300)))
        )
        return data[:end] + b"".join(glue + copy for copy in copies) + data[end:]

    return edit


def _shuffling(separator):
    def edit(data, random):
        parts = data.split(separator)
        part = parts.pop(random.randrange(len(parts)))
        for _ in range(random.randrange(3)):
            parts.insert(random.randint(0, len(parts)), part)
        return separator.join(parts)

    return edit


def _replacing(pattern, replacements):
    def edit(data, random):
        found = list(pattern.finditer(data))
        start, end = random.choice(found).span() if found else (0, 0)
        borrowed = found and random.random() < 0.25
        new = random.choice(found)[0] if borrowed else random.choice(replacements).encode()
        return data[:start] + new + data[end:]

    return edit


_BINARY_EDITS = (*[_field] * 6, _splice, _cut, _shuffling(SEPARATOR))
_TEXT_EDITS = (
    *[_replacing(_VALUE, VALUES), _replacing(_WORD, _TEXTS)] * 4,
    _shuffling(b"\n"),
    _repeating(_VALUE, b","),
    _repeating(_LINE, b"\n"),
    _repeating(_ELEMENT, b""),
    _replacing(_RANGE_END, ("99", "999")),
    _splice,
    _cut,
)
