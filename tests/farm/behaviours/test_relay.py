import json
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from random import Random
from threading import Event, Thread
from unittest.mock import Mock

import pytest
import structlog
from pydantic import ValidationError

from farm.api import Behaviour, Bot, Tell, TellCommand, connect
from farm.api.behaviour import instantiate
from farm.behaviours.loading import load_behaviours
from farm.behaviours.relay import TELLS_PER_WINDOW, Relay, RelaySettings
from farm.behaviours.remote import Remote, RemoteSettings, commands_for
from farm.behaviours.webhook import post
from farm.config.load import load_config
from farm.config.problems import Findings
from farm.notify.outbox import Failure, attempt
from tests.notify_services import Discord, Slack, serving, skip_waits
from tests.processes import eventually
from tests.scripted_farm import write_farm

SECRET = "s3cret-token"


class Hook(BaseHTTPRequestHandler):
    """Answers with the status that the line names, or not at all."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.put((self.path, body))
        if body["text"] == "hang":
            self.server.over.wait(10)
            return
        self.send_response(int(body["text"]) if body["text"].isdigit() else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.posts, server.over = SimpleQueue(), Event()
        server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}?wait=1"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def told(sender, text, *, from_player=True):
    return Tell(
        kind="tell", time=datetime.now(UTC), sender=sender, guid=1, text=text, from_player=from_player
    )


def tells_sent(*tells, cls=Relay, settings=None, commands=None):
    hosting = Mock(commands=commands or [TellCommand("xp", senders=()), *commands_for(owners=())])
    behaviour = instantiate(cls, settings or RelaySettings(to="Main"), structlog.get_logger(), hosting)
    bot = Mock(Bot)
    for tell in tells:
        behaviour.on_tell(bot, tell)
    return [call.args for call in bot.tell.call_args_list]


def test_tells_reach_the_owner_and_the_webhook_and_answers_come_back(practice_farm, hook, monkeypatch):
    monkeypatch.setenv("HOOK", hook.url)
    practice_farm.start("relay", settings={"to": "my main", "webhook_env": "HOOK"})
    owner, ada, bram = (practice_farm.visitor(name) for name in ("My Main", "Ada", "Bram"))

    ada.tell("Orla", "hi @everyone <!channel>")
    assert owner.next_tell() == ("Orla", "[relay] Ada: hi @everyone <!channel>")
    path, body = hook.posts.get(timeout=10)
    assert path == f"/{SECRET}?wait=1"
    assert body["content"] == r"Ada tells Orla: hi \@everyone \<!channel\>"
    assert body["text"] == "Ada tells Orla: hi @everyone &lt;!channel&gt;"
    assert body["allowed_mentions"] == {"parse": []}

    bram.tell("Orla", "and me")
    assert owner.next_tell().text == "[relay] Bram: and me"
    owner.tell("Orla", "ada: hello")
    owner.tell("Orla", "back soon")
    assert (ada.next_tell(), bram.next_tell()) == (("Orla", "hello"), ("Orla", "back soon"))
    assert owner.ask("Orla", "Ada: @pop").startswith("[relay] Not sent to Ada: ")
    assert hook.posts.get(timeout=10)[1]["text"] == "Bram tells Orla: and me"
    assert hook.posts.empty()


@pytest.mark.parametrize(
    ("tell", "sent"),
    [
        (told("Town Crier", "news", from_player=False), []),
        (told("Main", "an NPC's namesake", from_player=False), []),
        (told("Main", "[relay] Not sent: nobody has written yet."), []),
        (told("+Main", "where are you?"), [("Ada", "where are you?")]),
        (told("Main", "see https://example.org"), [("Ada", "see https://example.org")]),
        (
            told("Main", "Price: ten"),
            [("Main", '[relay] Not sent: Price has not written. For Ada, begin "Ada: ".')],
        ),
        (told("Bram", "a\n\x1bb"), [("Main", "[relay] Bram: a  b")]),
        (told("Bram", "x" * 2000), [("Main", "[relay] Bram: ".ljust(1000, "x"))]),
    ],
)
def test_what_follows_a_tell_from_ada(tell, sent):
    assert tells_sent(told("Ada", "hi"), tell)[1:] == sent


def test_an_answer_to_nobody_is_refused():
    assert tells_sent(told("Main", "hello")) == [("Main", "[relay] Not sent: nobody has written yet.")]


def test_a_flood_is_cut_off_and_others_still_get_through():
    sent = tells_sent(*[told("Ada", "again")] * 30, told("Bram", "hi"))
    assert [text for _, text in sent] == ["[relay] Ada: again"] * TELLS_PER_WINDOW + ["[relay] Bram: hi"]


def test_an_npc_with_an_owners_name_does_not_steer_remote():
    tells = told("Main", "help", from_player=False), told("Main", "help")
    assert len(tells_sent(*tells, cls=Remote, settings=RemoteSettings(owners=["Main"]))) == 1


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ("500", Failure("HTTP status 500")),
        ("302", Failure("HTTP status 302", final=True)),
        ("hang", Failure("no answer came in time")),
    ],
)
def test_a_failed_post_is_judged_without_its_url(hook, line, failure):
    assert attempt(lambda: post(hook.url, line, 0.1 if line == "hang" else 30)) == failure


@pytest.mark.parametrize("kind", [Discord, Slack])
def test_no_line_is_lost_to_a_limit_of_five_posts_in_two_seconds(monkeypatch, kind):
    clock = skip_waits(monkeypatch)
    with serving(kind) as fake:
        fake.clock, fake.limit = clock.monotonic, (5, 2)
        tells = [told(name, str(number)) for name in ("Ada", "Bram") for number in range(10)]
        tells_sent(*tells, settings=RelaySettings(webhook=fake.address + fake.path))
        eventually(lambda: len(fake.shown) == 20)
    assert [text.split()[-1] for text in fake.texts] == [tell.text for tell in tells]
    assert (fake.refused, clock.waits) == ([429] * 3, [2] * 3)


def test_the_status_shows_a_failing_webhook_until_a_line_arrives(practice_farm, logs):
    def reason():
        with connect(practice_farm.config) as farm:
            return farm.status()["accounts"][0]["reason"]

    with serving(Discord) as discord:
        discord.failing.append(404)
        practice_farm.start("relay", settings={"webhook": discord.address + discord.path})
        ada = practice_farm.visitor("Ada")
        ada.tell("Orla", "one")
        assert eventually(reason).startswith("behaviour relay: cannot post to the webhook: HTTP status 404")
        ada.tell("Orla", "two")
        eventually(lambda: reason() is None)
    assert discord.texts == ["Ada tells Orla: two"]
    assert discord.path not in str(logs)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({}, "set to, webhook or webhook_env"),
        ({"webhook": f"file:///{SECRET}"}, "must be a URL"),
        ({"webhook": f"http://127.0.0.1:{SECRET}/"}, "must be a URL"),
        ({"webhook": f"http://127.0.0.1/{SECRET} x"}, "must be a URL"),
        ({"webhook_env": f"http://127.0.0.1/{SECRET}"}, "is not set"),
        ({"webhook": SECRET, "webhook_env": "HOOK"}, "not both"),
    ],
)
def test_bad_settings_are_refused_without_quoting_the_url(settings, problem):
    with pytest.raises(ValidationError, match=problem) as caught:
        RelaySettings(**settings)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("xp", "xp"),
        ("XP!", "xp"),
        ("px", "xp"),
        ("xpp", "xp"),
        ("/status", "status"),
        ("stauts", "status"),
        ("wher", "where"),
        ("invute", "invite"),
        ("recall marketplace", "recall"),
        ("recal house", "recall"),
    ],
)
def test_a_command_that_nothing_takes_or_its_typo_is_held_back_and_the_owner_is_told(text, command):
    notice = f'[relay] Not sent: that looks like the command "{command}". To send it, begin "Ada: ".'
    assert tells_sent(told("Ada", "hi"), told("Main", text))[1:] == [("Main", notice)]


@pytest.mark.parametrize("text", ["np", "hello", "really nice", "k", "?", "help is coming"])
def test_conversation_is_not_taken_for_a_typo(text):
    assert tells_sent(told("Ada", "hi"), told("Main", text))[1:] == [("Ada", text)]


def test_no_command_to_the_account_is_relayed_or_sent_on(practice_farm):
    class Buffer(Behaviour):
        @classmethod
        def tell_commands(cls, _):
            return [TellCommand("buff", arguments=True)]

    practice_farm.start(
        {"use": "relay", "settings": {"to": "Main"}},
        {"use": "remote", "settings": {"owners": ["Main"]}},
        {"use": "recruiter", "settings": {"name": "Hunt", "keyword": "join"}},
        Buffer,
    )
    main, ada = practice_farm.visitor("Main"), practice_farm.visitor("Ada")
    bram = practice_farm.visitor("Bram", accepts_invitations=True)
    ada.tell("Orla", "status")
    assert main.next_tell().text == "[relay] Ada: status"
    bram.tell("Orla", "join")
    bram.tell("Orla", "buff me")
    main.tell("Orla", "buff me")
    assert main.ask("Orla", "where").startswith("Position")
    assert main.ask("Orla", "xp").startswith("[relay] Not sent")
    main.tell("Orla", "back soon")
    assert ada.next_tell().text == "back soon"


def test_a_guests_keyword_is_the_farms_and_a_strangers_is_conversation(tmp_path):
    tail = '[fellowships.red]\nleader = "orla"\nguests = ["Main"]'
    relay = 'behaviours = [{ use = "relay", settings = { to = "Main" } }]'
    config = load_config(write_farm(tmp_path, 9000, {"orla": relay}, tail=tail), {})
    (recipe,) = load_behaviours(config, Findings())["orla"]
    tells = told("Ada", "xp"), told("Main", "xp")
    assert tells_sent(*tells, commands=recipe.commands) == [("Main", "[relay] Ada: xp")]


@pytest.mark.parametrize("seed", range(8))
def test_in_any_conversation_no_word_for_the_farm_reaches_a_stranger(tmp_path, seed):
    random = Random(seed)
    guests = '\nguests = ["Main"]' if seed & 1 else ""
    remote = ', { use = "remote", settings = { owners = ["Main"] } }' if seed & 2 else ""
    uses = f'behaviours = [{{ use = "relay", settings = {{ to = "Main" }} }}{remote}]'
    path = write_farm(tmp_path, 9000, {"orla": uses}, tail=f'[fellowships.red]\nleader = "orla"{guests}')
    relay = load_behaviours(load_config(path, {}), Findings())["orla"][0]
    talk = ["hello", "back soon"]

    def word_for_the_farm():
        word = random.choice(["xp", "status", "where", "invite", "help", "recall lifestone"])
        return random.choice(["{}", " {} ", "{}!", "{}?"]).format(random.choice([word, word.upper()]))

    tells = [
        told(random.choice(["Main", "MAIN", "Ada", "Bram"]), random.choice([*talk, word_for_the_farm()]))
        for _ in range(200)
    ]
    assert {text for to, text in tells_sent(*tells, commands=relay.commands) if to != "Main"} == set(talk)
