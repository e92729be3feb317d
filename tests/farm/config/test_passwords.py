import pytest

from farm.config.load import load_config

SECRETS = {"farm": 'secrets = "secrets.toml"', "defaults": None}
FROM_ENVIRONMENT = {"accounts.orla": 'password_env = "ORLA"'}


def test_any_password_key_replaces_the_others(load):
    config = load(
        {"defaults": 'password_env = "UNSET"', "accounts.orla": 'password = " {n} hunter2 "'},
    )
    assert config.accounts["orla"].password == " {n} hunter2 "
    assert "hunter2" not in repr(config)


def test_one_table_gives_one_password_key(refusal):
    line = refusal({"accounts.orla": 'password = "hunter2"\npassword_env = "ORLA"'})
    assert line == "accounts.orla: gives password and password_env; keep one"


@pytest.mark.parametrize("content", [b"007 ", b"007 \n", b"007 \r\n", b"\xef\xbb\xbf007 \n"])
def test_a_password_file_is_beside_the_config_and_loses_one_final_newline(
    tmp_path, write, monkeypatch, content
):
    write({"accounts.orla": 'password_file = "orla.secret"'})
    (tmp_path / "orla.secret").write_bytes(content)
    monkeypatch.chdir(tmp_path.parent)
    assert load_config(tmp_path / "farm.toml", {}).accounts["orla"].password == "007 "


def test_the_secrets_file_serves_accounts_with_no_password_key(tmp_path, load):
    (tmp_path / "secrets.toml").write_text('orla = "one"\npell = "two"')
    accounts = load(SECRETS | {"accounts.pell": 'password_env = "PELL"'}, PELL="three").accounts
    assert [account.password for account in accounts.values()] == ["one", "three"]


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ('pell = "1979"', 'accounts.orla: no password; add orla = "..." to secrets.toml'),
        ("orla = 1979", "accounts.orla: the password of orla in secrets.toml must be text in quotes"),
        ("orla = x1979", "farm.secrets: secrets.toml: not valid TOML: Invalid value (at line 1"),
    ],
)
def test_a_fault_in_the_secrets_file_is_named_but_not_shown(tmp_path, refusal, content, start):
    (tmp_path / "secrets.toml").touch(0o600)
    (tmp_path / "secrets.toml").write_text(content)
    line = refusal(SECRETS)
    assert line.startswith(start)
    assert "1979" not in line


@pytest.mark.parametrize(
    ("tables", "start"),
    [
        ({"defaults": None}, "accounts.orla: no password; give password_env"),
        (SECRETS, "farm.secrets: secrets.toml: no such file"),
        ({"accounts.orla": 'password_file = "gone"'}, "accounts.orla.password_file: gone: no such file"),
        (
            {"defaults": 'password_env = "hunter2!"'},
            "defaults.password_env: must be the name of an environment",
        ),
        ({"defaults": "password = 1979"}, "defaults.password: must be text in quotes"),
        (
            {"defaults": "password = 1e5"},
            "defaults.password: must be text in quotes, even if it is all digits",
        ),
    ],
)
def test_a_password_that_cannot_be_found_is_an_error(refusal, tables, start):
    assert refusal(tables).startswith(start)


@pytest.mark.parametrize(
    ("password", "cause"),
    [
        ("", "is empty; fill it in"),
        ("x" * 256, "is longer than 255 characters; check that nothing else came with it"),
        ("hunter☃", "holds a character that the game cannot carry; use only those of Windows-1252"),
        ("Zoe\u0308", "holds an accent saved apart from its letter, as macOS can do; retype that letter"),
        ("hunter2\r", "holds a line break; it must be one line"),
    ],
)
def test_a_password_that_cannot_be_sent_is_an_error(refusal, password, cause):
    assert (
        refusal(FROM_ENVIRONMENT, ORLA=password)
        == f"accounts.orla.password_env: the password in ORLA {cause}"
    )


@pytest.mark.parametrize(
    ("password", "cause"), [("€" * 255, "not plain ASCII"), ("hun\ter", "control character")]
)
def test_an_unusual_password_is_kept_with_a_warning(load, password, cause):
    config = load(FROM_ENVIRONMENT, ORLA=password)
    [warning] = config.warnings
    assert config.accounts["orla"].password == password
    assert cause in warning
    assert password[:3] not in warning
