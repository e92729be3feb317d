import json
import os
import stat
from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.cli.commands import importing
from farm.cli.main import app
from farm.config.load import load_config
from farm.config.model import Online, Selector
from farm.tools.importing.sources import Found, FoundAccount

SAMPLES = Path(__file__).parents[3] / "data" / "imports"
THWARG = SAMPLES / "thwarg"
SERVERS = SAMPLES / "serverslist" / "Servers.xml"
PASSWORDS = ["plain-sample-1", "a,b=c^d", "keep^c^e", "två ord "]
CONFIG, SECRETS = Path("farm.toml"), Path("farm.secrets.toml")
HOME = '[servers.mine]\nhost = "localhost"  # the cellar\n'


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FARM_CONFIG", raising=False)


@pytest.fixture
def import_found(monkeypatch):
    def import_found(*accounts):
        monkeypatch.setattr(importing, "read_source", lambda *_: Found(accounts=list(accounts)))
        return run("csv", "any", "--server", "127.0.0.1:9000")

    return import_found


def run(*words, typed=None):
    return CliRunner().invoke(app, ["import", *map(str, words)], input=typed, catch_exceptions=False)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def accounts():
    return load_config(CONFIG, {}).accounts


def test_passwords_reach_only_the_secrets_file_and_accounts_are_manual():
    result = run("thwarg", THWARG)
    assert [account.password for account in accounts().values()] == PASSWORDS
    assert {account.online for account in accounts().values()} == {Online.MANUAL}
    assert not any(password in result.output + CONFIG.read_text("utf-8") for password in PASSWORDS)
    assert accounts()["quill-on_03"].on_login == ("@pop",)
    assert "# Not run: /vt start" in CONFIG.read_text("utf-8")
    assert os.name == "nt" or stat.S_IMODE(SECRETS.stat().st_mode) == 0o600


def test_a_space_at_the_end_of_a_password_is_reported():
    notes = json.loads(run("thwarg", THWARG, "--json").stdout)["notes"]
    assert [note.partition(":")[0] for note in notes if "with a space" in note] == ["quillon04"]


def import_csv(row, *flags):
    Path("accounts.csv").write_text(f"login,password,character\n{row}\n", "utf-8")
    return run("csv", "accounts.csv", *(flags or ("--server", "127.0.0.1:9000")))


def test_spaces_around_a_password_in_a_spreadsheet_are_reported_once():
    assert import_csv("orla, 007 ,").stdout.count("with a space") == 1


def test_a_password_is_skipped_for_the_reason_that_check_would_give():
    assert "line 2: the password holds an accent saved apart" in import_csv("orla,zoe\u0308,").stdout


def test_a_character_that_the_game_cannot_carry_waits_at_the_roster():
    result = import_csv("orla,x,Орла")
    assert accounts()["orla"].character == Selector("ask")
    assert 'orla: character becomes "ask": ' in result.stdout


def test_the_summary_counts_only_what_was_added():
    CONFIG.write_text(HOME)
    assert "Added 1 account to farm.toml" in import_csv("orla,x,").stdout


def test_the_server_flag_takes_a_host_alone():
    import_csv("orla,x,", "--server", "127.0.0.1")
    assert load_config(CONFIG, {}).servers["home"].address == ("127.0.0.1", 9000)


@pytest.mark.parametrize(
    ("cell", "address"),
    [
        ("play.example", ("play.example", 9000)),
        ("10.0.0.7", ("10.0.0.7", 9000)),
        ("LocalHost", ("localhost", 9000)),
        ("play.example:9050", ("play.example", 9050)),
        ("St.Orla", ("127.0.0.1", 9100)),
    ],
)
def test_a_host_alone_means_the_usual_port_unless_a_server_has_that_name(cell, address):
    CONFIG.write_text('[servers.st-orla]\nhost = "127.0.0.1"\nport = 9100\n')
    Path("accounts.csv").write_text(f"login,password,server\norla,x,{cell}\n")
    run("csv", "accounts.csv", "--max-sessions", 1)
    assert load_config(CONFIG, {}).servers[accounts()["orla"].server].address == address


def test_a_launchers_server_name_with_a_dot_is_not_taken_for_a_host(import_found):
    import_found(FoundAccount(login="orla", password="x", server="St.Orla", file="any", line=1))
    assert [each.address for each in load_config(CONFIG, {}).servers.values()] == [("127.0.0.1", 9000)]


def test_a_default_password_is_refused_with_the_accounts_that_it_must_move_to():
    shared, own = 'password = "shared"\n', '[accounts.tarn]\npassword = "own"\n'
    CONFIG.write_text(f"{HOME}[defaults]\n{shared}[accounts.pell]\n{own}")
    assert "from [defaults] into the [accounts.*] table of each of pell (" in import_csv("orla,x,").stderr
    CONFIG.write_text(f"{HOME}[defaults]\n[accounts.pell]\n{shared}{own}")
    assert import_csv("orla,x,").exit_code == 0


def test_a_second_import_changes_nothing():
    run("thwarg", THWARG)
    before = files()
    report = json.loads(run("thwarg", THWARG, "--json").stdout)
    assert (report["written"], len(report["kept"]), files()) == (False, 4, before)


def test_a_dry_run_writes_nothing():
    assert "Would add 1 server and 4 accounts" in run("thwarg", THWARG, "--dry-run").stdout
    assert files() == {}


def test_accounts_in_a_range_or_under_another_label_stay_as_written():
    mine = (
        f'[farm]\nsecrets = "{SECRETS}"\n{HOME}[accounts."q{{01..02}}"]\nlogin = "quillon{{n}}"\n'
        '[accounts.pell]  # my main\nlogin = "QUILLON04"\npassword = "newer"\n'
    )
    CONFIG.write_bytes(mine.replace("\n", "\r\n").encode())
    SECRETS.write_text('Q01 = "changed"  # in May')
    result = run("thwarg", THWARG)
    assert {label: account.password for label, account in accounts().items()} == {
        "q01": "changed",
        "q02": "a,b=c^d",
        "pell": "newer",
        "quill-on_03": "keep^c^e",
    }
    assert "q01: the source differs in character, tags, on_login, password" in result.stdout
    assert CONFIG.read_text().startswith(mine)
    assert CONFIG.read_bytes().count(b"\n") == CONFIG.read_bytes().count(b"\r\n")


def test_a_second_server_leaves_the_old_accounts_on_the_first():
    CONFIG.write_text(f'[farm]\nmetrics = false  # quiet\n{HOME}[accounts.quillon01]\npassword = "x"\n')
    run("thwarg", THWARG / "Accounts.txt", "--server", "play.example:9000", "--max-sessions", 3)
    assert (accounts()["quillon01"].server, accounts()["quillon01-2"].server) == ("mine", "play-example")
    assert "# quiet" in CONFIG.read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "named"), [((), "--server HOST:PORT"), (("--server", "play.example:9000"), "--max-sessions N")]
)
def test_what_the_source_lacks_is_named_as_a_flag(flags, named):
    result = run("thwarg", THWARG / "Accounts.txt", *flags)
    assert (result.exit_code, files()) == (2, {})
    assert named in result.stderr


def test_a_terminal_is_asked_instead(monkeypatch):
    monkeypatch.setattr(importing, "can_ask", lambda: True)
    run("thwarg", THWARG / "Accounts.txt", typed="play.example:9050\n0\n3\n")
    [server] = load_config(CONFIG, {}).servers.values()
    assert (server.address, server.max_sessions) == (("play.example", 9050), 3)


def test_the_community_list_is_shown_and_only_the_chosen_server_is_added():
    listing = run("servers", SERVERS)
    assert (listing.exit_code, files()) == (2, {})
    assert "Play by hand only." in listing.stderr
    run("servers", SERVERS, "--server", "tarn's reach", "--max-sessions", 3)
    run("thwarg", THWARG / "Accounts.txt")
    config = load_config(CONFIG, {})
    assert {name: each.address for name, each in config.servers.items()} == {
        "tarns-reach": ("tarn.example", 9050)
    }
    assert len(config.accounts) == 4


def test_skipped_lines_are_listed_without_their_content():
    source = SAMPLES / "thwarg-edge" / "Accounts-hand-edited.txt"
    result = run("thwarg", source, "--server", "localhost:9000", "--json")
    assert sorted(each["line"] for each in json.loads(result.stdout)["skipped"]) == [4, 5, 6, 7]
    assert "lower-case-keys" not in result.output


def test_odd_names_survive_under_valid_labels(import_found):
    names = ["Zoë", "zoe", "all", "+Staff", "Dro'vek al-Senn", "x" * 50, "!!!"]
    import_found(*(FoundAccount(login=n, password="007", character=Selector("name", n)) for n in names))
    assert list(accounts()) == ["zoe", "zoe-2", "all-2", "staff", "drovek-al-senn", "x" * 50, "account"]
    assert [(each.login, each.character.value) for each in accounts().values()] == [(n, n) for n in names]


def test_a_login_that_comes_twice_keeps_its_first_password(import_found):
    result = import_found(
        FoundAccount(login="orla", password=' "\\\t\x1b', line=2), FoundAccount(login="ORLA", password="b")
    )
    assert [account.password for account in accounts().values()] == [' "\\\t\x1b']
    assert "as line 2, with another password" in result.stdout


def test_commands_neither_inject_toml_nor_leak_passwords(import_found):
    commands = ("@passwd old hunter2", "/x\n[accounts.evil]\r\x00", "@vt start", "/mt login s3cret")
    import_found(FoundAccount(login="orla", password="s3cret", on_login=commands, comments=commands))
    assert {label: account.on_login for label, account in accounts().items()} == {"orla": ()}
    assert not any(secret in CONFIG.read_text("utf-8") for secret in ("hunter2", "s3cret"))


def test_a_stored_password_is_not_given_to_another_account(import_found):
    SECRETS.write_text('orla = "of another"\npell = "same"\n')
    import_found(FoundAccount(login="orla", password="new"), FoundAccount(login="pell", password="same"))
    assert {label: each.password for label, each in accounts().items()} == {"orla-2": "new", "pell": "same"}
    assert 'orla = "of another"' in SECRETS.read_text()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[defaults]\npassword_env = "SHARED"\n', "delete the password_env line from [defaults]"),
        ("[servers.other]\nhots = 1\n", "mend the config"),
        (
            '[accounts."hand{1..9}"]\n[fellowships.red]\nmembers = ["all"]\n',
            "would leave the config with these errors",
        ),
    ],
)
def test_an_import_that_would_not_work_writes_nothing(config, cause):
    CONFIG.write_text(HOME + config)
    before = files()
    result = run("thwarg", THWARG)
    assert (result.exit_code, files()) == (2, before)
    assert cause in result.stderr


@pytest.mark.parametrize("secrets", [None, 'old = "kept"\n'])
def test_a_config_that_cannot_be_replaced_takes_the_secrets_back(monkeypatch, secrets):
    CONFIG.write_text(HOME)
    if secrets:
        SECRETS.write_text(secrets)
    before, replace = files(), Path.replace

    def refuse_the_config(self, target):
        if target.name == CONFIG.name:
            raise PermissionError(13, "Permission denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refuse_the_config)
    assert (run("thwarg", THWARG).exit_code, files()) == (1, before)


def test_a_table_named_with_spaces_around_it_is_the_one_that_check_sees():
    CONFIG.write_text('[servers." home "]\nhost = "127.0.0.1"\n[accounts." orla "]\npassword = "x"\n')
    report = json.loads(import_csv("orla,x,", "--json").stdout)
    assert (report["kept"], report["accounts"]) == (["orla"], [])


def test_online_is_written_once_and_a_later_import_changes_no_earlier_account():
    Path("a.csv").write_text("login,password\norla,x\npell,y\n")
    Path("b.csv").write_text("login,password\ntarn,x\n")
    Path("c.csv").write_text("login,password\nwyn,x\n")
    result = run("csv", "a.csv", "--server", "127.0.0.1:9000", "--online", "On-Demand")
    assert "farm up" not in result.output
    run("csv", "b.csv", "--online", "on-demand")
    assert CONFIG.read_text("utf-8").count("online") == 1
    run("csv", "c.csv")
    assert [each.online for each in accounts().values()] == [*[Online.ON_DEMAND] * 3, Online.MANUAL]


@pytest.mark.parametrize(("own", "expected"), [("", "always"), ('online = "on-demand"', "on-demand")])
def test_an_account_that_is_there_keeps_its_online_and_its_server(own, expected):
    CONFIG.write_text(f'{HOME}port = 9100\n[accounts.old]\npassword = "x"\n{own}\n')
    Path("a.csv").write_text("login,password\norla,x\n")
    run("csv", "a.csv", "--server", "127.0.0.1:9000")
    assert [(each.server, each.online) for each in accounts().values()] == [
        ("mine", expected),
        ("home", "manual"),
    ]
