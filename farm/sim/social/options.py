"""Character options. Neither action has a reply of its own.

See docs/internals/protocol/options.md, section 7.
"""

from farm.sim.social import chat, rooms
from farm.sim.world import body
from farm.sim.world.entities import Player
from farm.sim.world.state import Shard
from farm.wire.buffer import Reader
from farm.wire.codecs import DWORD
from farm.wire.option_table import INITIAL_WORDS, OPTIONS_BY_ID, Option, OptionWords
from farm.wire.options import SetCharacterOptions, SetSingleOption

# Not options: ACE takes these two ids to mean every default bit of a word at once.
_WHOLE_WORD_IDS = {0x35: OptionWords(INITIAL_WORDS.word1, 0), 0x36: OptionWords(0, INITIAL_WORDS.word2)}
_CHANGE_LOOKS = {Option.SHOW_HELM, Option.SHOW_CLOAK}


def set_one(_: Shard, player: Player, action: SetSingleOption) -> None:
    """Set one option, even before LoginComplete. It clears no other, and has its effects even unchanged."""
    character = player.character
    if masks := _WHOLE_WORD_IDS.get(action.option):
        pairs = zip(character.options, masks, strict=True)
        character.options = OptionWords(
            *(word | mask if action.value else word & ~mask for word, mask in pairs)
        )
    elif option := OPTIONS_BY_ID.get(action.option):
        seemed_online = chat.seems_online(character)
        character.options = character.options.setting(option, on=action.value)
        chat.announce_to_friends(character, seemed_online=seemed_online)
        if room := rooms.BY_OPTION.get(option):
            (rooms.join if action.value else rooms.leave)(player, room)
        elif option in _CHANGE_LOOKS:
            body.show_appearance(player)


def set_all(_: Shard, player: Player, action: SetCharacterOptions) -> None:
    """Store the words and any UI layout. Shortcuts, bars, components and filters are discarded."""
    if not player.has_arrived:
        return
    character, module = player.character, action.module
    word2 = character.options.word2 if module.word2 is None else module.word2
    character.options = OptionWords(module.word1, word2)
    if action.ui_layout is not None:
        character.ui_layout = action.ui_layout


def set_all_cut_short(_: Shard, player: Player, module: Reader) -> None:
    """Take incomplete options. ACE stores word 1 once it has read it, and keeps it when the rest fails."""
    if player.has_arrived:
        _flags, word1 = DWORD.read(module), DWORD.read(module)
        player.character.options = player.character.options._replace(word1=word1)
