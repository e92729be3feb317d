from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from farm.tools.importing import workbook as workbook_reader
from farm.tools.importing.sources import RefusedError
from farm.tools.importing.spreadsheet import read
from tests.fuzz.costly import book

HEADER = "login,password,character,server,tags"
CLEAN = f"{HEADER}\n007,1e5,Zoë,Tarn's Reach,red\norla, 007 ,+Staff,,\npell,é,Dro'vek al-Senn,,\n"
ACCOUNTS = [
    ("007", "1e5", "Zoë", "Tarn's Reach", ("red",)),
    ("orla", " 007 ", "+Staff", None, ()),
    ("pell", "é", "Dro'vek al-Senn", None, ()),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "accounts"


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def workbook(path, *sheets):
    whole = Workbook()
    for rows in sheets:
        sheet = whole.create_sheet()
        for row in rows:
            sheet.append(row)
    whole.save(path)
    return path


def summary(found):
    return [(a.login, a.password, a.character.value, a.server, a.tags) for a in found.accounts]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_makes_no_difference(path, encoding):
    assert summary(read(saved(path, CLEAN, encoding))) == ACCOUNTS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",,\n", "\n"),
        "sep=~\r\n" + CLEAN.replace(",", "~"),
        "My accounts; all of them\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,,,,\n\n"),
        "," + CLEAN.replace("\n", ",\n,"),
        CLEAN.replace("\n", ",\n").replace("tags,", "tags"),
        CLEAN.replace("Zoë", "  Zoë ").replace("orla", " orla "),
        CLEAN.replace(HEADER, " User Name ,PASSWORD:,Toon,World,Tag(s)"),
        CLEAN.replace("login", "Name"),
        CLEAN.replace("Dro'vek al-", "Dro\N{RIGHT SINGLE QUOTATION MARK}vek\N{NO-BREAK SPACE}al\N{EN DASH}"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(path, text):
    assert summary(read(saved(path, text))) == ACCOUNTS


def test_a_space_after_each_delimiter_is_neither_trimmed_from_a_password_nor_kept(path):
    found = read(saved(path, "login, password\norla, x\n"))
    assert not found.accounts
    assert "only padding" in found.skipped[0].reason


def test_a_port_joins_its_host_and_tags_are_split(path):
    found = read(saved(path, 'account,pw,host,port,groups\norla,"a,""b",localhost,9050,"red, old hands;x"'))
    assert summary(found) == [("orla", 'a,"b', None, "localhost:9050", ("red", "old hands", "x"))]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("orla,hunter2,x,Orla", "more cells than the header"),
        ("orla,hunter2,x,", "more cells than the header"),
        ('orla,"hunter2"x,Orla', "unbalanced quotes"),
        ('orla,="hunter2",Orla', "may or may not be text"),
        (",hunter2,Orla", "no login"),
        ("hunter2", "no password"),
        ("login,password,character", "repeats the header"),
    ],
)
def test_a_doubtful_row_is_listed_by_line_without_its_content(path, row, cause):
    found = read(saved(path, f"login,password,character\n\n{row}\npell,x,Pell\n"))
    [skipped] = found.skipped
    assert [account.login for account in found.accounts] == ["pell"]
    assert skipped.line == 3
    assert cause in skipped.reason
    assert "hunter2" not in skipped.reason


def test_a_column_that_is_not_used_is_reported(path):
    [skipped] = read(saved(path, "login,name,password\norla,Jo,x\n")).skipped
    assert "column B" in skipped.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("orla,hunter2\n", "no header"),
        ("Account,Username,Password\n", "columns A and B could both be the login"),
        ("login,password\nlogin;password\n", "commas or semicolons"),
        ("login,password\n" + "a,b\n" * 10_001, "10,000 accounts"),
        ("\xd0\xcf\x11\xe0", r"\.xls .* save it as xlsx or CSV"),
        ("PK\x03\x04hunter2", "damaged"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_unusable_file_is_refused_with_its_cause(path, text, cause):
    with pytest.raises(RefusedError, match=cause) as refusal:
        read(saved(path, text, "latin-1"))
    assert "hunter2" not in str(refusal.value)


def test_a_workbook_reads_as_its_csv_and_other_sheets_are_reported(path):
    found = read(workbook(path, [["To do"]], [[], *(line.split(",") for line in CLEAN.splitlines())]))
    assert summary(found) == ACCOUNTS
    assert found.accounts[0].line == 3
    assert ["no header" in skipped.reason for skipped in found.skipped] == [True]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (7, "a number"),
        (0, "a number"),
        (date(2020, 3, 1), "a date"),
        (False, "true or"),
        ("=A1", "a formula"),
    ],
)
def test_a_password_that_a_workbook_does_not_hold_as_text_is_reported(path, value, kind):
    found = read(workbook(path, [["login", "password"], ["orla", value]]))
    assert not found.accounts
    assert f"holds the password as {kind}" in found.skipped[0].reason


def test_a_workbook_reads_the_strings_that_excel_shares_and_divides_into_runs(path):
    runs = "<r><t>or</t></r><r><rPr><b/></rPr><t>la</t></r><rPh><t>x</t></rPh>"
    strings = f"<si>{runs}</si><si><t> a_x005F_x0031_</t></si>"
    row = '<row r="7"><c r="A7" t="s"><v>0</v></c><c r="B7" s="0" t="s"><v>1</v></c><c r="D7" s="0"/></row>'
    path.write_bytes(book(row, strings=strings, styles="<xf/>" * 500, rows=0))
    [account] = read(path).accounts
    assert (account.login, account.password, account.line) == ("orla", " a_x0031_", 7)


@pytest.mark.parametrize("shared", [True, False])
def test_only_a_whole_escape_in_a_workbook_is_undone(path, shared):
    text = "<t>px005F_q_x005F_x0031_</t>"
    cell = '<c t="s"><v>0</v></c>' if shared else f'<c t="inlineStr"><is>{text}</is></c>'
    row = f'<row r="7">{cell}{cell}</row>'
    path.write_bytes(book(row, strings=f"<si>{text}</si>", rows=0))
    [account] = read(path).accounts
    assert account.password == "px005F_q_x0031_"


def test_a_whole_number_in_a_workbook_may_be_padded_with_spaces():
    [sheet] = workbook_reader.Workbook(book("<row><c><v> 41</v></c></row>", rows=0)).sheets(2)
    assert list(sheet.rows)[-1][1][0].digits == "41"


def test_two_sheets_of_accounts_are_ambiguous(path):
    with pytest.raises(RefusedError, match="several sheets"):
        read(workbook(path, [["login", "password"]], [["login", "password"]]))


@pytest.mark.parametrize(
    ("member", "megabytes", "cause"), [("xl/big.xml", 21, "unpacks to more"), ("content.xml", 0, r"\.ods")]
)
def test_a_zip_bomb_and_an_opendocument_file_are_refused(path, member, megabytes, cause):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(megabytes << 20))
    with pytest.raises(RefusedError, match=cause):
        read(path)


def test_a_workbook_with_xml_entities_is_refused(path, tmp_path):
    plain = workbook(tmp_path / "plain.xlsx", [["login", "password"], ["orla", "x"]])
    with ZipFile(plain) as source, ZipFile(path, "w") as archive:
        for name in source.namelist():
            entity = b'<!DOCTYPE worksheet [<!ENTITY a "b">]><worksheet '
            archive.writestr(name, source.read(name).replace(b"<worksheet ", entity))
    with pytest.raises(RefusedError, match="XML entities"):
        read(path)
