"""The 53 character options. Being an `Option` is what lets an id reach the wire.

Ids 0x35 and 0x36 are left out on purpose: ACE takes them to mean every default bit of a word at once.
"""

from enum import Enum
from typing import NamedTuple

_AT_ONCE, _BATCHED = True, False


class Option(Enum):
    """One bit of the two option words.

    An `auto_save` option is sent the moment it changes; the others wait for a flush. `title` is the
    name that users type and read, and `aliases` are its other spellings in the retail client and ACE.
    """

    # fmt: off
    AUTO_REPEAT_ATTACK = 0x00, 1, 0x00000002, _AT_ONCE, "AutoRepeatAttack", "AutoRepeatAttacks"
    IGNORE_ALLEGIANCE_REQUESTS = 0x01, 1, 0x00000004, _AT_ONCE, "IgnoreAllegianceRequests"
    IGNORE_FELLOWSHIP_REQUESTS = 0x02, 1, 0x00000008, _AT_ONCE, "IgnoreFellowshipRequests"
    IGNORE_TRADE_REQUESTS = 0x03, 1, 0x00020000, _BATCHED, "IgnoreTradeRequests", "IgnoreAllTradeRequests"
    DISABLE_MOST_WEATHER_EFFECTS = 0x04, 1, 0x00010000, _BATCHED, "DisableMostWeatherEffects"
    PERSISTENT_AT_DAY = 0x05, 2, 0x00000001, _BATCHED, "PersistentAtDay", "AlwaysDaylightOutdoors"
    ALLOW_GIVE = 0x06, 1, 0x00000040, _BATCHED, "AllowGive", "LetOtherPlayersGiveYouItems"
    VIEW_COMBAT_TARGET = 0x07, 1, 0x00000080, _BATCHED, "ViewCombatTarget", "KeepCombatTargetsInView"
    SHOW_TOOLTIPS = 0x08, 1, 0x00000100, _BATCHED, "ShowTooltips", "Display3dTooltips"
    USE_DECEPTION = 0x09, 1, 0x00000200, _BATCHED, "UseDeception", "AttemptToDeceiveOtherPlayers"
    TOGGLE_RUN = 0x0A, 1, 0x00000400, _BATCHED, "ToggleRun", "RunAsDefaultMovement"
    STAY_IN_CHAT_MODE = 0x0B, 1, 0x00000800, _BATCHED, "StayInChatMode", "StayInChatModeAfterSendingMessage"
    ADVANCED_COMBAT_UI = 0x0C, 1, 0x00001000, _BATCHED, "AdvancedCombatUI", "AdvancedCombatInterface"
    AUTO_TARGET = 0x0D, 1, 0x00002000, _BATCHED, "AutoTarget"
    VIVID_TARGETING_INDICATOR = 0x0E, 1, 0x00008000, _BATCHED, "VividTargetingIndicator"
    FELLOWSHIP_SHARE_XP = 0x0F, 1, 0x00040000, _AT_ONCE, "FellowshipShareXP", "ShareFellowshipExpAndLuminance"
    ACCEPT_LOOT_PERMITS = 0x10, 1, 0x00080000, _AT_ONCE, "AcceptLootPermits", "AcceptCorpseLootingPermissions"
    FELLOWSHIP_SHARE_LOOT = 0x11, 1, 0x00100000, _AT_ONCE, "FellowshipShareLoot", "ShareFellowshipLoot"
    FELLOWSHIP_AUTO_ACCEPT_REQUESTS = (0x12, 1, 0x20000000, _AT_ONCE,
        "FellowshipAutoAcceptRequests", "AutomaticallyAcceptFellowshipRequests", "AutoAcceptFellowRequest")
    SIDE_BY_SIDE_VITALS = 0x13, 1, 0x00200000, _BATCHED, "SideBySideVitals"
    COORDINATES_ON_RADAR = 0x14, 1, 0x00400000, _BATCHED, "CoordinatesOnRadar", "ShowCoordinatesByTheRadar"
    SPELL_DURATION = 0x15, 1, 0x00800000, _BATCHED, "SpellDuration", "DisplaySpellDurations"
    DISABLE_HOUSE_RESTRICTION_EFFECTS = 0x16, 1, 0x02000000, _BATCHED, "DisableHouseRestrictionEffects"
    DRAG_ITEM_ON_PLAYER_OPENS_SECURE_TRADE = (0x17, 1, 0x04000000, _BATCHED,
        "DragItemOnPlayerOpensSecureTrade", "DragItemToPlayerOpensTrade")
    DISPLAY_ALLEGIANCE_LOGON_NOTIFICATIONS = (0x18, 1, 0x08000000, _BATCHED,
        "DisplayAllegianceLogonNotifications", "ShowAllegianceLogons")
    USE_CHARGE_ATTACK = 0x19, 1, 0x10000000, _AT_ONCE, "UseChargeAttack"
    USE_CRAFT_SUCCESS_DIALOG = (0x1A, 1, 0x80000000, _BATCHED,
        "UseCraftSuccessDialog", "UseCraftingChanceOfSuccessDialog")
    LISTEN_TO_ALLEGIANCE_CHAT = 0x1B, 1, 0x40000000, _AT_ONCE, "ListenToAllegianceChat", "HearAllegianceChat"
    DISPLAY_DATE_OF_BIRTH = (0x1C, 2, 0x00000002, _BATCHED,
        "DisplayDateOfBirth", "AllowOthersToSeeYourDateOfBirth")
    DISPLAY_AGE = 0x1D, 2, 0x00000020, _BATCHED, "DisplayAge", "AllowOthersToSeeYourAge"
    DISPLAY_CHESS_RANK = 0x1E, 2, 0x00000004, _BATCHED, "DisplayChessRank", "AllowOthersToSeeYourChessRank"
    DISPLAY_FISHING_SKILL = (0x1F, 2, 0x00000008, _BATCHED,
        "DisplayFishingSkill", "AllowOthersToSeeYourFishingSkill")
    DISPLAY_NUMBER_DEATHS = (0x20, 2, 0x00000010, _BATCHED,
        "DisplayNumberDeaths", "AllowOthersToSeeYourNumberOfDeaths")
    DISPLAY_TIME_STAMPS = 0x21, 2, 0x00000040, _BATCHED, "DisplayTimeStamps", "TimeStamp"
    SALVAGE_MULTIPLE = 0x22, 2, 0x00000080, _BATCHED, "SalvageMultiple", "SalvageMultipleMaterialsAtOnce"
    LISTEN_TO_GENERAL_CHAT = 0x23, 2, 0x00000100, _AT_ONCE, "ListenToGeneralChat", "HearGeneralChat"
    LISTEN_TO_TRADE_CHAT = 0x24, 2, 0x00000200, _AT_ONCE, "ListenToTradeChat", "HearTradeChat"
    LISTEN_TO_LFG_CHAT = 0x25, 2, 0x00000400, _AT_ONCE, "ListenToLFGChat", "HearLFGChat"
    LISTEN_TO_ROLEPLAY_CHAT = 0x26, 2, 0x00000800, _AT_ONCE, "ListenToRoleplayChat", "HearRoleplayChat"
    APPEAR_OFFLINE = 0x27, 2, 0x00001000, _AT_ONCE, "AppearOffline"
    DISPLAY_NUMBER_CHARACTER_TITLES = (0x28, 2, 0x00002000, _BATCHED,
        "DisplayNumberCharacterTitles", "AllowOthersToSeeYourNumberOfTitles")
    MAIN_PACK_PREFERRED = (0x29, 2, 0x00004000, _BATCHED,
        "MainPackPreferred", "UseMainPackAsDefaultForPickingUpItems")
    LEAD_MISSILE_TARGETS = 0x2A, 2, 0x00008000, _AT_ONCE, "LeadMissileTargets"
    USE_FAST_MISSILES = 0x2B, 2, 0x00010000, _AT_ONCE, "UseFastMissiles"
    FILTER_LANGUAGE = 0x2C, 2, 0x00020000, _BATCHED, "FilterLanguage"
    CONFIRM_VOLATILE_RARE_USE = (0x2D, 2, 0x00040000, _BATCHED,
        "ConfirmVolatileRareUse", "ConfirmUseOfRareGems")
    LISTEN_TO_SOCIETY_CHAT = 0x2E, 2, 0x00080000, _AT_ONCE, "ListenToSocietyChat", "HearSocietyChat"
    SHOW_HELM = 0x2F, 2, 0x00100000, _AT_ONCE, "ShowHelm", "ShowYourHelmOrHeadGear"
    DISABLE_DISTANCE_FOG = 0x30, 2, 0x00200000, _BATCHED, "DisableDistanceFog"
    USE_MOUSE_TURNING = 0x31, 2, 0x00400000, _AT_ONCE, "UseMouseTurning"
    SHOW_CLOAK = 0x32, 2, 0x00800000, _AT_ONCE, "ShowCloak", "ShowYourCloak"
    LOCK_UI = 0x33, 2, 0x01000000, _AT_ONCE, "LockUI"
    HEAR_PK_DEATH_MESSAGES = (0x34, 2, 0x02000000, _BATCHED,
        "HearPkDeathMessages", "ListenToPKDeathMessages", "HearPKDeath")
    # fmt: on

    def __init__(self, wire_id: int, word: int, mask: int, auto_save: bool, *names: str) -> None:  # noqa: FBT001
        self.id = wire_id
        self.word = word
        self.mask = mask
        self.auto_save = auto_save
        self.title = names[0]
        self.aliases = names[1:]


OPTIONS_BY_ID = {option.id: option for option in Option}
_BY_NAME = {name.casefold(): option for option in Option for name in (option.title, *option.aliases)}


def option_named(name: str) -> Option | None:
    """The option with this title or alias, in any case."""
    return _BY_NAME.get(name.casefold())


class OptionWords(NamedTuple):
    """Both words. Bits that belong to no option are carried unchanged."""

    word1: int
    word2: int

    def has(self, option: Option) -> bool:
        return bool(self[option.word - 1] & option.mask)

    def setting(self, option: Option, *, on: bool) -> "OptionWords":
        words = list(self)
        words[option.word - 1] = words[option.word - 1] & ~option.mask | (option.mask if on else 0)
        return OptionWords(*words)


INITIAL_WORDS = OptionWords(0x50C4A54A, 0x00948700)
"""What the retail client holds until the server sends a character's own."""
