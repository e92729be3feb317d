"""What a load test times."""

from enum import StrEnum

from farm.transport.stream import CONNECT_RESPONSE_INTERVAL


class Measure(StrEnum):
    """A kind of request."""

    HANDSHAKE = "handshake"
    CREATE = "create"
    ENTER_WORLD = "enter_world"
    ACTION = "action"
    TELL = "tell"
    SAY = "say"
    FELLOWSHIP = "fellowship"


COVERS = {
    Measure.HANDSHAKE: (
        "From when a login was due until the roster arrived, retries included. The farm repeats its "
        f"ConnectResponse every {CONNECT_RESPONSE_INTERVAL} s until the password has been checked, "
        "so this rises in such steps."
    ),
    Measure.CREATE: "From an empty roster until the server had made the character.",
    Measure.ENTER_WORLD: (
        "From when a login was due until the character stood in the world, out of portal space. "
        "It includes the handshake, and on a first run the creation."
    ),
    Measure.ACTION: "The round trip of a ping, which the server queues like any other game action.",
    Measure.TELL: "From when a tell was due until the other bot had it.",
    Measure.SAY: (
        "From when a line of local chat was due until the speaker heard it. Every bot nearby hears it at "
        "the same moment, and the farm may read their copies first."
    ),
    Measure.FELLOWSHIP: (
        "From when a fellowship was due until every member was in it. That takes several round trips, "
        "and the farm's planner adds up to 20 ms to each."
    ),
}

PERCENTILES = {"p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}
