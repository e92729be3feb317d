"""Reads the `schedule` of a fellowship or an account, and settles an account's against its `online`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from farm.config.accounts import Layers
from farm.config.limits import WINDOWS, Tally
from farm.config.model import AccountConfig, Online
from farm.config.problems import Place
from farm.config.schedule import EXAMPLE, Schedule, WindowError, parse_window
from farm.config.schema import FarmTable
from farm.config.tables import Section


class ScheduleReader:
    """Reads all the schedules of one config, which share its time zone and its limit on windows."""

    def __init__(self, farm: Section[FarmTable]) -> None:
        self._farm = farm
        self._windows = Tally(WINDOWS)
        self._read: dict[tuple[tuple[str, ...], str], Schedule] = {}

    def zone_for(self, windows: int, key: Place) -> str:
        """Count so many windows at `key`, and give the time zone that they need."""
        if not self._farm.gives("timezone"):
            self._farm.at("timezone").error(
                'required once there is a schedule; give its zone, as in timezone = "Europe/Stockholm"'
            )
        with key.within_limits():
            self._windows.add(windows)
        return self._farm.values.timezone or "UTC"

    def read(self, written: object, key: Place) -> Schedule | None:
        """Give the good windows only, so that a bad one draws no clash as well.

        What many accounts get from one table is read and counted once.
        """
        if written is None:
            return None
        if (source := (key.parts, repr(written))) not in self._read:
            self._read[source] = self._parse(written if isinstance(written, list) else [], key)
        return self._read[source]

    def _parse(self, written: Sequence[object], key: Place) -> Schedule:
        zone = self.zone_for(len(written), key)
        if not written:
            key.error(f"must be a list of windows, such as [{EXAMPLE}]; leave it out for always")
        windows = []
        for number, entry in enumerate(written, start=1):
            try:
                windows.append(parse_window(entry))
            except WindowError as error:
                for cause in error.args:
                    key.error(f"window {number}: {cause}")
        return Schedule(zone, tuple(windows))


def with_schedules(
    accounts: Mapping[str, AccountConfig], declared: Sequence[Layers], reader: ScheduleReader
) -> dict[str, AccountConfig]:
    """Give each account its schedule, which makes it on-demand outside the windows."""
    return {layers.label: _with_schedule(accounts[layers.label], layers, reader) for layers in declared}


def _with_schedule(account: AccountConfig, layers: Layers, reader: ScheduleReader) -> AccountConfig:
    """Of a schedule and an `online` that contradicts it, the one in the more particular table decides."""
    schedule = None
    for layer in layers.tables:
        own = reader.read(layer.values.schedule, layer.at("schedule"))
        fixed = "online" in layer.values.model_fields_set and layer.values.online is not Online.ON_DEMAND
        if own and fixed:
            layer.at("schedule").error(
                f'contradicts online = "{layer.values.online}" in the same table; remove one of the two'
            )
        schedule = None if fixed else own or schedule
    return replace(account, online=Online.ON_DEMAND, schedule=schedule) if schedule else account
