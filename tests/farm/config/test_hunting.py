import pytest

from farm.config.problems import ConfigError

RED = 'members = ["orla"]\n'


@pytest.mark.parametrize(
    ("hunt", "words"),
    [
        ("{ radius = 500 }", "hunt.radius: must be from 5 to 60 metres"),
        ("{ radius = nan }", "hunt.radius: must be from 5 to 60 metres"),
        ('{ spare = ["Cow*"] }', "is no pattern"),
        ('{ spare = "Cow" }', "hunt.spare: must be a list"),
        ('{ loot = "all", mule = "pack01" }', 'hunt.mule: "pack01" is no account'),
        ('"meadow"', "must be true, false, or a table"),
    ],
)
def test_a_faulty_hunt_is_refused(load, hunt, words):
    with pytest.raises(ConfigError, match=words):
        load({"accounts.orla": f"hunt = {hunt}"})


def test_a_hunt_that_its_server_forbids_draws_a_warning(load):
    config = load(
        {"servers.home": 'host = "127.0.0.1"\nallow_combat = false', "accounts.orla": "hunt = true"}
    )
    assert any(
        "orla.hunt: nothing fights while servers.home.allow_combat" in each for each in config.warnings
    )


@pytest.mark.parametrize(
    ("account", "fellowship", "shared"),
    [
        ("", "hunt = true", False),
        ("", 'hunt = { loot = "all" }', True),
        ('hunt = { loot = "all" }', "", True),
    ],
)
def test_a_fellowship_that_loots_shares_loot(load, account, fellowship, shared):
    config = load({"accounts.orla": account, "fellowships.red": RED + fellowship})
    assert config.fellowships["red"].share_loot is shared
