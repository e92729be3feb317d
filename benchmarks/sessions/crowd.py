"""What a crowded place sends to a character that stands in it."""

from dataclasses import replace
from random import Random

from farm.sim.world.geography import START
from farm.wire.chat import ChatType, HearSpeech
from farm.wire.message import Queue, ServerMessage, encode
from farm.wire.movement import PEACE_STANCE, MotionKind, MotionState, UpdateMotion, UpdatePosition
from farm.wire.object_parts import IS_PLAYER, Description, Model, Physics, Stamps, StoredMovement
from farm.wire.objects import CreateObject, DeleteObject
from farm.wire.position import Position
from farm.wire.properties import PrivateCurrentVital

OBJECTS = 100
PACKETS_PER_SECOND = 20

Bundle = tuple[Queue, list[bytes]]
"""Messages that fit in one packet."""

_FIRST_GUID = 0x5F000000
_ROUND = 2000
_RUN_FORWARD = 0x0007
_SHARES = {"movement": 80, "vitals": 10, "chat": 5, "objects": 5}
_MESSAGES_IN_A_MOVEMENT_PACKET = {1: 60, 2: 30, 3: 10}
_DRESSED = Model(
    palette_count=8,
    texture_count=6,
    part_count=17,
    base_palette=0x0400007E,
    palettes=tuple((0x04000200 + n, 8 * n, 8) for n in range(8)),
    textures=tuple((n, 0x05000100 + n, 0x05001100 + n) for n in range(6)),
    parts=tuple((n, 0x01000400 + n) for n in range(17)),
)


class Crowd:
    """A hundred objects, of which one in five is a player. `bundles` repeat, so that they are cheap to send.

    Each object is replaced once in a round, which starts its stamps again. The first round is thrown
    away, so that the end of the second leads into its own beginning and no update is stale.
    """

    def __init__(self) -> None:
        self._stamps = [0] * OBJECTS
        for _ in range(2):
            self._random = Random(0)
            self._to_replace = iter(range(OBJECTS))
            kinds = [kind for kind, share in _SHARES.items() for _ in range(share * _ROUND // 100)]
            self._random.shuffle(kinds)
            packets = [self._messages(kind) for kind in kinds]
        self.bundles: list[Bundle] = [(each[0].queue, list(map(encode, each))) for each in packets]
        self.arrivals = [encode(self._arrival(number)) for number in range(OBJECTS)]

    def _messages(self, kind: str) -> list[ServerMessage]:
        random = self._random
        if kind == "movement":
            sizes = _MESSAGES_IN_A_MOVEMENT_PACKET
            (count,) = random.choices(list(sizes), list(sizes.values()))
            return [random.choice([self._position, self._motion])() for _ in range(count)]
        if kind == "vitals":
            return [PrivateCurrentVital(key=random.choice([2, 4, 6]), value=random.randint(1, 50))]
        if kind == "chat":
            text = "selling " + "peas and " * random.randint(1, 8) + "turnips"
            return [HearSpeech(text=text, sender="Somebody", guid=_FIRST_GUID, chat_type=ChatType.SPEECH)]
        number = next(self._to_replace)
        self._stamps[number] = 0
        return [DeleteObject(guid=_FIRST_GUID + number, instance=1), self._arrival(number)]

    def _place(self) -> Position:
        return replace(START, origin=(self._random.uniform(72, 96), self._random.uniform(0, 24), 94.0))

    def _arrival(self, number: int) -> CreateObject:
        player = number % 5 == 0
        return CreateObject(
            guid=_FIRST_GUID + number,
            model=_DRESSED if player else Model(),
            physics=Physics(
                state=0x400408,
                movement=StoredMovement(data=(0, 0, PEACE_STANCE, 0, 3, 0, 0, 0, PEACE_STANCE, 0, 3, 0)),
                position=self._place(),
                motion_table=0x09000001,
                sound_table=0x20000001,
                effect_table=0x34000004,
                setup=0x02000001,
                stamps=Stamps(instance=1),
            ),
            description=Description(
                name=f"Passer By {number}",
                class_id=1,
                icon=0x06001037,
                item_type=0x10,
                behaviour=IS_PLAYER if player else 0,
                usability=1,
                radar_behaviour=4,
            ),
        )

    def _position(self) -> UpdatePosition:
        number, place = self._random.randrange(OBJECTS), self._place()
        self._stamps[number] += 1
        return UpdatePosition(
            guid=_FIRST_GUID + number,
            cell=place.cell,
            origin=place.origin,
            w=0.6,
            z=0.8,
            instance=1,
            stamp=self._stamps[number],
            teleport_stamp=0,
            force_stamp=0,
        )

    def _motion(self) -> UpdateMotion:
        return UpdateMotion(
            guid=_FIRST_GUID + self._random.randrange(OBJECTS),
            instance=1,
            stamp=1,
            server_control_stamp=1,
            kind=MotionKind.STATE,
            state=MotionState(stance=PEACE_STANCE, forward=_RUN_FORWARD, forward_speed=1.5),
        )
