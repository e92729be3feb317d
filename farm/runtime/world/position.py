"""Where the character stands. See docs/internals/protocol/world.md, sections 4 and 7."""

from dataclasses import dataclass, field, replace

from farm.model.events import Event
from farm.model.phase import Phase
from farm.runtime.context import Context
from farm.runtime.owner import Owner, handles
from farm.runtime.world.deaths import DeathWatch, Sign
from farm.runtime.world.geography import is_finite
from farm.runtime.world.vitals import AttributeKey, Constitution, VitalKey
from farm.wire import magic, properties
from farm.wire.movement import PlayerTeleport, ReportStamps, UpdateMotion, UpdatePosition
from farm.wire.objects import CreateObject
from farm.wire.player import Attributes, Int64Property, IntProperty, PlayerDescription
from farm.wire.position import Position
from farm.wire.recalls import YouDied

_HALF_RANGE = 0x7FFF


def is_newer(stamp: int, than: int) -> bool:
    """The counters wrap, so a great difference counts the other way round."""
    return stamp < than if abs(stamp - than) > _HALF_RANGE else stamp > than


def newest(first: int, second: int) -> int:
    """The later of the two."""
    return second if is_newer(second, than=first) else first


_NAMES = {vital: vital.name.lower() for vital in VitalKey}
_BY_KEY_OF_CURRENT = {vital + 1: vital for vital in VitalKey}
_HEALTH_BONUSES = (IntProperty.ENLIGHTENMENT, IntProperty.HEALTH_FROM_GEAR)


@dataclass(frozen=True)
class Gauge:
    """One vital."""

    current: int = 0
    maximum: int = 0


@dataclass(frozen=True)
class BodyState:
    """All zero, and nowhere, until the server has described the character."""

    total_xp: int = 0
    deaths: int = 0
    health: Gauge = Gauge()
    stamina: Gauge = Gauge()
    mana: Gauge = Gauge()
    position: Position | None = None
    stamps: ReportStamps = field(default_factory=ReportStamps)


@dataclass(frozen=True)
class Died(Event):
    """Once for each death. The text is empty if the server gave none, as for a suicide."""

    text: str


@dataclass(frozen=True)
class Stepped(Event):
    """The character has moved itself, and told the server."""

    position: Position


@dataclass(frozen=True)
class Displaced(Event):
    """The server has put the character somewhere."""


class Body(Owner[BodyState]):
    """Follows XP, deaths, vitals and position."""

    empty = BodyState()
    wakes_planner = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.reset()

    @property
    def deadline(self) -> float:
        return self._death.deadline

    def on_deadline(self) -> None:
        self._death.announce()

    def reset(self) -> None:
        super().reset()
        self._constitution = Constitution()
        self._current: dict[int, int] = {}
        self._death = DeathWatch(self.context, self._died)
        # Not `stamps.teleport`, which PlayerTeleport raises ahead of the order that it announces.
        self._obeyed_teleport = 0
        self._xp_known = False

    def _died(self, text: str) -> None:
        self.context.counters.deaths += 1
        self.context.publish(Died(text))

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        ints, given = description.ints or {}, description.attributes or Attributes()
        attributes = {AttributeKey.ENDURANCE: given.endurance, AttributeKey.SELF: given.willpower}
        vitals = {VitalKey.HEALTH: given.health, VitalKey.STAMINA: given.stamina, VitalKey.MANA: given.mana}
        self._constitution = Constitution(
            attributes={key: each for key, each in attributes.items() if each},
            vitals={key: each for key, each in vitals.items() if each},
            ints={key: ints.get(key, 0) for key in _HEALTH_BONUSES},
        )
        if active := description.enchantments:
            vitae = (active.vitae,) if active.vitae else ()
            everything = (*(active.multiplicative or ()), *(active.additive or ()), *vitae)
            self._constitution.enchant(everything, self.context.now)
        self._current = {key: each.current for key, each in vitals.items() if each}
        if self._current.get(VitalKey.HEALTH) == 0:
            self._death.entered_dead()
        total_xp = (description.int64s or {}).get(Int64Property.TOTAL_XP, 0)
        self._xp_known = True
        self.update(total_xp=total_xp, deaths=ints.get(IntProperty.DEATHS, 0))
        self._recompute()

    @handles(properties.PrivateInt, properties.PublicInt)
    def _int_changed(self, update: properties.PrivateInt | properties.PublicInt) -> None:
        if isinstance(update, properties.PublicInt) and update.guid != self.context.guid:
            return
        if update.key == IntProperty.DEATHS:
            if update.value > self.state.deaths:
                self._death.saw(Sign.COUNTED)
            self.update(deaths=update.value)
        elif update.key in _HEALTH_BONUSES:
            self._constitution.ints[update.key] = update.value
            self._recompute()

    @handles(properties.PrivateInt64)
    def _int64_changed(self, update: properties.PrivateInt64) -> None:
        if update.key == Int64Property.TOTAL_XP:
            if self._xp_known:
                self.context.counters.xp_earned += max(0, update.value - self.state.total_xp)
            self.update(total_xp=update.value)

    @handles(YouDied)
    def _told_of_death(self, message: YouDied) -> None:
        self._death.told(message.text)

    @handles(properties.PrivateAttribute)
    def _attribute_changed(self, update: properties.PrivateAttribute) -> None:
        if update.key in list(AttributeKey):
            self._constitution.attributes[update.key] = update.value
            self._recompute()

    @handles(properties.PrivateVital)
    def _vital_changed(self, update: properties.PrivateVital) -> None:
        if update.key in list(VitalKey):
            self._constitution.vitals[update.key] = update.value
            self._set_current(VitalKey(update.key), update.value.current)
            self._recompute()

    @handles(properties.PrivateCurrentVital)
    def _current_changed(self, update: properties.PrivateCurrentVital) -> None:
        if vital := _BY_KEY_OF_CURRENT.get(update.key):
            self._set_current(vital, update.value)

    def _set_current(self, vital: VitalKey, value: int) -> None:
        before, self._current[vital] = self._current.get(vital), value
        name = _NAMES[vital]
        self.update(**{name: Gauge(value, getattr(self.state, name).maximum)})
        if vital is VitalKey.HEALTH and (before == 0) != (value == 0):
            if value:
                self._death.revived()
            else:
                self._death.saw(Sign.NO_HEALTH)

    @handles(magic.UpdateEnchantment, magic.UpdateEnchantments)
    def _enchanted(self, event: magic.UpdateEnchantment | magic.UpdateEnchantments) -> None:
        added = event.enchantments if isinstance(event, magic.UpdateEnchantments) else (event.enchantment,)
        self._constitution.enchant(added, self.context.now)
        self._recompute()

    @handles(magic.ExpireEnchantment, magic.DispelEnchantment)
    def _one_removed(self, event: magic.ExpireEnchantment | magic.DispelEnchantment) -> None:
        self._constitution.remove([event.spell])
        self._recompute()

    @handles(magic.ExpireEnchantments, magic.DispelEnchantments)
    def _several_removed(self, event: magic.ExpireEnchantments | magic.DispelEnchantments) -> None:
        self._constitution.remove(event.spells)
        self._recompute()

    @handles(magic.PurgeEnchantments, magic.PurgeHarmfulEnchantments)
    def _purged(self, event: magic.PurgeEnchantments | magic.PurgeHarmfulEnchantments) -> None:
        self._constitution.purge(harmful_only=isinstance(event, magic.PurgeHarmfulEnchantments))
        self._recompute()

    def _recompute(self) -> None:
        gauges = {key: Gauge(self._current.get(key, 0), self._constitution.maximum(key)) for key in VitalKey}
        self.update(**{_NAMES[key]: gauge for key, gauge in gauges.items()})

    @handles(CreateObject, own=True)
    def _created(self, message: CreateObject) -> None:
        position, stamps = message.physics.position, message.physics.stamps
        if position and is_finite(position):
            self._obeyed_teleport = stamps.teleport
            self._restamp(
                instance=stamps.instance,
                server_control=stamps.server_control,
                teleport=stamps.teleport,
                force_position=stamps.force_position,
            )
            self._displace(position)

    @handles(PlayerTeleport)
    def _teleported(self, message: PlayerTeleport) -> None:
        self._restamp(teleport=message.stamp)

    @handles(UpdateMotion, own=True)
    def _motion_changed(self, message: UpdateMotion) -> None:
        if self._is_of_this_stay(message):
            self._restamp(
                server_control=newest(self.state.stamps.server_control, message.server_control_stamp)
            )

    @handles(UpdatePosition, own=True)
    def _position_changed(self, message: UpdatePosition) -> None:
        stamps = self.state.stamps
        if not self._is_of_this_stay(message) or is_newer(stamps.teleport, than=message.teleport_stamp):
            return
        is_order = (
            is_newer(message.teleport_stamp, than=self._obeyed_teleport)
            or is_newer(message.force_stamp, than=stamps.force_position)
            # Nothing is reported from there, so this is the server settling the landing.
            or self.context.phase is Phase.PORTAL
        )
        if is_order and is_finite(message.position):
            self._obeyed_teleport = message.teleport_stamp
            force = newest(stamps.force_position, message.force_stamp)
            self._restamp(teleport=message.teleport_stamp, force_position=force)
            self._displace(message.position)

    @handles(Stepped)
    def _stepped(self, event: Stepped) -> None:
        self.update(position=event.position)

    def _is_of_this_stay(self, message: UpdatePosition | UpdateMotion) -> bool:
        return not is_newer(self.state.stamps.instance, message.instance)

    def _restamp(self, **stamps: int) -> None:
        self.update(stamps=replace(self.state.stamps, **stamps))

    def _displace(self, position: Position) -> None:
        if position != self.state.position:
            self.update(position=position)
            self.context.publish(Displaced())
