"""One run of a real farm that gives every order, causes every event, and leaves every kind of fact behind."""

import csv
import json
import re
import shlex
import shutil
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from farm import api
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.released.clients import TIMEOUT, Control, Shell, eventually, json_lines
from tests.released.shapes import Shapes, outline

PASSWORD = "only-for-practice"
ROSTERS = {
    "orla": ["Orla Venn"],
    "pell": ["Pell Packs"],
    "bryn": ["Bryn Tal"],
    "cole": ["Cole Marr"],
    "ash": ["Ash One", "Ash Two"],
    "dara": ["Dara Quill"],
    "eira": ["Eira Holt"],
    "fen": ["Fen Arrow"],
    "gil": ["Gil Stone"],
}
HEAD = """\
[farm]
state_dir = "state"
secrets = "passwords.toml"
metrics = "127.0.0.1:0"
keep_history = false

[servers.home]
host = "127.0.0.1"
port = {home}

[servers.small]
host = "127.0.0.1"
port = {small}
max_sessions = 1

[defaults]
server = "home"

[accounts.dara]
online = "manual"

[accounts.eira]
online = "manual"
"""
FIRST_ACCOUNTS = 'tags = ["early"]\n[accounts.gone]\nonline = "manual"\n'
ACCOUNTS = """
[accounts.orla]
tags = ["mages"]
options = { AllowGive = false }
behaviours = ["grump.py:Grump"]

[accounts.pell]
[accounts.bryn]
[accounts.cole]

[accounts.ash]
character = "ask"

[accounts.fen]
server = "small"
online = "manual"

[accounts.gil]
server = "small"

[fellowships.red]
leader = "orla"
members = ["pell", "bryn"]
guests = ["Cole Marr", "My Main"]

[fellowships.blue]
members = ["dara"]

[allegiances.house]
monarch = "orla"
vassals = { orla = ["pell", "eira"] }
"""
_MOMENT = 0.05
_QUICK = Settings(
    password_check_seconds=0,
    logoff_seconds=_MOMENT,
    termination_seconds=_MOMENT,
    recall_seconds=_MOMENT,
    marketplace_seconds=_MOMENT,
    death_seconds=_MOMENT,
)
_FREE_LABELS = {"account", "fellowship", "le", "python", "version"}
_PASSING_SERIES = {"farm_session_state", "farm_session_disconnects_total", "farm_fellowship_state"}
"""They have only the label values of the moment."""


def practice_server():
    server = Server(_QUICK, epoch=time.time())
    for login, names in ROSTERS.items():
        account = server.world.add_account(login, PASSWORD)
        for name in names:
            server.world.add_character(account, name, level=10)
    return PracticeServer(server)


def take_tour(folder):
    """The pins of a running farm. Its config, secrets and state stay in `folder`."""
    with ExitStack() as resources:
        tour = _Tour(Shell(folder), resources)
        for step in (
            tour.start,
            tour.refusals,
            tour.speech,
            tour.steering,
            tour.rosters,
            tour.fellowships,
            tour.oaths,
            tour.readings,
            tour.misfortunes,
            tour.leave_facts,
            tour.stop,
            tour.history,
        ):
            step()
        return list(tour.shapes.lines())


class _Tour:
    def __init__(self, shell, resources):
        self.shapes, self.shell, self.keep = Shapes(), shell, resources.enter_context
        self.home, self.small = self.keep(practice_server()), self.keep(practice_server())

    def start(self):
        """The accounts come with a reload, so that the listeners miss none of their events."""
        folder, head = self.shell.folder, HEAD.format(home=self.home.port, small=self.small.port)
        passwords = dict.fromkeys([*ROSTERS, "gone"], PASSWORD) | {"dara": "wrong"}
        secrets = "".join(f'{label} = "{password}"\n' for label, password in passwords.items())
        (folder / "passwords.toml").write_text(secrets)
        (folder / "passwords.toml").chmod(0o644)  # for a warning
        shutil.copy(Path(__file__).with_name("grump.py"), folder)
        (folder / "farm.toml").write_text(head + FIRST_ACCOUNTS)
        self.farm = self.keep(self.shell.process("run --json"))
        self.shapes.add("control.json", endpoint := self.shell.endpoint(self.farm))
        self.follower = self.keep(self.shell.process("events --json"))
        self.control = self.keep(Control(endpoint))
        self.feed, mark = self.control.subscribe("event.")
        self.shapes.add("mark", mark)
        self.script = self.keep(api.connect(folder / "farm.toml"))
        self.script_events = self.script.events(timeout=2 * TIMEOUT)
        eventually(lambda: self.shell.errors("events"))
        (folder / "farm.toml").write_text(head + ACCOUNTS)
        self.request("reload")
        self.command("reload")
        self.shapes.add("Connection.reload()", self.script.reload())
        self.settle()

    def refusals(self):
        sound = {"version": 1, "id": "text", "command": "status", "deadline": time.time() + TIMEOUT}
        assert self.control.send(sound)["id"] == "text"
        assert "result" in self.control.send({key: sound[key] for key in sound.keys() - {"id"}})
        faulty = {
            "that is late": sound | {"deadline": 1},
            "of another version": sound | {"version": 0},
            "with an unknown command": sound | {"command": "no-such-command"},
            "with an unknown field": sound | {"no-such-field": 1},
            "without a deadline": {"version": 1, "command": "status"},
            "over 64 KiB": sound | {"id": "x" * 2**16},
            "that is no object": [],
        }
        for fault, request in faulty.items():
            self.shapes.add(f"request {fault}", self.control.send(request))
        for fault, (command, arguments) in {
            "target": ("look", {"target": "nobody"}),
            "channel": ("say", {"target": "orla", "text": "hi", "channel": "nowhere"}),
            "text": ("say", {"target": "orla", "text": " "}),
            "place": ("recall", {"target": "orla", "place": "nowhere"}),
            "option": ("options.set", {"target": "orla", "options": {"Nothing": True}}),
            "fellowship": ("fellowship.form", {"name": "nothing"}),
            "stagger": ("ping", {"target": "orla", "stagger": -1}),
        }.items():
            self.shapes.add(f"request with a bad {fault}", self.control.ask(command, **arguments))
        self.shapes.add("failed order", self.control.ask("say", target="eira", text="hi"))
        self.shapes.add("failed farm say --json", self.shell.json("say eira hi", code=1))
        self.shapes.add("failed Bot.say()", self.script.bot("eira").say("hi"))
        # An account that is offline fails at once, but only after its arguments have been accepted.
        channels = "local emote fellowship allegiance patron vassals monarch general trade lfg roleplay"
        for channel in channels.split():
            assert "result" in self.control.ask("say", target="eira", text="hi", channel=channel)
        for place in ("lifestone", "marketplace", "house", "hometown", "mansion"):
            assert "result" in self.control.ask("recall", target="eira", place=place)

    def speech(self):
        """Several characters share the lines, to stay under the rate limit."""
        orla = self.script.bot("orla")
        self.request("say", target="pell", text="by default")
        assert orla.wait_for(api.Chat, lambda chat: chat.text == "by default", TIMEOUT).channel == "local"
        self.request("say", {"channel": "fellowship", "stagger": 0.01}, target="pell", text="hi")
        self.command("say pell hi")
        self.order("tell", {"stagger": 0.01}, target="cole", name="Orla Venn", text='Grüße, "Orla"')
        self.order("cmd", {"stagger": 0.01}, target="bryn", text="@pop")
        self.shapes.add("Bot.cmd()", orla.cmd("@pop"))
        self.home.call(lambda server: server.operator.announce("The server restarts at noon."))
        self.request("ping", {"stagger": 0.01}, target="orla")
        self.order("recall", {"stagger": 0.01}, target="gil", place="lifestone")
        self.request("options.set", target="pell", options={"ShowHelm": False})
        self.command("options set pell ShowCloak=off")
        self.order("options.get", target="pell")
        self.order("options.save", target="pell")

    def steering(self):
        self.order("up", {"wait": 30}, target="orla")
        self.order("resume", {"wait": 30}, target="orla")
        self.order("down", {"wait": 30}, target="eira")
        self.order("release", {"wait": 30, "duration": 60}, target="eira")

    def rosters(self):
        def twice(verb, first, second):
            self.request(f"characters.{verb}", account="ash", name=first)
            self.command(f"characters {verb} ash '{second}'", "--yes" if verb == "delete" else "")

        twice("create", "Ash Three", "Ash Four")
        twice("delete", "Ash Three", "Ash Four")
        twice("restore", "Ash Three", "Ash Four")
        self.shell.text("characters delete ash 'Ash Four' --yes")
        twice("select", "Ash Two", "Ash Two")
        self.order("characters.list", {"target": "orla,ash"})
        self.shapes.add("Bots.list_characters()", self.script.bots("orla,ash").list_characters())

    def oaths(self):
        self.logged("allegiance_changed", patron="Orla Venn")
        self.request("allegiance.swear", account="bryn", who="pell")
        self.command("allegiance swear cole pell")
        eventually(lambda: len(self.script.bot("pell").allegiance.vassals) == 2)
        self.order("allegiance.show", target="pell")
        self.order("allegiance.info", account="orla", who="pell")
        self.shapes.add("Bot.allegiance", self.script.bot("pell").allegiance)
        self.request("allegiance.break", account="bryn", who="pell")

    def fellowships(self):
        lasting = {"duration": 3600}
        self.order("fellowship.form", lasting, name="red")
        self.order("fellowship.leader", lasting, name="red", who="orla")
        self.order("fellowship.dismiss", lasting, name="red", who="My Main", undo=self.follow_config)
        self.order("fellowship.auto", name="red")
        self.order("fellowship.recruit", lasting, name="red", who="pell")
        self.request("unmanaged.create", account="cole", name="Loose")
        self.script.bot("ash").set_options({"FellowshipAutoAcceptRequests": True}).check()
        self.request("unmanaged.recruit", account="cole", name="Ash Two")
        eventually(lambda: len(self.script.bot("cole").fellowship.members) == 2)
        self.request("unmanaged.dismiss", account="cole", name="Ash Two")

    def readings(self):
        self.follow_config()
        self.shell.text("fellowship form red --for 1h")
        self.settle()
        eventually(lambda: all(each["rtt"] for each in self.script.status()["accounts"] if each["tags"]))
        self.get("/healthz")
        self.get("/readyz")
        self.scrape()
        self.order("look", target="orla")
        self.request("snapshot", target="pell,eira")
        self.order("fellowship.status", {"name": "red"})
        self.order("status")
        self.command("wait")
        pell = self.script.bot("pell")
        self.shapes.add("Connection.status()", self.script.status())
        self.shapes.add("Connection.fellowships()", self.script.fellowships())
        self.shapes.add("Bot.snapshot()", pell.snapshot())
        self.shapes.add("Bot.nearby", pell.nearby)
        self.shapes.add("Bot.look()", pell.look())
        self.shapes.add("Bot.options", pell.options)

    def misfortunes(self):
        self.home.call(lambda server: server.operator.grant_xp("Orla Venn", 500_000))
        self.logged("level")
        self.home.call(lambda server: server.operator.kill("Orla Venn"))
        self.logged("death")
        self.logged("behaviour_problem")
        for subject in ("orla", "red"):
            [story] = self.shell.json(f"why {subject} --last 1000")
            changes = [change | {"data": {}} for change in story["changes"]]
            self.shapes.add(f"farm why {subject} --json", story | {"changes": changes})
        self.shell.text("up dara")
        self.logged("state_changed", to="failed")
        eventually(lambda: self.script.fellowships("blue")[0]["missing"])
        self.shapes.add("farm status --json with a failure", outline(self.shell.json("status")))
        self.shapes.add(
            "farm fellowship status --json with an empty seat", self.shell.json("fellowship status blue")
        )
        self.request("characters.check", {"target": "orla"})
        self.shapes.add("farm check --online --json", self.shell.json("check --online"))
        self.scrape()

    def leave_facts(self):
        """What test_stored.py expects to find."""
        self.order("fellowship.disband", {"duration": 3600}, name="red")
        self.follow_config()
        self.order("fellowship.quit", {"duration": 3600}, target="bryn", undo=self.follow_config)
        self.shell.text("fellowship leader red pell")
        self.command("allegiance break pell orla")
        self.shell.text("down gil")
        self.shell.text("up fen")
        self.home.call(lambda server: server.operator.log_off("Orla Venn"))
        eventually(lambda: "on_leave_world" in (self.shell.folder / "hooks").read_text())

    def stop(self):
        self.shapes.add("reply to stop", self.control.ask("stop"))
        assert self.farm.wait(TIMEOUT) == 0, self.shell.errors("run")
        self.shapes.add("farm run --json", outline(json.loads(self.shell.output("run"))))
        self.shapes.note("farm events", f"exits {self.follower.wait(TIMEOUT)} when the farm ends")
        for event in json_lines(self.shell.output("events")):
            self.shapes.add(f"farm events --json {event['kind']}", event)
        while self.feed.poll(0):
            topic, notice = self.control.notice(self.feed)
            self.shapes.add(f"topic {topic.strip()}", notice)
        try:
            for event in self.script_events:
                self.shapes.add(f"Connection.events() {event.kind}", event)
        except api.NotRunningError:
            self.shapes.note("Connection.events()", "raises NotRunningError when the farm ends")
        for call in (self.shell.folder / "hooks").read_text().splitlines():
            self.shapes.note(f"hook {call}", "is called")

    def history(self):
        for event in self.shell.history():
            self.shapes.add(f"farm history --json {event['kind']}", event)
        for place, column in enumerate(next(csv.reader(self.shell.text("history --csv").splitlines())), 1):
            self.shapes.note("farm history --csv", f"has {column} in column {place}")
        with closing(sqlite3.connect(self.shell.folder / "state" / "history.db")) as database:
            columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            for table, column in database.execute(f"{columns} WHERE t.name NOT LIKE 'sqlite%'"):
                self.shapes.note(f"SQL {table}", f"has the column {column}")

    def order(self, command, optional=None, /, *, undo=None, **required):
        """Give an order as requests, and then with the command that has its name and its arguments."""
        self.request(command, optional, undo=undo, **required)
        self.command(shlex.join([*command.split("."), *required.values()]))

    def request(self, command, optional=None, /, *, undo=None, **required):
        """Send a request with each fault of its arguments, and then without and with its optional ones."""
        subject, everything = f"request {command}", required | (optional or {})
        for name in required:
            reply = self.control.ask(command, **{key: required[key] for key in required.keys() - {name}})
            if "error" in reply:
                self.shapes.note(subject, f"requires {name}, or has the code {reply['error']['code']}")
        for name, value in everything.items():
            reply = self.control.ask(command, **everything | {name: [[]]})
            if "error" in reply:
                self.shapes.note(
                    subject, f"has the code {reply['error']['code']} if {name} has the wrong type"
                )
            self.shapes.add(f"{subject} {name}", value)
        for arguments in [required, everything] if optional else [required]:
            reply = self.control.ask(command, **arguments)
            assert "result" in reply, (command, reply)
            for each in reply["result"].get("results", ()):
                assert each["ok"], (command, each)
                self.shapes.note(subject, f"answers for {each['account']}")
            self.shapes.add(f"reply to {command}", reply)
            if undo:
                undo()

    def command(self, line, flags=""):
        words = line.split()
        name = words[:2] if words[0] in {"allegiance", "characters", "fellowship", "options"} else words[:1]
        self.shapes.add(f"farm {' '.join(name)} --json", self.shell.json(f"{line} {flags}"))

    def get(self, path):
        url = re.search(r"http://127\.0\.0\.1:\d+", self.shell.errors("run"))[0]
        with build_opener(ProxyHandler({})).open(url + path, timeout=TIMEOUT) as reply:
            return reply.read().decode()

    def scrape(self):
        for family in text_string_to_metric_families(self.get("/metrics")):
            for sample in family.samples if family.name.startswith("farm_") else ():
                subject = f"metric {sample.name}"
                self.shapes.note(subject, f"belongs to a {family.type}")
                self.shapes.note(subject, f"has the labels {{{','.join(sorted(sample.labels))}}}")
                for label in () if sample.name in _PASSING_SERIES else sample.labels.keys() - _FREE_LABELS:
                    self.shapes.note(subject, f"has {label}={sample.labels[label]}")

    def follow_config(self):
        self.script.auto("red").check()

    def settle(self):
        eventually(lambda: self.script.status()["ready"])

    def logged(self, kind, **data):
        eventually(
            lambda: any(data.items() <= each["data"].items() for each in self.shell.history(f"--kind {kind}"))
        )
