import pytest

from farm.config.duties import duties_of

TRIO = {
    "accounts.orla": 'character = "Orla Venn"',
    "accounts.pell": "",
    "accounts.ash": "",
}
RED = 'members = ["orla", "pell", "ash"]\n'


def ways(config):
    red = config.fellowships.get("red")
    duties = {label: duties_of(each, red, each.own_character) for label, each in config.accounts.items()}
    return {label: each.follow or each.route for label, each in duties.items()}


def test_an_account_goes_before_its_fellowship_and_that_before_the_defaults(load):
    config = load(
        TRIO
        | {
            "defaults": 'password = "sample"\nroute = "meadow"',
            "accounts.pell": 'route = "cellar"',
            "accounts.ash": "follow = false",
            "fellowships.red": RED + 'follow = "My Main"',
        }
    )
    assert ways(config) == {"orla": "My Main", "pell": "cellar", "ash": None}


@pytest.mark.parametrize("leader", ["orla", "ORLA VENN"])
def test_the_member_whom_a_fellowship_follows_keeps_its_own_way(load, leader):
    tables = {
        "defaults": 'password = "sample"\nroute = "meadow"',
        "fellowships.red": f'{RED}follow = "{leader}"',
    }
    assert ways(load(TRIO | tables)) == {"orla": "meadow", "pell": leader, "ash": leader}


def test_the_account_whom_the_defaults_follow_follows_nobody(load):
    config = load(TRIO | {"defaults": 'password = "sample"\nfollow = "orla"'})
    assert ways(config) == {"orla": None, "pell": "orla", "ash": "orla"}


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"accounts.pell": 'follow = "pell"'}, "accounts.pell.follow: pell cannot follow itself"),
        ({"accounts.pell": 'follow = "orla"\nroute = "meadow"'}, "a character can go only one way"),
        ({"accounts.pell": "follow = true"}, 'must be a name in quotes, such as "My Main", or false'),
        ({"accounts.pell": 'follow = " "'}, "accounts.pell.follow: "),
        ({"accounts.pell": 'follow = "orla1"'}, 'cannot be a character\'s name; did you mean "orla"?'),
        (
            {
                "accounts.pell": 'follow = "Orla Venn"',
                "accounts.orla": 'character = "Orla Venn"\nfollow = "pell"',
            },
            "orla, pell follow each other in a circle",
        ),
        (
            {"accounts.orla": 'follow = "pell"', "fellowships.red": RED + 'follow = "orla"'},
            "orla, pell follow each other in a circle",
        ),
        (
            {
                "servers.away": 'host = "127.0.0.2"',
                "defaults": 'password = "sample"\nserver = "home"',
                "accounts.pell": 'server = "away"\nfollow = "orla"',
            },
            "orla is on home, not on away",
        ),
    ],
)
def test_a_leader_who_cannot_be_followed_is_refused(refusal, tables, words):
    assert words in refusal(TRIO | tables)


def test_heal_is_true_or_a_table_and_an_account_can_turn_it_off(load):
    defaults = 'password = "sample"\nheal = true'
    config = load({"defaults": defaults, "accounts.orla": "heal = false", "accounts.pell": ""})
    assert config.accounts["orla"].heal is None
    assert dict(config.accounts["pell"].heal) == {"below": 0.6, "others": "fellowship"}


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('"true"', "must be true, false, or a table"),
        ("{ below = 60 }", 'from "1%" to "99%"'),
        ('{ below = "0%" }', 'from "1%" to "99%"'),
        ('{ below = "100%" }', 'from "1%" to "99%"'),
        ('{ bellow = "50%" }', 'did you mean "below"?'),
        ('{ others = "all" }', "must be 'fellowship' or 'none'"),
    ],
)
def test_a_bad_heal_is_refused_with_the_way_out(refusal, written, words):
    assert words in str(refusal({"accounts.orla": f"heal = {written}"}))
