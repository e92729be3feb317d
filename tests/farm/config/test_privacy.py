import os
import tempfile
from pathlib import Path

import pytest

from farm.config.load import load_config

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no file modes")


@pytest.mark.parametrize(("mode", "warnings"), [(0o600, 0), (0o640, 1), (0o604, 1)])
@pytest.mark.parametrize(
    "tables", [{"farm": 'secrets = "kept"', "defaults": None}, {"defaults": 'password_file = "kept"'}]
)
def test_a_file_of_passwords_that_others_can_read_draws_one_warning(tmp_path, load, tables, mode, warnings):
    (tmp_path / "kept").write_text('orla = "one"')
    (tmp_path / "kept").chmod(mode)
    found = load(tables).warnings
    assert ["other users can read the passwords in kept; run `chmod 600 " in w for w in found] == [
        True
    ] * warnings


@pytest.mark.parametrize(
    ("key", "folder_mode", "mode", "warned"),
    [
        ("password", 0o755, 0o644, True),
        ("password", 0o755, 0o600, False),
        ("password", 0o700, 0o644, False),
        ("password_env", 0o755, 0o644, False),
    ],
)
def test_a_config_draws_the_warning_if_others_can_get_at_a_password_in_it(key, folder_mode, mode, warned):
    # Others may enter /tmp, unlike pytest's own folders and the TMPDIR of macOS.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        path = Path(folder, "farm.toml")
        path.write_text(f'servers.home.host = "localhost"\naccounts.orla.{key} = "ORLA"')
        path.chmod(mode)
        path.parent.chmod(folder_mode)
        assert bool(load_config(path, {"ORLA": "one"}).warnings) is warned
