"""Creating a character. The defaults are a build that needs no knowledge of the server's data files."""

from dataclasses import replace
from enum import IntEnum
from typing import Annotated

from farm.model.builds import Build
from farm.wire.codecs import F64, I32, U32, Bool
from farm.wire.layout import TRAILING, If
from farm.wire.login import ListedCharacter
from farm.wire.message import ClientMessage, ServerMessage
from farm.wire.record import Record
from farm.wire.text import Text

SKILL_COUNT = 55
NO_HEADGEAR = 0xFFFFFFFF

_RETIRED_SKILLS = {*range(6), *range(8, 14), 17, 25, 26, 42, 53}
# Arcane Lore, Magic Defense, Jump, Run, Loyalty and Salvaging: every character has them.
_BASIC_SKILLS = {14, 15, 22, 24, 36, 40}
_INACTIVE, _UNTRAINED, _TRAINED, _SPECIALIZED = range(4)
_SAFE_SKILLS = tuple(
    _INACTIVE if skill in _RETIRED_SKILLS else _TRAINED if skill in _BASIC_SKILLS else _UNTRAINED
    for skill in range(SKILL_COUNT)
)


class Appearance(Record):
    """Indexes into lists in the server's data files, and shades from 0 to 1."""

    eyes: U32 = 0
    nose: U32 = 0
    mouth: U32 = 0
    hair_colour: U32 = 0
    eye_colour: U32 = 0
    hair_style: U32 = 0
    headgear: U32 = NO_HEADGEAR
    headgear_colour: U32 = 0
    shirt: U32 = 0
    shirt_colour: U32 = 9
    trousers: U32 = 0
    trousers_colour: U32 = 9
    footwear: U32 = 0
    footwear_colour: U32 = 9
    shades: tuple[F64, F64, F64, F64, F64, F64] = (0.5, 0.5, 0.5, 0.5, 0.5, 0.5)


class CreateRequest(ClientMessage, code=0xF656):
    """ACE checks neither the name's letters nor the slot limit, and several refusals are silent."""

    account: Text
    version: U32 = 1
    heritage: U32 = 1
    gender: U32 = 1
    appearance: Appearance = Appearance()
    template: I32 = 0
    attributes: tuple[U32, U32, U32, U32, U32, U32] = (55, 55, 55, 55, 55, 55)
    """Strength, endurance, coordination, quickness, focus, self."""
    slot: U32 = 0
    class_id: U32 = 1
    skills: tuple[U32, ...] = _SAFE_SKILLS
    name: Text
    start_area: U32 = 0
    admin: Bool = False
    sentinel: Bool = False
    checksum: Annotated[U32 | None, TRAILING] = None

    def with_build(self, build: Build) -> "CreateRequest":
        """The same request with the build's attributes and skills."""
        skills = dict(enumerate(self.skills))
        skills.update(dict.fromkeys(build.trained, _TRAINED) | dict.fromkeys(build.specialized, _SPECIALIZED))
        return replace(self, attributes=build.attributes, skills=tuple(skills.values()))

    def with_checksum(self) -> "CreateRequest":
        """The same request with the checksum that the retail client adds. ACE does not read it."""
        look = self.appearance
        face = (look.eyes, look.nose, look.mouth, look.hair_colour, look.eye_colour, look.hair_style)
        clothes = (look.headgear, look.shirt, look.trousers, look.footwear)
        total = sum((self.heritage, self.gender, *face, *clothes, self.template, *self.attributes))
        return replace(self, checksum=total & 0xFFFFFFFF)


class ResultCode(IntEnum):
    """The codes of `CreateResult`."""

    OK = 1
    PENDING = 2
    NAME_IN_USE = 3
    NAME_BANNED = 4
    CORRUPT = 5
    DATABASE_DOWN = 6
    ADMIN_DENIED = 7


class CreateResult(ServerMessage, code=0xF643):
    """Answers a creation or a restore. For a creation, `NAME_IN_USE` arrives twice."""

    result: U32
    character: Annotated[ListedCharacter | None, If("result", lambda code: code == ResultCode.OK)] = None
