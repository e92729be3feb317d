import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from tests.farm.routes.test_nav import EXPECTED, SAMPLES
from tests.farm.routes.test_text import HEAD, TEXT

MEADOW = str(SAMPLES / "meadow-circular.nav")
CONFIG = '[servers.home]\nhost = "127.0.0.1"\n[accounts.orla]\npassword_env = "UNSET"\n'


@pytest.fixture(autouse=True)
def _beside_a_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FARM_CONFIG", raising=False)
    Path("farm.toml").write_text(CONFIG, encoding="utf-8")


def route(*words, code=0):
    result = CliRunner().invoke(app, ["route", *words])
    assert result.exit_code == code, result.output
    return result


def saved(name, text):
    Path("routes").mkdir(exist_ok=True)
    Path("routes", name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(("name", "expected"), EXPECTED["files"].items())
def test_a_dry_run_needs_no_config_and_counts_every_waypoint(name, expected):
    Path("farm.toml").unlink()
    answer = json.loads(route("import", str(SAMPLES / name), "--dry-run", "--json").stdout)
    assert (answer["name"], answer["kind"]) == (name.removesuffix(".nav"), expected["type"])
    assert answer["waypoints"] == len(expected["waypoints"])
    assert answer["warnings"]
    assert not [*Path().iterdir()]


def test_a_damaged_file_is_refused_by_its_name_and_line():
    file = SAMPLES / "invalid" / "grouped-digits.nav"
    assert route("import", str(file), code=2).stderr.startswith(f"{file}: line 9: ")
    assert not Path("routes").exists()


def test_a_second_import_changes_nothing_and_another_route_is_replaced_only_by_force():
    assert "wrote" in route("import", MEADOW, "--name", "Meadow").stdout
    before = Path("routes/Meadow.route").read_bytes()
    assert "has it already" in route("import", MEADOW, "--name", "meadow").stdout
    other = str(SAMPLES / "wall-linear-lf.nav"), "--name", "MEADOW"
    assert "--force replaces it" in route("import", *other, code=2).stderr
    assert Path("routes/Meadow.route").read_bytes() == before
    route("import", *other, "--force")
    assert [each["kind"] for each in json.loads(route("list", "--json").stdout)["routes"]] == ["linear"]


@pytest.mark.parametrize("name", ["../up", "a\\b", ".hidden", "nul", "", "a\nb", "a" * 81])
def test_a_name_that_cannot_be_a_files_is_refused(name):
    assert route("import", MEADOW, "--name", name, code=2).stderr.startswith("the route's name ")
    assert [path.name for path in Path().iterdir()] == ["farm.toml"]


def test_the_config_names_the_folder_from_its_own():
    Path("sub").mkdir()
    Path("sub/farm.toml").write_text(f'farm.routes = "ways"\n{CONFIG}', encoding="utf-8")
    route("import", MEADOW, "-c", "sub/farm.toml")
    assert Path("sub/ways/meadow-circular.route").is_file()


def test_a_list_names_damaged_files_and_passes_over_others():
    assert route("list").stdout.startswith("no routes in ")
    for name, text in {
        "cellar.route": TEXT,
        "bad.route": HEAD + "x",
        "._cellar.route": "",
        "a.txt": "",
    }.items():
        saved(name, text)
    result = route("list")
    assert result.stdout.splitlines()[2].split() == ["cellar", "once", "6", "m", "10", "1", "yes"]
    assert re.fullmatch(r"warning: \S*bad\.route: line 4: .*\n", result.stderr)


def test_show_gives_what_happens_on_the_way_or_the_nearest_name():
    saved("cellar.route", TEXT)
    assert re.search(r'\n5 +go through Mossy "Cellar" #2', route("show", "Cellar").stdout)
    assert json.loads(route("show", "cellar", "--json").stdout)["lines"] == TEXT.splitlines()[5:]
    assert 'did you mean "cellar"?' in route("show", "celar", code=2).stderr


def test_the_page_has_a_map_for_each_side_of_a_portal_and_keeps_names_as_text():
    saved("cellar.route", TEXT.replace("Renée", "<script>"))
    route("show", "cellar", "--html", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2
    assert "talk to &lt;script&gt;" in page
    assert "is no page of `farm route show`" in route("show", "cellar", "--html", "farm.toml", code=2).stderr


def test_the_map_has_north_up_and_one_scale():
    saved("bend.route", HEAD + "".join(f"point 0xA9B40001 {at} 0\n" for at in ("0 0", "20 0", "20 10")))
    route("show", "bend", "--html", "page.html")
    assert 'd="M160.0 204.0L480.0 204.0M480.0 204.0L480.0 44.0"' in Path("page.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ('"gone"', 'there is no route "gone"'),
        ('"cellar"', "the route cellar does not begin in the Training Academy"),
        ('"True"', "would name a route; write true without quotes"),
        ("1", "must be true, false, or the name of a route in quotes"),
    ],
)
def test_a_check_names_what_is_wrong_with_a_way_out_of_the_academy(value, message):
    saved("cellar.route", TEXT)
    text = f'servers.home.host = "127.0.0.1"\ndefaults.password = "x"\naccounts.orla.leave_academy = {value}'
    Path("farm.toml").write_text(text, encoding="utf-8")
    problems = json.loads(CliRunner().invoke(app, ["check", "--json"]).stdout)["problems"]
    assert {each["key"]: each["message"] for each in problems}["accounts.orla.leave_academy"].startswith(
        message
    )


def test_a_check_warns_of_a_route_that_is_missing_damaged_or_stops_short():
    saved("cellar.route", TEXT)
    saved("bad.route", HEAD + "x")
    accounts = "".join(f'[accounts.{name}]\nroute = "{name}"\n' for name in ("gone", "bad", "cellar"))
    text = f'servers.home.host = "127.0.0.1"\ndefaults.password = "x"\n{accounts}'
    Path("farm.toml").write_text(text, encoding="utf-8")
    result = CliRunner().invoke(app, ["check", "--json"])
    said = {each["key"]: each["message"] for each in json.loads(result.stdout)["problems"]}
    assert result.exit_code == 0
    assert said["accounts.gone.route"].startswith('there is no route "gone"')
    assert "bad.route: line 4: " in said["accounts.bad.route"]
    assert said["accounts.cellar.route"] == "cellar stops at step 10: the leader was lost"


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('hunt = { route = "gone" }', "hunt.route"),
        ('hunt = { loot = "gone.utl" }', "hunt.loot"),
        ('restock = { vendor = "Wyn", items = { Arrow = 9 }, route = "gone" }', "restock"),
    ],
)
def test_a_check_warns_of_a_dutys_missing_file_at_the_first_place_that_names_it(line, key):
    accounts = "".join(f"[accounts.{name}]\n{line}\n" for name in ("orla", "pell"))
    text = f'servers.home.host = "127.0.0.1"\ndefaults.password = "x"\n{accounts}'
    Path("farm.toml").write_text(text, encoding="utf-8")
    problems = json.loads(CliRunner().invoke(app, ["check", "--json"]).stdout)["problems"]
    assert [each["key"] for each in problems if "gone" in each["message"]] == [f"accounts.orla.{key}"]
