"""Runs each file of examples/ as its reader would."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from farm.app import Farm
from farm.config.load import load_config
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer

EXAMPLES = Path(__file__).parents[2] / "examples"
RUN = set()


def example(name):
    """Called at import, for the test that follows."""
    RUN.add(name)
    return EXAMPLES / name


CONFIG, GREETER, ROLL_CALL = example("farm.toml"), example("greeter.py"), example("roll_call.py")


def test_the_roll_call_drives_the_example_farm(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(GREETER, tmp_path)
    with PracticeServer(Settings(logoff_seconds=0.05)) as practice:
        config = tmp_path / CONFIG.name
        config.write_text(CONFIG.read_text().replace("port = 9000", f"port = {practice.port}"))
        with Farm(load_config(config, {}), {}):
            runpy.run_path(str(ROLL_CALL), run_name="__main__")
            said = practice.call(lambda server: list(server.world.chat_log))
    assert {(line.speaker, line.text) for line in said} == {("Orla Venn", "ready"), ("Pell", "ready")}
    assert "pell: Pell, level 1, at " in capsys.readouterr().out


CRIER = example("crier.py")


def test_the_crier_repeats_its_line(practice_farm):
    ada = practice_farm.visitor()
    practice_farm.start(f"{CRIER}:Crier", settings={"text": "Buffs here", "seconds": 0.05})
    assert [ada.next_speech(), ada.next_speech()] == [("Orla", "Buffs here")] * 2


USERS_TESTS = example("test_greeter.py"), example("tally.py"), example("test_tally.py")


def test_the_users_tests_pass_in_a_folder_of_their_own(tmp_path):
    for file in (GREETER, *USERS_TESTS):
        shutil.copy(file, tmp_path)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "--basetemp", str(tmp_path / "temp"), "-q"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert "2 passed" in done.stdout, done.stdout + done.stderr


def test_every_example_is_run():
    assert {path.name for path in EXAMPLES.iterdir() if path.is_file()} == RUN
