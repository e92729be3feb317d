"""Each argument of each verb, with each awkward value."""

import json
from contextlib import suppress

from farm.control.protocol import RequestError
from farm.requests.verbs import known_verbs
from tests.fuzz.control import ARGUMENTS
from tests.fuzz.meadow import running_farm
from tests.fuzz.mutations import VALUES

# These take accounts offline, so they come last and the others find the accounts in the world.
UNSETTLING = {
    "down",
    "release",
    *(f"characters.{each}" for each in ("create", "delete", "restore", "select")),
}


def awkward_values():
    for text in VALUES:
        with suppress(ValueError, RecursionError):  # some are TOML only, and some are too much for anyone
            yield json.loads(text)


def test_every_request_is_refused_or_answered_and_no_command_fails():
    values, answers = list(awkward_values()), []
    with running_farm() as rig:
        for command, verb in sorted(known_verbs().items(), key=lambda each: each[0] in UNSETTLING):
            sound = {name: ARGUMENTS[name] for name in verb.model_fields}
            for name in sound:
                for value in values:
                    with suppress(RequestError):
                        answers.append(rig.submit(command, **sound | {name: value}))
                rig.run_for(0.1)
        rig.stop()
    assert {len(replies) for replies in answers} == {1}
