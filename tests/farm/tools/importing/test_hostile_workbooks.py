import struct
import tracemalloc
import zlib
from zipfile import ZIP_BZIP2, ZIP_DEFLATED

import pytest

from farm.tools.importing.sources import RefusedError
from farm.tools.importing.spreadsheet import read
from tests.fuzz.importers import workbook_members, zipped

MANIFEST, BOOK = "_rels/.rels", "xl/workbook.xml"
BOMB_BYTES = 32 << 20


@pytest.fixture
def read_bytes(tmp_path):
    def read_(data):
        (tmp_path / "book.xlsx").write_bytes(data)
        return read(tmp_path / "book.xlsx")

    return read_


@pytest.mark.parametrize("compression", [ZIP_DEFLATED, ZIP_BZIP2], ids=["deflate", "bzip2"])
def test_a_member_that_understates_its_size_is_not_unpacked_beyond_it(read_bytes, compression):
    data = bytearray(zipped({MANIFEST: bytes(BOMB_BYTES)}, compression))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<I", data, entry + 16, zlib.crc32(bytes(10)))
    struct.pack_into("<I", data, entry + 24, 10)
    tracemalloc.start()
    try:
        with pytest.raises(RefusedError, match="damaged"):
            read_bytes(data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < BOMB_BYTES / 2


@pytest.mark.parametrize(("copies", "cause"), [(1, "damaged"), (50, "limit of 50 sheets")])
def test_one_sheet_cannot_be_listed_many_times_to_be_parsed_many_times(read_bytes, copies, cause):
    members = workbook_members()
    more = (f'<sheet name="s{n}" sheetId="{n + 2}" state="hidden" r:id="rId1"/>' for n in range(copies))
    book = members[BOOK].replace(b"</sheets>", "".join(more).encode() + b"</sheets>")
    with pytest.raises(RefusedError, match=cause):
        read_bytes(zipped(members | {BOOK: book}))
