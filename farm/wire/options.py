"""Setting character options. Neither action has a reply. See docs/internals/protocol/options.md."""

from collections.abc import Mapping
from typing import Annotated

from farm.wire.codecs import I32, U16, U32, Bool, Guid, Rest
from farm.wire.layout import If, Table, When
from farm.wire.message import GameAction
from farm.wire.record import Record
from farm.wire.text import Text

HAS_UI_LAYOUT = 0x200
ALL_SPELLBOOK_FILTERS = 0x3FFF

SpellBar = tuple[U32, ...]
FourBars = tuple[SpellBar, SpellBar, SpellBar, SpellBar]
SixBars = tuple[SpellBar, SpellBar, SpellBar, SpellBar, SpellBar, SpellBar]
SevenBars = tuple[SpellBar, SpellBar, SpellBar, SpellBar, SpellBar, SpellBar, SpellBar]

EMPTY_BARS: SevenBars = ((), (), (), (), (), (), ())
IF_UI_LAYOUT = If("module.flags", lambda flags: flags & HAS_UI_LAYOUT)


class Shortcut(Record):
    """A slot of the toolbar."""

    slot: I32
    guid: Guid
    spell: U16 = 0
    layer: U16 = 0


class PlayerModule(Record):
    """A character's settings. A UI layout follows it if `flags` has `HAS_UI_LAYOUT`."""

    flags: U32 = 0
    word1: U32
    shortcuts: Annotated[tuple[Shortcut, ...] | None, When("flags", 0x001)] = None
    first_bar: SpellBar = ()
    four_more_bars: Annotated[FourBars | None, When("flags", 0x004)] = None
    six_more_bars: Annotated[SixBars | None, When("flags", 0x010)] = None
    more_bars: Annotated[SevenBars | None, When("flags", 0x400)] = None
    components: Annotated[Mapping[U32, I32] | None, Table(256), When("flags", 0x008)] = None
    spellbook_filters: Annotated[U32 | None, When("flags", 0x020)] = None
    word2: Annotated[U32 | None, When("flags", 0x040)] = None
    timestamp_format: Annotated[Text | None, When("flags", 0x080)] = None


class SetSingleOption(GameAction, code=0x0005):
    """Sets one option by its id. It works before LoginComplete too."""

    option: U32
    value: Bool


class SetCharacterOptions(GameAction, code=0x01A1, aligned=True):
    """Replaces both option words. ACE drops it before the first LoginComplete."""

    module: PlayerModule
    ui_layout: Annotated[Rest | None, IF_UI_LAYOUT] = None
