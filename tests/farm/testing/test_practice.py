import subprocess
import sys

import pytest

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
