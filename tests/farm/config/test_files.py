import subprocess
import sys
from contextlib import suppress

import pytest

from farm.config.files import replacing, state_dir_of
from farm.config.load import load_config
from farm.config.problems import ConfigError

TEXT = '[servers.home]\r\nhost = "localhost"\r\n[accounts.zoe]\r\npassword = "x"\r\ncharacter = "Zoë"\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_reads_the_same_however_windows_saved_it(tmp_path, encoding):
    path = tmp_path / "farm.toml"
    path.write_bytes(TEXT.encode(encoding))
    assert load_config(path, {}).accounts["zoe"].character.value == "Zoë"


def test_an_accent_saved_apart_from_its_letter_is_joined_to_it(load):
    name = "Zoe\N{COMBINING DIAERESIS}"
    config = load(
        {
            "accounts.orla": f'character = "{name}"\ncreate.name = "{name}"',
            f'fellowships."{name}"': f'leader = "orla/{name}"',
        }
    )
    orla, [seat] = config.accounts["orla"], config.fellowships["Zoë"].members
    assert orla.character.value == orla.create.name == seat.character == "Zoë"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"\n\npassword = hunter2\n", "Invalid value .at line 3.*quotes", id="bare text"),
        pytest.param(b'\npassword = "hunter2', "Unterminated string .at line 2", id="open quote"),
        pytest.param(b'password = "hunter2\x01"', r"Illegal character \(at line 1", id="control character"),
        pytest.param(b'password = "hunter2\\q"', "line 1.*single quotes", id="backslash"),
        pytest.param(b'\npassword =\xc2\xa0"hunter2"', "line 2.*no-break space", id="no-break space"),
        pytest.param(b"```toml\n[farm]\n```", "line 1.*remove the ``` lines", id="code fence"),
        pytest.param(b"[accounts.hand{1..3}]", "line 1.*goes in quotes", id="bare range"),
        pytest.param(b"PK\x03\x04\0\0hunter2", "not a text file", id="binary"),
        pytest.param(b"a = " + b"[" * 5000, "nested more than 16 deep", id="deep lists"),
        pytest.param(b"a." * 100 + b"a = 1", "nested more than 16 deep", id="deep keys"),
        pytest.param(b"a." * 100_000 + b"a = 1", "nested more than 16 deep", id="endless key"),
        pytest.param(b"a = " + b"{a=" * 5000, "nested more than 16 deep", id="deep tables"),
        pytest.param(b"password = 007", "line 1.*goes in quotes", id="bare digits"),
        pytest.param(b"a = " + b"9" * 5000, "too many digits", id="long number"),
        pytest.param(b"a = 0x" + b"F" * 5000, "too many digits", id="long hexadecimal number"),
        pytest.param(b"#" * (10 * 2**20 + 1), "larger than the limit of 10 MB", id="huge"),
    ],
)
def test_a_broken_file_is_refused_without_quoting_it(tmp_path, content, cause):
    path = tmp_path / "farm.toml"
    path.write_bytes(content)
    with pytest.raises(ConfigError, match=cause) as caught:
        load_config(path, {})
    assert "hunter2" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(("name", "cause"), [("absent.toml", "no such file.*--config"), ("", "a directory")])
def test_a_path_that_is_no_file_is_refused(tmp_path, name, cause):
    with pytest.raises(ConfigError, match=cause):
        state_dir_of(tmp_path / name)


@pytest.mark.parametrize(("farm", "folder"), [("", "farm.state"), ('state_dir = " var/state "', "var/state")])
def test_the_state_folder_is_beside_the_config_for_every_command(tmp_path, write, farm, folder):
    path = write({"farm": farm})
    assert state_dir_of(path) == load_config(path, {}).state_dir == tmp_path / folder


def test_the_state_folder_is_found_in_a_config_that_is_otherwise_bad(tmp_path):
    path = tmp_path / "night.toml"
    path.write_text("accounts = 3")
    assert state_dir_of(path) == tmp_path / "night.state"


@pytest.mark.parametrize(
    "text", ["farm = 1", "farm.state_dir = 1", 'farm.state_dir = ""', 'farm.state_dir = "\\u0000"']
)
def test_a_state_folder_that_is_no_path_is_refused(tmp_path, text):
    path = tmp_path / "farm.toml"
    path.write_text(text)
    with pytest.raises(ConfigError, match=r"toml: farm.*: must be"):
        state_dir_of(path)


def test_finding_the_state_folder_imports_nothing_heavy():
    code = "import sys, farm.config.files; print({'pydantic', 'farm.wire'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / ("long" * 60)
    target.write_text("old")
    with suppress(InterruptedError), replacing(target, private=True) as draft:
        draft.write_text("half")
        raise InterruptedError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
