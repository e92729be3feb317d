"""The names of the character options, and the command that saves them."""

from typing import Literal

from farm.model.commands.verb import Command, verb

# A type checker cannot read these from the table in `farm.wire`, so a test holds the two together.
OptionName = Literal[
    "AutoRepeatAttack", "IgnoreAllegianceRequests", "IgnoreFellowshipRequests", "IgnoreTradeRequests",
    "DisableMostWeatherEffects", "PersistentAtDay", "AllowGive", "ViewCombatTarget", "ShowTooltips",
    "UseDeception", "ToggleRun", "StayInChatMode", "AdvancedCombatUI", "AutoTarget",
    "VividTargetingIndicator", "FellowshipShareXP", "AcceptLootPermits", "FellowshipShareLoot",
    "FellowshipAutoAcceptRequests", "SideBySideVitals", "CoordinatesOnRadar", "SpellDuration",
    "DisableHouseRestrictionEffects", "DragItemOnPlayerOpensSecureTrade",
    "DisplayAllegianceLogonNotifications", "UseChargeAttack", "UseCraftSuccessDialog",
    "ListenToAllegianceChat", "DisplayDateOfBirth", "DisplayAge", "DisplayChessRank", "DisplayFishingSkill",
    "DisplayNumberDeaths", "DisplayTimeStamps", "SalvageMultiple", "ListenToGeneralChat", "ListenToTradeChat",
    "ListenToLFGChat", "ListenToRoleplayChat", "AppearOffline", "DisplayNumberCharacterTitles",
    "MainPackPreferred", "LeadMissileTargets", "UseFastMissiles", "FilterLanguage", "ConfirmVolatileRareUse",
    "ListenToSocietyChat", "ShowHelm", "DisableDistanceFog", "UseMouseTurning", "ShowCloak", "LockUI",
    "HearPkDeathMessages",
]  # fmt: skip


@verb("options.save", example="farm options save all", staggered=False)
class SaveOptions(Command):
    """Send the unsaved options to the server now."""
