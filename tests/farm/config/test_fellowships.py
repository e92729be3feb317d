import pytest

from farm.config.load import directory_of
from farm.config.model import FellowshipConfig, Member

HANDS = {'accounts."hand{1..9}"': 'tags = ["hands"]'}


def test_the_leader_is_the_first_member_even_if_not_listed(load):
    body = 'leader = "orla/Orla Venn"\nmembers = ["hand2", "hand1..hand3"]\nshare_xp = false\nopen = true'
    assert load(HANDS | {"fellowships.red": body}).fellowships["red"] == FellowshipConfig(
        name="red",
        leader="orla",
        members=(Member("orla", "Orla Venn"), Member("hand2"), Member("hand1"), Member("hand3")),
        share_xp=False,
        open=True,
    )


def test_an_account_picked_twice_has_one_seat_and_the_character_that_is_named(load):
    body = 'leader = "hand9"\nmembers = ["tag:hands", "hand9/Pell Packs"]'
    members = load(HANDS | {"fellowships.red": body}).fellowships["red"].members
    assert (len(members), members[0]) == (9, Member("hand9", "Pell Packs"))


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("", "members: no members"),
        ("members = []", "members: no members"),
        ('members = "orla"', "members: must be a list"),
        ('leader = "orla"\nmembers = ["tag:hands"]', "members: 10 members, but a fellowship holds at most 9"),
        ('members = ["orlo"]', 'members: "orlo" matches no account; did you mean "orla"?'),
        ('members = ["hand*/Pell"]', 'members: "hand*/Pell": a character belongs to one account'),
        ('members = ["orla/Orla,hand1"]', 'members: "orla/Orla,hand1": a character belongs to one account'),
        ('members = ["orla/"]', 'members: the character of "orla/": must not be empty'),
        ('members = ["orla/One", "orla/Two"]', 'members: orla is asked for both "One" and "Two"'),
        ('leader = "tag:hands"', "leader: must be one account"),
        ('members = ["hand*"]\nguests = ["My Main"]', "members: 10 members, guests included, but"),
        ('leader = "orla"\nguests = ["Ann", "ann"]', 'guests: "ann" is listed twice'),
        ('leader = "orla/Ann"\nguests = ["ann"]', 'guests: "ann" is the character of the member orla'),
        ('leader = "orla"\nsplit = "by-level"', "leader: a split pool picks its leaders"),
        (
            'members = ["all"]\nsplit = "by-level"\nguests = ' + str([f"Ann {x}" for x in "ABCDEFGHI"]),
            "guests: each fellowship of a split pool keeps a seat for every guest; list at most 8",
        ),
        ('members = ["all"]\nsplit = true', "split: must be 'by-level'"),
    ],
)
def test_bad_seats_are_refused(refusal, body, start):
    assert refusal(HANDS | {"fellowships.red": body}).startswith(f"fellowships.red.{start}")


def test_members_share_a_server(refusal):
    line = refusal(
        {
            "servers.away": 'host = "127.0.0.2"',
            "accounts.orla": 'server = "home"',
            "accounts.pell": 'server = "away"',
            "fellowships.red": 'members = ["all"]',
        }
    )
    assert "members must be on one server, but orla is on home, pell is on away;" in line


@pytest.mark.parametrize("target", ["orla", "fellowship:red"])
def test_two_fellowships_of_one_priority_cannot_share_an_account(refusal, target):
    line = refusal({"fellowships.red": 'leader = "orla"', "fellowships.blue": f'members = ["{target}"]'})
    assert line.startswith(
        "fellowships.blue.members: clash with fellowships.red: both want orla at all times"
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("赤", "cannot carry"),
        ("", "empty"),
        ("a\\nb", "invisible"),
        ("RED", "only in case"),
    ],
)
def test_a_name_must_be_one_that_the_game_and_a_target_can_carry(refusal, name, cause):
    tables = {"fellowships.red": 'leader = "orla"', f'fellowships."{name}"': 'leader = "hand1"'}
    assert cause in refusal(HANDS | tables)


def test_options_that_a_fellowship_overrules_draw_one_warning_where_they_are_written(load):
    tables = HANDS | {"defaults": 'password = "x"\noptions = { FellowshipShareXP = false }'}
    assert load(tables | {"fellowships.red": 'members = ["hand*"]\nshare_xp = false'}).warnings == ()
    [warning] = load(tables | {"fellowships.red": 'members = ["hand*"]'}).warnings
    assert "defaults.options: FellowshipShareXP is kept on for the members of fellowships.red" in warning


POOL = 'members = ["all"]\nsplit = "by-level"\npriority = -1'


def test_a_pool_has_any_size_and_is_a_target(load):
    config = load(HANDS | {"fellowships.field": POOL, "fellowships.field-b": 'leader = "orla"'})
    assert config.fellowships["field"].split
    assert len(directory_of(config).resolve("fellowship:field")) == 10


def test_the_numbered_names_of_a_pool_are_taken(refusal):
    line = refusal({"fellowships.Field-2": 'leader = "orla"', "fellowships.field": POOL})
    assert line.startswith("fellowships.Field-2: fellowships.field is split into field-1, field-2")


def test_the_name_of_a_pool_leaves_room_for_a_number(load, refusal):
    assert "a" * 47 in load(HANDS | {f"fellowships.{'a' * 47}": POOL}).fellowships
    assert refusal(HANDS | {f"fellowships.{'a' * 48}": POOL}).endswith("shorten it to 47")
