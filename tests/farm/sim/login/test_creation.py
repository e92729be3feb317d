import pytest

from farm.wire.creation import Appearance, CreateRequest, CreateResult, ResultCode
from farm.wire.login import AccountBoot, CharacterList, DeleteRequest, ErrorCode, ListedCharacter
from farm.wire.message import encode
from farm.wire.player import PlayerDescription
from tests.farm.sim.script import Stage, error, only

OLTHOI, GEAR_KNIGHT = 12, 6
TOO_STRONG = (100,) * 6


def request(name="Tam", account="orla", **choices):
    return CreateRequest(account=account, name=name, **choices)


def skills(states):
    return tuple(states.get(skill, state) for skill, state in enumerate(request().skills))


def codes(replies):
    return [reply.result for reply in replies]


def test_the_safe_set_makes_a_character_that_can_enter_at_once(stage):
    client = stage.at_roster()
    made = CreateResult(result=ResultCode.OK, character=ListedCharacter(guid=0x50000001, name="Tam"))
    assert client.ask(request(attributes=(10, 61, 30, 40, 50, 100)).with_checksum()) == [made]

    sheet = only(PlayerDescription, client.enter(stage.world.character("Tam")))
    assert (sheet.module.word1, sheet.module.word2) == (0x50C4A54A, 0x02948700)
    assert (sheet.attributes.coordination.start, sheet.attributes.quickness.start) == (30, 40)
    assert stage.world.character("Tam").max_vitals == (31, 61, 100)


def test_a_new_character_takes_the_last_slot(stage):
    stage.account("orla", "Zed")
    client = stage.at_roster()
    client.ask(request())
    roster = only(CharacterList, client.ask(DeleteRequest(account="orla", slot=1)))
    assert [(each.name, each.greyed_seconds) for each in roster.characters] == [("Zed", 0), ("Tam", 1)]


def test_a_taken_name_in_any_case_is_refused_twice_in_two_packets(stage):
    stage.account("pell", "TAM")
    client = stage.at_roster()
    client.take_packets()
    assert codes(client.ask(request())) == [ResultCode.NAME_IN_USE] * 2
    assert len(client.arrivals) == 2


def test_of_two_requests_for_one_name_at_once_the_second_is_refused_only_once(stage):
    first, second = stage.at_roster(), stage.at_roster("pell")
    first.send(request())
    assert codes(second.ask(request(account="pell"))) == [ResultCode.NAME_IN_USE]
    assert codes(first.take()) == [ResultCode.OK]


def test_the_checks_go_on_after_the_first_look_at_the_name(stage):
    stage.account("pell", "Tam")
    assert codes(stage.at_roster().ask(request(attributes=TOO_STRONG))) == [
        ResultCode.CORRUPT,
        ResultCode.NAME_IN_USE,
    ]


def test_neither_the_slot_limit_nor_the_names_letters_are_checked(stage):
    replies = stage.at_roster().ask(*(request(f"bot_{number:02}") for number in range(12)))
    assert codes(replies) == [ResultCode.OK] * 12


def test_another_spelling_of_the_account_gets_no_reply_even_from_a_closed_world(stage):
    client = stage.at_roster()
    stage.operator.close_world()
    assert client.ask(request(account="Orla")) == []


def test_a_closed_world_is_noticed_before_an_incomplete_message(stage):
    client, incomplete = stage.at_roster(), encode(request())[:40]
    assert client.ask(incomplete, incomplete[:5]) == []
    stage.operator.close_world()
    assert client.ask(incomplete, request()) == [error(ErrorCode.SERVER_FULL)] * 2


@pytest.mark.parametrize(("name", "code"), [
    ("Tam Turnip", ResultCode.NAME_BANNED),
    ("Drudge", ResultCode.NAME_BANNED),
    ("Drudge Friend", ResultCode.CORRUPT),
])  # fmt: skip
def test_taboo_words_and_creatures_names_are_refused_before_the_build(name, code):
    stage = Stage(taboo_words=frozenset({"turnip"}), creature_names=frozenset({"drudge"}))
    assert codes(stage.at_roster().ask(request(name, attributes=TOO_STRONG))) == [code]


@pytest.mark.parametrize(("allowed", "code"), [(True, ResultCode.OK), (False, ResultCode.PENDING)])
def test_an_olthoi_skips_the_checks_of_the_build_unless_olthoi_are_disabled(allowed, code):
    olthoi = request(heritage=OLTHOI, attributes=TOO_STRONG, skills=(), template=99)
    assert codes(Stage(olthoi_allowed=allowed).at_roster().ask(olthoi)) == [code]


def test_a_gear_knight_skips_the_check_of_clothing(stage):
    assert codes(stage.at_roster().ask(request(heritage=GEAR_KNIGHT, appearance=Appearance(shirt=99)))) == [
        ResultCode.OK
    ]


@pytest.mark.parametrize("choice", [
    {"heritage": 0}, {"gender": 3}, {"template": -1},
    {"appearance": Appearance(nose=99)}, {"appearance": Appearance(headgear=99)},
])  # fmt: skip
def test_an_index_that_does_not_exist_gets_no_reply_whatever_the_attributes(stage, choice):
    assert stage.at_roster().ask(request(attributes=TOO_STRONG, **choice)) == []


@pytest.mark.parametrize(
    "attributes", [(9, 55, 55, 55, 55, 55), (101, 10, 10, 10, 10, 10), (56, 55, 55, 55, 55, 55)]
)
def test_bad_attributes_are_refused_before_the_skills_are_counted(stage, attributes):
    assert codes(stage.at_roster().ask(request(attributes=attributes, skills=()))) == [ResultCode.CORRUPT]


def test_a_skill_count_other_than_55_ends_the_session(stage):
    assert (
        "not the correct version"
        in only(AccountBoot, stage.at_roster().ask(request(skills=(0,) * 54))).reason
    )
    stage.wait(2)
    assert stage.world.live_sessions == 0


@pytest.mark.parametrize(("states", "code"), [
    ({16: 2, 31: 2, 32: 2, 33: 2, 34: 2, 48: 2}, ResultCode.OK),
    ({16: 2, 31: 2, 32: 2, 33: 2, 34: 2, 48: 3}, ResultCode.CORRUPT),
    ({1: 1}, ResultCode.CORRUPT),
])  # fmt: skip
def test_skills_must_exist_and_fit_52_credits(stage, states, code):
    assert codes(stage.at_roster().ask(request(skills=skills(states)))) == [code]


def test_an_unknown_start_area_gets_no_reply_and_is_checked_after_the_build(stage):
    client = stage.at_roster()
    assert client.ask(request(start_area=99)) == []
    assert codes(client.ask(request(start_area=99, attributes=TOO_STRONG))) == [ResultCode.CORRUPT]
    assert stage.world.characters == {}
