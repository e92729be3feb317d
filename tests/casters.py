"""A `tests.sessions.Driver` that plays, made into a caster by the messages that a server would send."""

from dataclasses import replace

from farm.model.skills import SkillId, Training
from farm.model.spells import SCARABS, SCHOOLS, TAPER, shipped_spells
from farm.play.goals import World
from farm.play.owners import PLAYING_OWNERS
from farm.play.role import Role
from farm.runtime.actions.slot import ActionEnded
from farm.runtime.world.inventory import HELD
from farm.wire.chat import ChatType, HearSpeech, SystemChat
from farm.wire.magic import CombatMode
from farm.wire.player import Attribute, Attributes, IntProperty, Skill, Vital
from farm.wire.properties import PrivateCurrentVital, PrivateInt
from tests.sessions import ME, NAMES, at_roster, description
from tests.surroundings import HOME, thing

WAND, TAPERS, MONSTER = 0x80000001, 0x80000002, 0x80000003
WORDS = HearSpeech(text="Malar Cazael", sender="Edric", guid=ME, chat_type=ChatType.SPELL_WORDS)


def spell(name):
    return shipped_spells().named(name)[0].id


def magic_line(text):
    return SystemChat(text=text, chat_type=ChatType.MAGIC)


def mode(value):
    return PrivateInt(key=IntProperty.COMBAT_MODE, value=value)


def vitals(*, stamina, mana):
    return PrivateCurrentVital(key=4, value=stamina), PrivateCurrentVital(key=6, value=mana)


def carried(guid, name="Turnip", **described):
    return thing(guid, None, name, **{"container": ME, **described})


def wielded(guid, name, location, **described):
    return thing(guid, None, name, wielder=ME, location=location, **described)


def supplies():
    """A hundred tapers, a focus for each school, and ten of each scarab."""
    foci = [
        carried(0x80000100 + each.focus, class_id=each.focus, behaviour=0x800000) for each in SCHOOLS.values()
    ]
    scarabs = [carried(scarab(name), class_id=each.class_id, stack=10) for name, each in SCARABS.items()]
    return carried(TAPERS, "Prismatic Taper", class_id=TAPER, stack=100), *foci, *scarabs


def scarab(name):
    return 0x80000100 + SCARABS[name].class_id


def monster(position, guid=MONSTER, **described):
    return thing(guid, position, **{"name": "Drudge", "item_type": 0x10, "behaviour": 0x10, **described})


def caster(*messages, skill=340, conversion=None, stamina=200, mana=200, known=None, ready=True):
    """It has that skill in every school, and knows every spell. If `ready`, it stands in magic mode."""
    ten = Attribute(start=10)
    attributes = Attributes(
        **dict.fromkeys(("strength", "endurance", "quickness", "coordination", "focus", "willpower"), ten),
        health=Vital(start=95, current=100),
        stamina=Vital(start=stamina - 10, current=stamina),
        mana=Vital(start=mana - 10, current=mana),
    )
    skills = {
        each.skill: Skill(state=Training.TRAINED, ranks=40, bonus=skill - 45) for each in SCHOOLS.values()
    }
    if conversion:
        skills[SkillId.MANA_CONVERSION] = Skill(state=Training.TRAINED, bonus=conversion - 3)
    spells = [each.id for each in shipped_spells()] if known is None else map(spell, known)
    described = replace(
        description(), attributes=attributes, skills=skills, spells=dict.fromkeys(spells, 2.0)
    )
    me = thing(ME, HOME, NAMES[ME], item_type=0x10, behaviour=0x8, item_capacity=24)
    bot = at_roster(owners=PLAYING_OWNERS).enter().feed(described, me, *supplies())
    if ready:
        bot.feed(wielded(WAND, "Wand", HELD, item_type=0x8000), mode(CombatMode.MAGIC))
    bot.session.context.allow_combat = True
    return bot.feed(*messages).forget()


def world_of(bot):
    return World(bot.session.context, Role())


def endings(bot):
    """The outcome of each action so far."""
    return [each.event.outcome for each in bot.log if isinstance(each.event, ActionEnded)]
