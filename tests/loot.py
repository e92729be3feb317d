"""Writes loot profiles, and reads the sample items as a client would know them."""

import json

from farm.loot.profile import Judging
from farm.loot.properties import Looter, Properties
from farm.runtime.world.inventory import Item
from farm.wire.appraisal import Appraisal, ArmourProfile, WeaponProfile
from farm.wire.object_parts import Description
from tests.captures import DATA

SAMPLES = DATA / "imports" / "vtank-utl"
KEEP, SELL = 1, 3
SPELL_NAMES = {
    2586: "Major Blood Thirst",
    3201: "Feeble Hermetic Link",
    3250: "Major Spirit Thirst",
    3965: "Epic Strength",
    4667: "Epic Impenetrability",
    6095: "Legendary Impenetrability",
    6104: "Legendary Endurance",
    6107: "Legendary Strength",
}

_KNOWN = json.loads((SAMPLES / "items.json").read_text(encoding="utf-8"))
_RENAMED = {"stack_size": "stack", "equip_locations": "locations"}
_SKILLS = {int(key): values for key, values in _KNOWN["character"]["skills"].items()}
LOOTER = Looter(
    _KNOWN["character"]["level"],
    _KNOWN["character"]["free_main_pack_slots"],
    lambda skill: _SKILLS.get(skill, {}).get("buffed", 0),
    lambda skill: _SKILLS.get(skill, {}).get("base", 0),
    SPELL_NAMES.get,
)


def known(description, appraisal):
    """An item and its appraisal, from fields as `items.json` has them."""
    fields = {_RENAMED.get(key, key): value for key, value in description.items()}
    palettes = tuple(fields.pop("palettes", ()))
    what = Description(**{"name": "Pebble", "class_id": 1, "item_type": 0x80} | fields)
    item = Item(1, what, 2, 0, what.stack or 1, what.value or 0, what.uses, palettes)
    if appraisal is None:
        return item, None
    parts = dict(appraisal)
    for table in {"ints", "floats", "strings"} & parts.keys():
        parts[table] = {int(key): value for key, value in parts[table].items()}
    if "armour" in parts:
        parts["armour"] = ArmourProfile(**parts["armour"])
    if "weapon" in parts:
        parts["weapon"] = WeaponProfile(length=0, launch_speed=0, **parts["weapon"])
    return item, Appraisal(guid=1, success=True, **parts)


ITEMS = {each["id"]: known(each["description"], each["appraisal"]) for each in _KNOWN["items"]}


def judge(profile, item, appraisal, looter=LOOTER):
    judging = Judging(profile, Properties(item, appraisal, looter))
    while judging.verdict is None:
        judging.take_turn()
    return judging.verdict


def rule(*requirements, action=KEEP, name="A rule", count=None):
    """Each requirement is its type and then its lines."""
    lines = [name, "", ";".join(map(str, [0, action, *(each[0] for each in requirements)]))]
    lines += [] if count is None else [count]
    for _, *values in requirements:
        lines += [sum(len(str(value)) + 2 for value in values), *values]
    return "".join(f"{line}\r\n" for line in lines)


def utl(*rules):
    return f"UTL\r\n1\r\n{len(rules)}\r\n" + "".join(rules)
