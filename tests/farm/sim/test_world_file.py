import pytest

from farm.sim.world_file import WorldFileError, parse_world

ACCOUNT = '[[accounts]]\nlogin = "Quillon01"\npassword = "s3cret"\n'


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


@pytest.mark.parametrize(("text", "problem"), [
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
