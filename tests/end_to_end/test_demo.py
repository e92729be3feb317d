import json
from concurrent.futures import ThreadPoolExecutor

from farm.cli.demo_farm import foreign_file, write_config
from farm.config.load import load_config
from tests.end_to_end.user import User
from tests.processes import ENVIRONMENT, eventually


def test_the_demo_needs_no_config_and_answers_a_second_terminal(folder, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "FARM_METRICS", "127.0.0.1:0")
    demo = folder.start("demo", "--json", state="farm-demo/demo.state")
    user = User(folder.path / "farm-demo")
    user("wait --timeout 60")
    eventually(lambda: len(user.history("--kind option_flush")) == 36)
    assert "status -c farm-demo" in folder.log
    # The status is more than a pipe holds on Windows, so it has to be read during the stop.
    with ThreadPoolExecutor() as threads:
        stop = threads.submit(folder.run, "stop", "-c", "farm-demo/farm.toml")
        status = json.loads(demo.communicate(timeout=90)[0])
    assert stop.result().returncode == 0
    assert demo.returncode == 0
    assert [account["state"] for account in status["accounts"]] == ["in_world"] * 36
    assert [len(fellowship["members"]) for fellowship in status["fellowships"]] == [9] * 4


def test_the_demo_overwrites_no_file_that_it_did_not_write(folder):
    mine = folder.path / "farm.toml"
    mine.write_text("# my own\n")
    done = folder.run("demo", "--dir", ".")
    assert done.returncode == 2
    assert "did not write this" in done.stderr
    assert [path.name for path in folder.path.iterdir()] == ["farm.toml"]
    assert mine.read_text() == "# my own\n"


def test_the_demos_own_config_is_replaced_until_somebody_edits_it(tmp_path):
    path = write_config(tmp_path, accounts=100, port=9000, metrics="127.0.0.1:0")
    sizes = [len(fellowship.members) for fellowship in load_config(path, {}).fellowships.values()]
    assert sizes == [9] * 11 + [1]
    assert foreign_file(tmp_path) is None
    path.write_text(path.read_text() + "# a note\n")
    assert foreign_file(tmp_path) == path
