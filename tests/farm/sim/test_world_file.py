import pytest

from farm.sim.server import Server
from farm.sim.world.fixtures import Door, Lifestone, Npc, Portal, Token
from farm.sim.world.geography import facing
from farm.sim.world.sheets import run_rate
from farm.sim.world.terrain import Wall
from farm.sim.world_file import WorldFileError, parse_world
from farm.wire.position import Position

ACCOUNT = '[[accounts]]\nlogin = "Quillon01"\npassword = "s3cret"\n'
ROOM = "cells = [{ cell = 0x01C70100, west = 5, south = -15, east = 15, north = -5, z = -6 }]\n"
PLACE = "{ cell = 0x01C70100, x = 10, y = -10 }"


VENDOR = '[[vendors]]\nname = "Wyn"\nposition = { cell = 0xA9B40019, x = 86, y = 9 }\n'


def test_a_file_prepares_accounts_and_characters():
    world = parse_world(
        ACCOUNT + 'characters = [{ name = "Orla Venn", level = 50, played = true }, { name = "Orla Packs" }]'
    )
    account = world.accounts["quillon01"]
    assert (account.password, account.staff) == ("s3cret", False)
    assert [(each.guid, each.name, each.level, bool(each.ui_layout)) for each in account.characters] == [
        (0x50000001, "Orla Venn", 50, True),
        (0x50000002, "Orla Packs", 1, False),
    ]


def test_a_file_places_characters_and_names_their_patrons_in_any_order():
    world = parse_world(
        ACCOUNT
        + """characters = [
        { name = "Pell", patron = "Orla", recalls = false, position = { cell = 0x7D640019, x = 81, y = 12 } },
        { name = "Orla", lifestone = { cell = 0x016C01BC, x = 49, y = -31.5, z = 1 } },
        ]"""
    )
    pell, orla = world.characters.values()
    assert (pell.patron, orla.vassals, orla.monarch, orla.rank) == (orla, [pell], orla, 1)
    assert (pell.position.cell, pell.position.origin, pell.recalls) == (0x7D640019, (81, 12, 0), False)
    assert (pell.lifestone, orla.lifestone.origin, orla.recalls) == (pell.position, (49, -31.5, 1), True)


def test_an_accent_may_be_saved_apart_from_its_letter():
    characters = 'characters = [{ name = "Zoe\u0308" }, { name = "Pell", patron = "Zoe\u0308" }]'
    assert parse_world(ACCOUNT + characters).character("Pell").patron.name == "Zo\u00eb"


def test_a_file_sets_how_fast_a_character_runs():
    orla = parse_world(ACCOUNT + 'characters = [{ name = "Orla", run = 200 }]').character("Orla")
    assert run_rate(orla.sheet, orla.vitals) == 2.375


def test_a_file_lays_out_the_ground():
    terrain = parse_world(
        ROOM
        + "slopes = [{ cell = 0x7D640001, west = 0, south = 0, east = 40, north = 9, rise_east = 0.5 }]\n"
        + "walls = [{ cell = 0x01C70100, start = [5, -15], end = [5, -5] }]"
    ).terrain
    assert terrain.height(Position(cell=0x7D640009, origin=(30, 5, 20))) == 15
    assert terrain.height(Position(cell=0x01C70100, origin=(10, -10, 0))) == -6
    assert terrain.walls == [Wall(cell=0x01C70100, start=(5, -15), end=(5, -5))]


def test_a_server_starts_with_the_fixtures_of_its_file():
    world = parse_world(f"""
        portals = [{{ position = {PLACE}, destination = {PLACE}, by_touch = false, refusal = 0x474 }}]
        lifestones = [{{ position = {PLACE} }}]
        [[doors]]
        position = {{ cell = 0x01C70100, x = 10, y = -10, heading = 90 }}
        closes_after = "1m"
        [[npcs]]
        name = "Warden"
        position = {PLACE}
        token = {{ name = "Pass", class_id = 7, destination = {PLACE} }}
    """)
    place = Position(cell=0x01C70100, origin=(10, -10, 0))
    assert [thing.fixture for thing in Server(world=world).world.things.values()] == [
        Door(position=Position(cell=place.cell, origin=place.origin, facing=facing(90)), closes_after=60),
        Portal(position=place, destination=place, by_touch=False, refusal=0x474),
        Lifestone(position=place),
        Npc(position=place, name="Warden", token=Token(name="Pass", class_id=7, destination=place)),
    ]


def with_keys(keys):
    return ACCOUNT + f'characters = [{{ name = "A", {keys} }}]'


def test_a_file_has_vendors_and_items_with_traits():
    special = '{ item = "dagger", attuned = true, retained = true, '
    special += 'inscription = "Mine", tinkered = 2, wield_level = 9 }'
    world = parse_world(
        f'{with_keys(f"special_items = [{special}]")}\n{VENDOR}sells = ["lead scarab"]\nsell_rate = 2'
    )
    (vendor,), (character,) = world.fixtures.values(), world.characters.values()
    assert (vendor.sells, vendor.sell_rate) == (("Lead Scarab",), 2)
    (kind,) = (each.kind for each in character.items.values())
    assert (kind.ints, kind.bools, kind.strings) == (
        {114: 1, 171: 2, 158: 7, 159: 1, 160: 9},
        {91: True},
        {7: "Mine"},
    )


@pytest.mark.parametrize("written", ["Wyn\xa0the\xa0Scribe", " Wyn  the Scribe "])
def test_a_name_gets_plain_spaces_so_that_a_command_can_match_it(written):
    (vendor,) = parse_world(VENDOR.replace("Wyn", written)).fixtures.values()
    assert vendor.name == "Wyn the Scribe"


def test_skills_spells_and_items_add_to_a_build_however_their_names_are_typed():
    keys = """build = "soldier", level = 20, skills = { "Life Magic" = 150 }, spells = [2, "heal self i"]"""
    keys += (
        """, items = { prismatic_taper = 1500, "Scroll of Focus Self I" = 1 }, wielded = ["kite shield"]"""
    )
    character = parse_world(with_keys(keys)).character("A")
    items = [(each.name, each.amount, each.in_hand) for each in character.items.values()]
    assert (character.skill("life_magic"), list(character.sheet.spells)) == (150, [2, 6])
    assert items[:2] == [("Long Sword", 1, False), ("Kite Shield", 1, True)]
    assert [each[:2] for each in items[-3:]] == [
        ("Prismatic Taper", 1000),
        ("Prismatic Taper", 500),
        ("Scroll of Focus Self I", 1),
    ]


@pytest.mark.parametrize(("text", "problem"), [
    (ACCOUNT + 'characters = [{ name = "A", run = 5 }]', "accounts[0].characters[0].run: should be at least"),
    (with_keys('build = "wizard"'), "accounts[0].characters[0].build: should be 'mage', 'healer', 'soldier'"),
    (with_keys("skills = { lif_magic = 9 }"), "accounts[0].characters[0].skills.lif_magic: there is no skil"),
    (with_keys("skills = { healing = 1 }"), "accounts[0].characters[0].skills.healing: should be at least"),
    (with_keys('skills = ["healing"]'), "accounts[0].characters[0].skills: should be a table"),
    (with_keys('spells = [2, "Strength"]'), "accounts[0].characters[0].spells[1]: there is no spell 'Streng"),
    (with_keys("spells = [true]"), "accounts[0].characters[0].spells[0]: should be a spell's id or name"),
    (with_keys("items = { Wnad = 1 }"), "accounts[0].characters[0].items.Wnad: there is no item 'Wnad'"),
    (with_keys("items = { Wand = 9999999999 }"), "accounts[0].characters[0].items.Wand: the packs have no r"),
    (with_keys('wielded = ["Wand", "Kite Shield"]'), "accounts[0].characters[0].wielded[1]: something else"),
    (with_keys('special_items = [{ item = "Rung" }]'), "accounts[0].characters[0].special_items[0].item: t"),
    (VENDOR + 'sells = ["Tapir"]', "vendors[0].sells[0]: there is no item 'Tapir'"),
    (VENDOR + "buy_rate = nan", "vendors[0].buy_rate: should be"),
    (with_keys('wielded = ["Sack"]'), "accounts[0].characters[0].wielded[0]: Sack cannot be wielded"),
    (ROOM.replace("cells", "slopes"), "slopes[0]: 0x01C70100 is an indoor cell, which belongs in `cells`"),
    (ROOM.replace("0100", "0001"), "cells[0]: 0x01C70001 is an outdoor cell, which belongs in `slopes`"),
    (ROOM.replace("-5", "-25"), "cells[0]: west should be less than east, and south less than north"),
    ("walls = [{ cell = 1, start = [1], end = [1, 2] }]", "walls[0].start: should be [x, y]"),
    (f'doors = [{{ position = {PLACE}, closes_after = "soon" }}]', "doors[0].closes_after: "),
    (f"doors = [{{ position = {PLACE}, lock = 1 }}]", "doors[0].lock: unknown key; the keys here are posit"),
    (f"portals = [{{ position = {PLACE} }}]", "portals[0].destination: missing"),
    (ROOM + f"doors = [{{ position = {PLACE.replace('0100', '0101')} }}]", "doors[0].position.cell: `cells`"),
    (ROOM + f"doors = [{{ position = {PLACE.replace('-10', '10')} }}]", "doors[0].position: x and y lie out"),
    ('[[accounts]]\nlogin = "a"', "accounts[0].password: missing"),
    ('[[accounts]]\nlogin = "a"\npassword = ["s3cret"]', "accounts[0].password: should be a valid string"),
    ('[[accounts]]\nlogin = "a"\npassword = "s3creté"', "accounts[0].password: should be ASCII"),
    ('[[accounts]]\nlogin = ""\npassword = "s3cret"', "accounts[0].login: should not be empty"),
    ('[[accounts]]\nlogin = "a"\npassword = s3cret', "not valid TOML: Invalid value (at line 3"),
    ('accounts = ["s3cret"]', "accounts[0]: should be a table"),
    ("account = 1", "account: unknown key; the keys here are accounts"),
    (ACCOUNT + 'pasword = "s3cret"', "accounts[0].pasword: unknown key; the keys here are login, password"),
    (ACCOUNT + 'characters = [{ name = "A", lvl = 2 }]', "accounts[0].characters[0].lvl: unknown key"),
    (ACCOUNT + 'characters = [{ name = "A", level = 0 }]', "accounts[0].characters[0].level: should be"),
    (ACCOUNT + 'characters = [{ name = "Ж" }]', "accounts[0].characters[0].name: the game cannot carry"),
    (ACCOUNT + 'characters = [{ name = "A" }, { name = "a" }]', "accounts[0].characters[1].name: there is"),
    (ACCOUNT + ACCOUNT.lower(), 'accounts[1].login: there is already an account "quillon01"'),
    (ACCOUNT + 'characters = [{ name = "A", patron = "B" }]', "accounts[0].characters[0].patron: this file"),
    (ACCOUNT + 'characters = [{ name = "A", patron = "a" }]', 'accounts[0].characters[0].patron: "A" would'),
    (ACCOUNT + 'characters = [{ name = "A", position = { cell = 1, x = nan, y = 1 } }]',
     "accounts[0].characters[0].position.x: should be"),
    (ACCOUNT + 'characters = [{ name = "A", lifestone = { cell = 1, x = 1, y = 1, w = 1 } }]',
     "accounts[0].characters[0].lifestone.w: unknown key; the keys here are cell, x, y, z"),
    pytest.param("a = " + "[" * 5000, "not valid TOML", id="nested"),
    pytest.param("a = " + "9" * 5000, "not valid TOML: a number has too many digits", id="digits"),
    pytest.param("a." * 300 + "a = 1", "not valid TOML: lists or tables are nested", id="dotted"),
])  # fmt: skip
def test_a_bad_file_is_refused_with_the_key_and_the_cause_and_no_password(text, problem):
    with pytest.raises(WorldFileError) as refusal:
        parse_world(text)
    (found,) = refusal.value.problems
    assert found.startswith(problem)
    assert "s3cret" not in found
