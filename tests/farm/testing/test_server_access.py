"""A user's test reaches the practice server through `farm.testing` alone."""

import inspect
from dataclasses import replace
from typing import get_args, get_type_hints

import pytest

from farm import testing
from farm.testing import (
    QUICK_SETTINGS,
    Operator,
    PracticeServer,
    Server,
    ServerVitals,
    World,
    exports,
)


def test_each_public_name_is_at_run_time_what_a_type_checker_takes_it_for():
    starred = {}
    exec("from farm.testing import *", starred)  # noqa: S102
    assert all(starred[name] is getattr(exports, name) for name in exports.__all__)
    assert not hasattr(testing, "Shard")


@pytest.mark.parametrize("kind", [Operator, PracticeServer, Server, World])
def test_every_class_of_ours_that_the_server_takes_as_an_argument_is_public(kind):
    hints = [
        hint
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_") or (name == "__init__" and kind is not Operator)
        for parameter, hint in get_type_hints(method).items()
        if parameter != "return"
    ]
    classes = {each for hint in hints for each in (hint, *get_args(hint)) if isinstance(each, type)}
    ours = {each for each in classes if each.__module__.startswith("farm.")}
    assert ours
    assert ours <= {getattr(testing, name) for name in testing.__all__}


def test_the_operator_acts_on_a_bot_and_the_servers_state_shows_what_the_bot_did(practice_farm):
    bot = practice_farm.start()
    call = practice_farm.server.call
    call(lambda server: server.operator.set_vitals("Orla", ServerVitals(health=1, stamina=2, mana=3)))
    practice_farm.wait_until(lambda: bot.vitals.mana.current == 3)
    bot.say("ouch")
    assert call(lambda server: [(said.speaker, said.text) for said in server.world.chat_log]) == [
        ("Orla", "ouch")
    ]


def test_settings_apply_to_the_characters_that_come_after_them(practice_farm):
    practice_farm.visitor("Ada")
    practice_farm.visitor("Bo")
    practice_farm.configure_server(replace(QUICK_SETTINGS, one_spot=True))
    practice_farm.visitor("Cy")
    ada, bo, cy = practice_farm.server.call(
        lambda server: [each.position for each in server.world.characters.values()]
    )
    assert ada == cy != bo
