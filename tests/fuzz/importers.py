"""Targets that take a source as far as `farm import --dry-run` does."""

import csv
import io
import os
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from openpyxl import Workbook

from farm.tools.importing import openac, server_list, spreadsheet, thwarg
from farm.tools.importing.destination import Destination
from farm.tools.importing.merge import plan_accounts, plan_server
from farm.tools.importing.placement import Answers
from farm.tools.importing.saving import draft
from farm.tools.importing.sources import RefusedError
from tests.captures import DATA
from tests.fuzz.targets import Target, refusing

_IMPORTS = DATA / "imports"
_ROWS = (
    ("Login", "Password", "Character", "Server", "Port", "Tags"),
    ("orla", 'tur"nip', "Orla Venn", "play.example.org", 9000, "red|blue"),
    ("pell", "007", "Zoë", "", "", ""),
)
_settings_folder = openac._settings_folder  # noqa: SLF001


class _FirstChoice:
    def server(self, _why, choices):
        return choices[0].name if choices else "127.0.0.1:9000"


def _importing(read, lay_out=Path.write_bytes, plan=plan_accounts):
    @refusing(RefusedError)
    def run(data):
        with TemporaryDirectory() as folder:
            source = Path(folder, "source")
            lay_out(source, data)
            destination = Destination(Path(folder, "farm.toml"))
            planned = plan(read(source), destination, Answers(None, 3, _FirstChoice()))
            if planned.changes:
                result = draft(planned, destination)
                (result.config + result.secrets).encode()

    return run


def _contents(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(_IMPORTS.glob(pattern))]


def _one_of(files, data):
    """The files, with the one that the input's first line names replaced by its other lines."""
    name, _, content = data.partition(b"\n")
    name = name.decode(errors="replace")
    return files | {name if name in files else next(iter(files)): content}


def _each_of(files):
    return [name.encode() + b"\n" + content for name, content in files.items()]


@cache
def _launcher_files():
    root = _IMPORTS / "thwarg"
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(root.rglob("*.*"))}


def _lay_out_launcher(folder, data):
    for name, content in _one_of(_launcher_files(), data).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _thwarg_seeds():
    return _each_of(_launcher_files()) + [b"Accounts.txt\n" + each for each in _contents("thwarg-edge/Acc*")]


def _read_openac(path):
    """A document can name password files anywhere; here none outside its own folder is opened."""

    def confined(*arguments):
        folder = Path(os.path.normpath(_settings_folder(*arguments)))
        return folder if folder.is_relative_to(path.parent) else None

    with (
        patch.dict(os.environ, OPENAC_ROOT_DIR=str(path.parent)),
        patch.object(openac, "_settings_folder", confined),
    ):
        return openac.read(path)


def _csv_seeds():
    for delimiter, encoding in ((",", "utf-8"), (";", "cp1252"), ("\t", "utf-8-sig"), ("\t", "utf-16")):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(_ROWS)
        yield text.getvalue().encode(encoding)


@cache
def workbook_members():
    """The files inside a sound workbook, the sheet first."""
    book, file = Workbook(), io.BytesIO()
    for row in _ROWS:
        book.active.append(row)
    book.save(file)
    with ZipFile(file) as archive:
        names = sorted(archive.namelist(), key=lambda name: "worksheets" not in name)
        # Left out: one holds the time of day, and the other is long and never parsed.
        return {name: archive.read(name) for name in names if "docProps" not in name and "theme" not in name}


def zipped(members, compression=ZIP_STORED):
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, compression)
    return file.getvalue()


def _lay_out_workbook(path, data):
    """An input is an archive, or else one member: an edit inside an archive only breaks its checksum."""
    path.write_bytes(data if data.startswith(b"PK") else zipped(_one_of(workbook_members(), data)))


def _xlsx_seeds():
    return [*_each_of(workbook_members()), zipped(workbook_members(), ZIP_DEFLATED)]


THWARG = Target(_importing(thwarg.read, _lay_out_launcher), _thwarg_seeds, text=True)
OPENAC = Target(_importing(_read_openac), partial(_contents, "openac/**/*.json"), text=True)
SERVERS = Target(_importing(server_list.read, plan=plan_server), partial(_contents, "**/*.xml"), text=True)
CSV = Target(_importing(spreadsheet.read), _csv_seeds, text=True)
XLSX = Target(_importing(spreadsheet.read, _lay_out_workbook), _xlsx_seeds, text=True)
