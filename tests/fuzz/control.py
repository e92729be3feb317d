"""Targets for the control socket, and for a whole farm on the virtual network."""

import json

from farm.control.protocol import RequestError, encode_request
from farm.control.requests import Responder, parse_request
from farm.requests.verbs import known_verbs, parse_verb
from farm.wire.buffer import Direction
from farm.wire.message import Queue
from tests.captures import DATA
from tests.fuzz.formats import sample_messages
from tests.fuzz.meadow import ORDERS, addressed, running_farm
from tests.fuzz.peers import MAX_STEPS, in_groups, script, steps_of
from tests.fuzz.targets import Target, refusing

ARGUMENTS = {
    "target": "orla",
    "account": "orla",
    "name": "red",
    "who": "Pell",
    "text": "@pop",
    "channel": "fellowship",
    "place": "lifestone",
    "options": {"AllowGive": False},
    "wait": 1,
    "stagger": 0.5,
    "duration": 60,
    "what": "Door",
    "on": "Pell",
    "item": "Pyreal",
    "count": 1,
    "spell": "strength",
    "lines": "strength,banes",
    "file": str(DATA / "imports" / "vtank-nav" / "meadow-circular.nav"),
    "kind": "once",
    "vendor": "Wyn",
    "build": "mage",
    "weights": {"Focus": 3},
    "dry_run": True,
    **dict.fromkeys(("force", "discard", "skip_commands"), False),
}
_VIEWS = ("snapshot", "look", "options.get", "characters.list", "allegiance.show")


def _sound_requests():
    return [
        encode_request(1, command, {name: ARGUMENTS[name] for name in verb.model_fields}, 1.0)
        for command, verb in known_verbs().items()
    ]


@refusing(RequestError)
def _request(data):
    try:
        request = parse_request(data, 0.0)
        parse_verb(request.command, request.arguments)
    except RequestError as error:
        Responder(error.request_id, json.loads).error(error.code, str(error))
        raise


def hear(rig, *messages):
    """Have the server send these bytes to every account."""
    for session in rig.server._shard.slots.by_id.values():  # noqa: SLF001
        for message in messages:
            session.outbound.enqueue(message, Queue.UI)
        session.send()
    rig.run_for(2.5)


def _verbs(data):
    """A request on each line."""
    requests = [parse_request(line, 0.0) for line in data.split(b"\n")[:MAX_STEPS] if _request(line)]
    if requests:
        with running_farm() as rig:
            for request in requests:
                rig.submit(request.command, **request.arguments)
                rig.run_for(0.5)
    return bool(requests)


def _verb_seeds():
    orders = [encode_request(1, *addressed(each, "orla"), 1.0) for each in ORDERS]
    return [*map(b"\n".join, in_groups(_sound_requests())), *orders]


def _farm(data):
    _, messages = steps_of(data)
    with running_farm() as rig:
        hear(rig, *messages)
        for view in _VIEWS:
            rig.submit(view, target="all")
        rig.submit("fellowship.status")
    return rig.live.status.ready


def _farm_seeds():
    return [script(0, *group) for group in in_groups(sample_messages(Direction.TO_CLIENT))]


REQUESTS = Target(_request, _sound_requests, text=True)
VERBS = Target(_verbs, _verb_seeds, text=True)
FARM = Target(_farm, _farm_seeds)
