import pytest

from farm.config.files import MissingFileError, UnreadableError, decode, read_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
TEXT = "Zoë paid 5 €\r\nin Tarn's Reach\n"


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_usual_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "saved").write_bytes(TEXT.encode(encoding))
    assert read_text(tmp_path / "saved") == TEXT


@pytest.mark.parametrize("data", [b"PK\x03\x04\0\0workbook", bytes(64), b"\x81\x8d"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(UnreadableError, match="not a text file"):
        decode(data)


def test_a_file_in_two_encodings_is_read_right():
    assert decode("Zoë\n".encode("cp1252") + "Zoë\n".encode()) == "Zoë\nZoë\n"


def test_ten_megabytes_are_read_and_one_byte_more_is_not(tmp_path):
    path = tmp_path / "large"
    path.write_bytes(b"#" * 10 * 2**20)
    assert len(read_text(path)) == 10 * 2**20
    with path.open("ab") as file:
        file.write(b"#")
    with pytest.raises(UnreadableError, match="limit of 10 MB"):
        read_text(path)


def test_a_folder_and_a_missing_file_are_told_apart(tmp_path):
    with pytest.raises(UnreadableError, match="a directory"):
        read_text(tmp_path)
    with pytest.raises(MissingFileError):
        read_text(tmp_path / "absent")


@pytest.mark.parametrize("password", ["a", "007", "BM1234", "GIF89a", "5U-y9j", "N5Mq$4", "pé", "5€"])
def test_a_short_password_reads_the_same_in_every_encoding(password):
    assert {decode(password.encode(encoding)) for encoding in ENCODINGS} == {password}
