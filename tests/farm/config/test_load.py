from pathlib import Path

import pytest

from farm.config.load import load_config
from farm.config.model import AccountConfig, ServerConfig
from farm.config.problems import ConfigError
from farm.config.schema import AccountTable, FarmTable, FellowshipTable, ServerTable

REMOTE = 'host = "play.example.org"\nmax_sessions = 3\n'


def test_one_server_and_one_account_are_enough(load):
    config = load()
    assert config.servers == {
        "home": ServerConfig(
            name="home",
            host="127.0.0.1",
            port=9000,
            max_sessions=None,
            reserve=0,
            login_interval=0.05,
            owned=False,
            allow_combat=True,
        )
    }
    assert config.accounts == {
        "orla": AccountConfig(label="orla", server="home", login="orla", password="sample")
    }
    assert (config.metrics, config.metrics_detail, config.warnings) == (("127.0.0.1", 9464), "full", ())


def test_an_empty_file_is_told_what_it_needs(refusals):
    lines = refusals({"servers.home": None, "defaults": None, "accounts.orla": None})
    assert [line.split(";")[0] for line in lines] == ["servers: no server", "accounts: no account"]


def test_every_problem_is_reported_at_once(refusals):
    assert refusals(
        {
            "servers.home": 'host = "127.0.0.1"\nport = "9000"',
            "accounts.orla": 'options = { AllowGiv = false }\ntgas = []\npassword_env = "ORLA"\n'
            'server = "hom"',
            "fellowships.red": 'members = ["orla", 7]\nleader = "pell"',
        }
    ) == [
        "servers.home.port: must be a whole number, without quotes",
        'accounts.orla.options: unknown option "AllowGiv"; did you mean "AllowGive"?',
        'accounts.orla.tgas: unknown key; did you mean "tags"?',
        'accounts.orla.server: unknown server "hom"; did you mean "home"?',
        "fellowships.red.members: item 2: must be text in quotes",
        'fellowships.red.leader: "pell" matches no account; correct it, or take it out',
        (
            "accounts.orla.password_env: the environment variable ORLA is not set; "
            "set it where the farm is started"
        ),
    ]


@pytest.mark.parametrize(
    ("table", "schema"),
    [
        ("farm", FarmTable),
        ("servers.home", ServerTable),
        ("defaults", AccountTable),
        ('accounts."hand{1..2}"', AccountTable),
        ("fellowships.red", FellowshipTable),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_by_its_key_and_never_shown(refusals, table, schema):
    for key in schema.model_fields:
        for value in ("1979-05-27", '[["hunter2"]]', '{ x = "hunter2" }'):
            lines = refusals({table: f"{key} = {value}"})
            assert any(line.startswith(f"{table}.{key}") for line in lines)
            assert not any("hunter2" in line or "1979" in line for line in lines)


@pytest.mark.parametrize("text", ["servers = 1", "[[accounts]]", "accounts.orla = 1", "[[fellowships.red]]"])
def test_a_table_must_be_a_table(tmp_path, text):
    path = tmp_path / "farm.toml"
    path.write_text(text)
    with pytest.raises(ConfigError, match="must be a table"):
        load_config(path, {})


@pytest.mark.parametrize(
    ("written", "override", "address"),
    [
        ("false", "", None),
        ('"localhost:0"', "", ("localhost", 0)),
        ("false", "127.0.0.2:9100", ("127.0.0.2", 9100)),
        ('"localhost:1"', "false", None),
        ('"localhost:1"', "OFF", None),
    ],
)
def test_the_environment_overrides_the_metrics_address(load, written, override, address):
    assert load({"farm": f"metrics = {written}"}, FARM_METRICS=override).metrics == address


@pytest.mark.parametrize("written", ["true", "9464", '"9464"', '":9464"', '"localhost:65536"'])
def test_a_metrics_address_needs_a_host_and_a_port(refusal, written):
    assert refusal({"farm": f"metrics = {written}"}).startswith('farm.metrics: must be "HOST:PORT"')


def test_a_bad_override_is_blamed_on_its_variable(refusal):
    assert refusal(FARM_METRICS="yes").startswith("FARM_METRICS: must be")


@pytest.mark.parametrize(
    ("hands", "farm", "detail"),
    [(199, "", "full"), (200, "", "basic"), (200, 'metrics_detail = "full"', "full")],
)
def test_metrics_are_full_up_to_200_accounts(load, hands, farm, detail):
    assert load({"farm": farm, f'accounts."h{{1..{hands}}}"': ""}).metrics_detail == detail


def test_a_state_folder_cannot_be_a_file(refusal):
    assert refusal({"farm": 'state_dir = "farm.toml"'}).endswith("is a file; name a folder")


@pytest.mark.parametrize("host", ["localhost", "LocalHost", "127.8.9.10"])
def test_loopback_needs_no_session_cap(load, host):
    assert load({"servers.home": f'host = "{host}"'}).servers["home"].max_sessions is None


@pytest.mark.parametrize(
    ("line", "seconds"), [("", 1), ('login_interval = "2m"', 120), ("login_interval = 0", 0)]
)
def test_logins_to_another_machine_are_a_second_apart_unless_set(load, line, seconds):
    assert load({"servers.home": REMOTE + line}).servers["home"].login_interval == seconds


@pytest.mark.parametrize(
    ("lines", "allowed"),
    [
        ("", False),
        ("owned = true", True),
        ("allow_combat = true", True),
        ("owned = true\nallow_combat = false", False),
    ],
)
def test_combat_on_another_machine_is_allowed_only_if_it_is_owned_or_that_is_said(load, lines, allowed):
    assert load({"servers.home": REMOTE + lines}).servers["home"].allow_combat is allowed


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("", "host: missing"),
        ('host = "::1"', "host: the game's protocol is IPv4 only"),
        ('host = "localhost:9000"', "host: must be the host alone"),
        ('host = "127.1"', "host: not an IPv4 address"),
        ('host = "http://example.org"', "host: must be an IPv4 address or a host name"),
        ('host = "127.0.0.1.example.org"', "max_sessions: required unless the host is loopback"),
        ('host = "example.org"\nmax_sessions = 0', "max_sessions: must be at least 1"),
        (REMOTE + "port = 65535", "port: must be from 1 to 65534"),
        (REMOTE + "port = true", "port: must be a whole number"),
        (REMOTE + "reserve = 3", "reserve: leaves the farm no session"),
        (REMOTE + 'login_interval = "soon"', 'login_interval: "soon" is not a duration'),
    ],
)
def test_a_bad_server_is_refused(refusal, body, start):
    assert refusal({"servers.home": body}).startswith(f"servers.home.{start}")


def test_wanting_more_accounts_than_fit_draws_a_warning(load):
    tables = {"servers.home": REMOTE + "reserve = 1", 'accounts."h{1..3}"': 'online = "on-demand"'}
    assert load(tables | {"fellowships.red": 'members = ["h1"]'}).warnings == ()
    [warning] = load(tables | {"fellowships.red": 'members = ["h1", "h2"]'}).warnings
    assert warning.startswith("farm.toml: warning: servers.home.max_sessions: 3 accounts are wanted")
    assert "room for 2" in warning


def test_a_reserve_with_no_cap_draws_a_warning(load):
    [warning] = load({"servers.home": 'host = "localhost"\nreserve = 1'}).warnings
    assert "reserve: has no effect" in warning


def test_two_servers_at_one_address_draw_a_warning(load):
    [warning] = load({"servers.twin": 'host = "127.0.0.1"', "accounts.orla": 'server = "home"'}).warnings
    assert "servers.twin: has the same address as servers.home" in warning


def test_the_example_in_the_manual_is_valid(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/reference/configuration.md").read_text(encoding="utf-8")
    path = tmp_path / "farm.toml"
    path.write_text(manual.split("```toml\n")[1].split("```")[0], encoding="utf-8")
    config = load_config(path, {"ORLA_PASSWORD": "one", "HANDS_PASSWORD": "two"})
    assert (len(config.accounts), len(config.fellowships["red"].members), config.warnings) == (9, 9, ())
