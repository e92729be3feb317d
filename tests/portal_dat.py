"""Writes a small client_portal.dat byte by byte, from the protocol page and without the reader's layouts."""

from struct import pack

SPELLS, COMPONENTS, XP, CLASSES = 0x0E00000E, 0x0E00000F, 0x0E000018, 0x27000002
STRENGTH_SELF = 2
RANKS = (0, 110, 277, 501, 784)


def _scrambled(text):
    data = pack("<H", len(text)) + bytes(byte % 16 * 16 + byte // 16 for byte in text.encode("cp1252"))
    return data + bytes(-len(data) % 4)


def _hash(text):
    value = 0
    for byte in memoryview(text.encode("cp1252")).cast("b"):
        value = (16 * value + byte) % 2**32
        value = (value ^ (value >> 28 << 4)) % 2**28
    return value


def spell(number, name, *, effect=1, flags=0xC, power=1, duration=1800, formula=(1, 7), text="Caf\xe9."):
    key = _hash(name) % 0x12107680 + _hash(text) % 0xBEADCF45
    lasting = {1: pack("<d2f", duration, 0, -666), 12: pack("<d2f", duration, 0, 0), 7: pack("<d", duration)}
    return (
        pack("<I", number)
        + _scrambled(name)
        + _scrambled(text)
        + pack("<5I2fIfIf2I", 4, 0, 1, flags, 15, 5, 0.7, power, 0, 1, 0.01, effect, number)
        + lasting.get(effect, b"")
        + pack("<8I", *((each + key) % 2**32 for each in formula), *[0] * (8 - len(formula)))
        + pack("<3Idf3I", 0, 0, 0, 0, 0, 0, 0x10, 0)
    )


def tables(spells=None, ranks=RANKS):
    spells = spells or [spell(STRENGTH_SELF, "Strength Self I")]
    components = {1: ("Lead Scarab", 691), 2: ("Iron Scarab", 689), 188: ("Prismatic Taper", 20631)}
    listed = (
        pack("<I", number) + _scrambled(name) + pack("<4If", 0, 0, 1, 0, 1) + _scrambled("") + pack("<f", 1)
        for number, (name, _) in components.items()
    )
    bodies = {
        SPELLS: pack("<2H", len(spells), 8192) + b"".join(spells),
        COMPONENTS: pack("<2H", len(components), 256) + b"".join(listed),
        XP: pack("<5I", *[len(ranks) - 1] * 4, 0) + 4 * pack(f"<{len(ranks)}I", *ranks) + pack("<QI", 0, 0),
        CLASSES: bytes([0, len(components)])
        + b"".join(pack("<2I", n, c) for n, (_, c) in components.items()),
    }
    return {number: pack("<I", number) + body for number, body in bodies.items()}


def dat(contents=None, *, block=256, kind=1):
    """The second table is in the root node, and the others in its two children. Chains run backwards."""
    file = bytearray(0x400)

    def chain(data):
        offset = 0
        for start in reversed(range(0, len(data), block - 4)):
            following, offset = offset, len(file)
            file.extend((pack("<I", following) + data[start : start + block - 4]).ljust(block, b"\0"))
        return offset

    def node(entries, *children):
        head = pack("<63I", *children, *[0] * (62 - len(children)), len(entries))
        return chain((head + b"".join(entries)).ljust(1716, b"\0"))

    stored = sorted((contents or tables()).items())
    entries = [pack("<6I", 0, number, chain(data), len(data), 0, 0) for number, data in stored]
    root = node(entries[1:2], node(entries[:1]), node(entries[2:]))
    file[0x140:0x164] = pack("<4I16xI", 0x5442, block, len(file), kind, root)
    return bytes(file)
