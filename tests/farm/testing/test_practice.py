import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr

from farm.api import Behaviour
from farm.testing import PracticeFarm

pytest_plugins = ["pytester"]


def test_a_class_in_the_test_hears_speech_levels_and_deaths(practice_farm):
    class Reporter(Behaviour):
        def on_chat(self, bot, chat):
            bot.say(f"{self.settings['word']} {chat.text}")

        def on_level(self, bot, level):
            bot.tell("Ada", f"level {level.level}")

        def on_death(self, bot, _):
            bot.tell("Ada", "dead")

    practice_farm.start({"use": Reporter, "settings": {"word": "heard"}})
    ada = practice_farm.visitor()
    ada.say("hello")
    assert ada.next_speech() == ("Orla", "heard hello")
    practice_farm.set_level("Orla", 7)
    assert ada.next_tell().text == "level 7"
    practice_farm.kill("Orla")
    assert ada.next_tell().text == "dead"

    with pytest.raises(AssertionError, match=r"waited 0\.01 s for a tell to Ada"):
        ada.next_tell(timeout=0.01)
    with pytest.raises(AssertionError, match="not available"):
        ada.tell("Nobody", "hello")


def test_a_behaviour_that_raises_fails_the_test_with_its_traceback(pytester):
    pytester.makepyfile(
        """
        from farm.api import Behaviour

        class Broken(Behaviour):
            def on_tell(self, bot, tell):
                return 1 / 0

        def test_it(practice_farm):
            practice_farm.start(Broken)
            practice_farm.visitor().ask("Orla", "hello", timeout=600)
        """
    )
    result = pytester.runpytest_inprocess("--show-capture=no")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E*Traceback*", "E*return 1 / 0", "E*ZeroDivisionError*"])


def test_raising_at_the_stop_is_a_failure_too(tmp_path):
    class Broken(Behaviour):
        def on_stop(self, _):
            raise KeyError("late")

    with pytest.raises(AssertionError, match="on_stop raised KeyError"), PracticeFarm(tmp_path) as farm:
        farm.start(Broken)


def test_the_plugin_imports_nothing_of_the_farm():
    code = "import sys, farm.testing.plugin; print(*sorted(m for m in sys.modules if m.startswith('farm')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert loaded.split() == ["farm", "farm.testing", "farm.testing.plugin"]


def test_settings_reach_a_behaviour_as_if_they_were_written_in_the_config(practice_farm, tmp_path):
    seen = []

    class Filer(Behaviour):
        class Settings(BaseModel):
            file: Path
            pause: timedelta
            token: SecretStr
            names: set[str]

        def on_start(self, _):
            seen.append(dict(self.settings))

    given = {"file": tmp_path / "x", "pause": timedelta(hours=1), "token": SecretStr("t"), "names": {"Ada"}}
    with pytest.raises(TypeError, match=r"settings\.file is None"):
        practice_farm.start(Filer, settings={"file": None})
    practice_farm.start(Filer, settings=given)
    assert seen == [given]


def test_advance_runs_exactly_the_timers_that_fall_due_in_order(practice_farm):
    calls = []

    class Timed(Behaviour):
        def on_start(self, _):
            self.every(0.1, lambda _: self.metrics.count("ticks"))
            self.after(self.settings["at"], self.ring)

        def ring(self, bot):
            calls.append(bot.character.name)
            self.after(20, lambda _: calls.append("echo"))

    practice_farm.hold_timers()
    practice_farm.start(Timed, settings={"at": 30})
    practice_farm.start(Timed, settings={"at": 20}, name="Pell")
    practice_farm.advance(19.9)
    assert (calls, practice_farm.metrics()) == ([], {"ticks": 199})
    practice_farm.advance(20.1)
    assert (calls, practice_farm.metrics()) == (["Pell", "Orla", "echo"], {"ticks": 400})


def test_advance_fails_the_test_if_a_timer_raises_or_does_not_return(practice_farm):
    class Stuck(Behaviour):
        def on_start(self, _):
            self.after(100, lambda _: 1 / 0)
            self.after(200, lambda bot: bot.wait_for("tell"))

    practice_farm.hold_timers()
    practice_farm.start(Stuck)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        practice_farm.advance(100)
    with pytest.raises(AssertionError, match=r"for a call of .*Stuck to return"):
        practice_farm.advance(100, timeout=0.2)
