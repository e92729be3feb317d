import pytest

from farm.config.model import AllegianceConfig, Member

ACCOUNTS = {"accounts.orla": 'character = "Orla Venn"', 'accounts."h{1..12}"': ""}


def house(vassals, monarch="orla"):
    return ACCOUNTS | {"allegiances.house": f'monarch = "{monarch}"\nvassals = {{ {vassals} }}'}


def test_oaths_come_from_the_top_down_with_one_spelling_for_each_character(load):
    config = load(house('"h1/ann" = ["h2..h3", "h2"], "orla/orla venn" = ["h1/Ann"]'))
    orla, ann = Member("orla"), Member("h1", "ann")
    assert config.allegiances == {
        "house": AllegianceConfig("house", orla, ((ann, orla), (Member("h2"), ann), (Member("h3"), ann)))
    }


def test_a_patron_has_up_to_eleven_vassals(load, refusal):
    assert len(load(house('orla = ["h1..h11"]')).allegiances["house"].oaths) == 11
    assert "vassals.orla: 12 vassals, but a patron has at most 11" in refusal(house('orla = ["h*"]'))


@pytest.mark.parametrize(
    ("vassals", "start"),
    [
        ("", ": no vassals"),
        ('orla = "h1"', ".orla: must be a list"),
        ('orlo = ["h1"], h1 = ["h2"]', '.orlo: "orlo" matches no account; did you mean "orla"?'),
        ('"h*" = ["orla"]', '."h*": must be one account'),
        ('orla = ["orla/Orla Packs"]', ".orla: orla/Orla Packs cannot swear to orla"),
        ('orla = ["h1"], h1 = ["orla"]', ".h1: orla is the monarch"),
        ('orla = ["h1", "h2"], h1 = ["h2"]', ".h1: h2 already swears to orla"),
        ('h2 = ["h3"], h1 = ["h2"]', ".h1: h1 is neither the monarch nor a vassal"),
        ('orla = ["h1/Ann"], h1 = ["h2"]', ".h1: h1 is neither the monarch nor a vassal"),
        ('h3 = ["h4"], h1 = ["h2", "h3"], h2 = ["h1"]', '.h1: a cycle, "h1 swears to h2 swears to h1"'),
    ],
)
def test_what_is_no_tree_under_the_monarch_is_refused(refusal, vassals, start):
    assert refusal(house(vassals)).startswith(f"allegiances.house.vassals{start}")


def test_an_allegiance_needs_a_monarch(refusal):
    line = refusal(ACCOUNTS | {"allegiances.house": 'vassals = { orla = ["h1"] }'})
    assert line.startswith("allegiances.house.monarch: missing")


def test_a_character_is_in_one_allegiance(refusal):
    line = refusal(
        house('orla = ["h1"]') | {"allegiances.other": 'monarch = "h2"\nvassals = { h2 = ["h1"] }'}
    )
    assert line.startswith("allegiances.other: h1 is also in allegiances.house")


def test_an_allegiance_is_on_one_server(refusal):
    servers = {
        "servers.away": 'host = "127.0.0.2"',
        "defaults": 'password = "sample"\nserver = "home"',
        "accounts.h1": 'server = "away"',
    }
    assert "one server, but orla is on home, h1 is on away" in refusal(house('orla = ["h1"]') | servers)
