"""The phases of a session, and the moves between them."""

from enum import StrEnum


class Phase(StrEnum):
    """Where a session is, from offline to in the world. Each is also an account state that users see."""

    OFFLINE = "offline"
    CONNECTING = "connecting"
    SELECTING = "selecting"
    ENTERING = "entering"
    PORTAL = "portal"
    IN_WORLD = "in_world"
    LOGGING_OFF = "logging_off"


# A connection can end in any phase, and the server can log a character off unasked.
MOVES = {
    Phase.OFFLINE: {Phase.CONNECTING},
    Phase.CONNECTING: {Phase.OFFLINE, Phase.SELECTING},
    Phase.SELECTING: {Phase.OFFLINE, Phase.ENTERING},
    Phase.ENTERING: {Phase.OFFLINE, Phase.SELECTING, Phase.PORTAL},
    Phase.PORTAL: {Phase.OFFLINE, Phase.SELECTING, Phase.IN_WORLD, Phase.LOGGING_OFF},
    Phase.IN_WORLD: {Phase.OFFLINE, Phase.SELECTING, Phase.PORTAL, Phase.LOGGING_OFF},
    Phase.LOGGING_OFF: {Phase.OFFLINE, Phase.SELECTING},
}

PLAYING = frozenset({Phase.PORTAL, Phase.IN_WORLD})
"""The server takes game actions."""
AT_ROSTER = frozenset({Phase.SELECTING})
CONNECTED = frozenset(Phase) - {Phase.OFFLINE}
