"""A plain verb takes its declaration, its handler and one line in `Bot`, and nothing else."""

import inspect
import json
import shlex
from dataclasses import FrozenInstanceError
from typing import Annotated, Literal

import pytest
from typer.testing import CliRunner

from farm.api import Bot, UsageError
from farm.cli.main import app
from farm.model.commands import verb as declarations
from farm.model.commands.verb import Command, HelpTopic, declared_verbs, verb
from farm.requests.verbs import parse_verb
from farm.runtime.owner import handles
from farm.runtime.routes import routes_of
from farm.runtime.social.chat import Chat
from tests.scripted_farm import scripted_farm


@pytest.fixture(autouse=True)
def _new_verbs_are_forgotten(monkeypatch):
    monkeypatch.setattr(declarations, "_DECLARED", dict(declared_verbs()))
    routes_of.cache_clear()
    yield
    routes_of.cache_clear()


def run(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


def declare_bow(name="bow"):
    @verb(name, example="farm bow orla Pell --depth low", topic=HelpTopic.CHAT)
    class Bow(Command):
        """Bow to somebody.

        This is not for users.
        """

        to: Annotated[str, "Who is bowed to."]
        depth: Annotated[Literal["slight", "low"], "How far."] = "slight"
        times: Annotated[int, "How often."] = 1
        hat_off: Annotated[bool, "Take the hat off."] = False
        saying: Annotated[str | None, "What to say."] = None

    return Bow


@pytest.mark.usefixtures("logs")
def test_a_new_verb_reaches_its_handler_from_the_command_line_and_from_a_script(tmp_path, monkeypatch):
    bow, handled = declare_bow(), []

    @handles(bow)
    def handler(self, command):
        handled.append(command)
        self.context.defer().done(f"bowed to {command.to}", times=command.times)

    monkeypatch.setattr(Chat, "_bow", handler, raising=False)
    monkeypatch.setattr(Bot, "bow", lambda self, *fields: self._do(bow(*fields)), raising=False)
    monkeypatch.setenv("FARM_CONFIG", str(tmp_path / "farm.toml"))
    with scripted_farm(tmp_path, {"orla": ""}) as (farm, _):
        assert run("bow orla Pell --stagger 1s").stdout == "orla: bowed to Pell\n"
        assert json.loads(run("bow all Ash --depth LOW --times 3 --hat-off --saying hi --json").stdout) == {
            "results": [{"account": "orla", "ok": True, "detail": "bowed to Ash", "times": 3}]
        }
        assert farm.bot("orla").bow("Zoe\N{COMBINING DIAERESIS}").detail == "bowed to Zoë"
        with pytest.raises(UsageError, match="depth: Input should be 'slight' or 'low'"):
            farm.bot("orla").bow("Pell", "deep")
        refused = run("bow orla Pell --saying ' '")
        assert (refused.exit_code, refused.stderr) == (2, "saying: must not be empty\n")
    assert handled == [bow("Pell"), bow("Ash", "low", 3, hat_off=True, saying="hi"), bow("Zoë")]


def test_a_new_verb_has_its_help_and_is_listed_under_its_topic():
    declare_bow()
    assert "bow " in run("--help").stdout.partition("Chat:")[2].partition("\n\n")[0]
    shown = run("bow --help").stdout
    for words in ("Bow to somebody.", "Who is bowed to.", "<slight|low>", "Example: farm bow orla Pell"):
        assert words in shown
    assert "not for users" not in shown


@pytest.mark.parametrize("group", ["fellowship", "manners"])
def test_a_verb_with_a_dot_joins_its_group_or_founds_it(group):
    declare_bow(f"{group}.bow")
    assert "Bow to somebody." in run(f"{group} --help").stdout
    assert "Who is bowed to." in run(f"{group} bow --help").stdout


def test_a_verb_is_frozen_and_no_repr_shows_a_password():
    command = declare_bow()("Pell", saying="@passwd hunter2 hunter3")
    with pytest.raises(FrozenInstanceError):
        command.to = "Ash"
    assert repr(command) == "Bow('Pell', 'slight', 1, False, '@passwd [hidden]')"
    for name, arguments in (("bow", {"to": "@passwd hunter2"}), ("cmd", {"text": "@passwd hunter2"})):
        request = parse_verb(name, {"target": "all", **arguments})
        assert "hunter" not in f"{request!r} {request}"


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("say", {}, "'say' is declared already"),
        ("bow", {"to": str}, "Bow.to: write NAME: Annotated"),
        ("bow", {"target": Annotated[str, "Whom."]}, "Bow.target: .* a name other than"),
    ],
)
def test_a_wrong_declaration_is_refused_where_it_stands(name, fields, cause):
    with pytest.raises(TypeError, match=cause):
        verb(name)(type("Bow", (Command,), {"__annotations__": fields}))


@pytest.mark.parametrize("name", sorted(set(declared_verbs()) - {"ping"}))
def test_a_verbs_line_in_bot_has_the_signature_of_its_class_and_passes_everything_on(name):
    declared = declared_verbs()[name]
    method = getattr(Bot, "_".join(reversed(name.split("."))))  # `options.save` is `save_options`
    _self, *parameters = inspect.signature(method).parameters.values()
    assert [(each.name, each.annotation, each.default) for each in parameters] == [
        (each.name, each.type, inspect.Parameter.empty if each.required else each.default)
        for each in declared.arguments
    ]

    class Link:
        def request(self, command, arguments, _timeout):
            self.sent = command, arguments
            return {"results": [{"account": "orla", "ok": False, "detail": "not sent"}]}

    given, link = {each.name: f"a {each.name}" for each in parameters}, Link()
    method(Bot(link, "orla"), **given)
    assert link.sent == (name, {"target": "orla", **given})
