import pytest

from farm.sim.server import Server
from farm.sim.world.entities import House
from farm.wire.allegiance import (
    MAY_PASS_UP_XP,
    AllegianceBoot,
    AllegianceBreak,
    AllegianceInfo,
    AllegianceInfoRequest,
    AllegianceSwear,
    AllegianceUpdate,
    AllegianceUpdateRequest,
)
from farm.wire.confirmations import ConfirmationRequest, ConfirmationResponse
from farm.wire.login import DeleteRequest
from farm.wire.option_table import Option
from farm.wire.turbine_chat import SetRooms
from tests.farm.sim.script import Stage, codes, east, only, texts


def accept(patron):
    question = only(ConfirmationRequest, patron.take())
    return patron.ask(ConfirmationResponse(kind=question.kind, context=question.context, accept=True))


def follow(stage, patron, *names):
    """Offline vassals."""
    for name in names:
        stage.account(name, name)
        stage.operator.swear(name, patron)
    stage.wait()


@pytest.fixture
def chain(stage):
    """Kell follows Ivo, who follows Pell, who follows Orla."""
    clients = stage.gathering(0, 1, 2, 3)
    for vassal, patron in (("Pell", "Orla"), ("Ivo", "Pell"), ("Kell", "Ivo")):
        stage.operator.swear(vassal, patron)
    for client in clients:
        client.ask()
    return clients


def test_an_oath_to_someone_who_ignores_them_is_refused(stage):
    orla, pell = stage.player(on=[Option.IGNORE_ALLEGIANCE_REQUESTS]), stage.player("Pell")
    assert codes(pell.ask(AllegianceSwear(guid=orla.guid))) == [0x048E]


def test_neither_an_olthoi_nor_the_owner_of_a_mansion_can_swear(stage):
    orla, pell, ivo = stage.gathering(0, 1, 2)
    pell.character.olthoi, ivo.character.house = True, House(east(0), mansion=True)
    assert codes(pell.ask(AllegianceSwear(guid=orla.guid))) == [0x058C]
    assert codes(orla.ask(AllegianceSwear(guid=pell.guid))) == [0]
    assert codes(ivo.ask(AllegianceSwear(guid=orla.guid))) == [0x04E7]


def test_a_monarch_cannot_swear_to_itself_or_to_a_follower(chain):
    orla, *_, kell = chain
    assert texts(orla.ask(AllegianceSwear(guid=orla.guid), AllegianceSwear(guid=kell.guid))) == [
        "You cannot swear allegiance to yourself.",
        "You cannot swear allegiance to Kell.",
    ]


def test_the_limit_of_11_vassals_is_checked_again_on_acceptance(stage):
    orla, pell = stage.gathering(0, 1)
    pell.ask(AllegianceSwear(guid=orla.guid))
    follow(stage, "Orla", *"ABCDEFGHIJK")
    accept(orla)
    assert (texts(pell.take()), pell.character.patron) == (
        ["Orla already has the maximum # of vassals"],
        None,
    )


def test_an_oath_to_someone_beyond_the_neighbouring_landblocks_ends_in_silence(stage):
    orla, pell = stage.gathering(0, 1000)
    assert (pell.ask(AllegianceSwear(guid=orla.guid)), orla.take()) == ([], [])


def test_a_patron_takes_one_oath_at_a_time_and_has_30_seconds_to_answer(stage):
    orla, pell, ivo = stage.gathering(0, 1, 2)
    pell.ask(AllegianceSwear(guid=orla.guid))
    assert texts(ivo.ask(AllegianceSwear(guid=orla.guid))) == ["Orla is busy."]
    stage.wait(30)
    assert texts(pell.take()) == ["Orla did not respond to your offer of allegiance."]


def test_a_monarch_who_swears_brings_its_followers(stage, chain):
    queen = stage.player("Queen", at=east(1))
    chain[0].ask(AllegianceSwear(guid=queen.guid))
    assert only(AllegianceUpdate, accept(queen)).profile.total_members == 5
    assert chain[3].character.monarch is queen.character


def test_a_deep_patron_is_hung_under_the_monarch(chain):
    orla, _, ivo, kell = chain
    links = only(AllegianceUpdate, kell.ask(AllegianceUpdateRequest())).profile.links
    assert [(link.parent, link.member.guid) for link in links] == [
        (orla.guid, ivo.guid),
        (ivo.guid, kell.guid),
    ]


def test_rank_rises_with_two_vassals_of_equal_rank(stage):
    orla = stage.player().character
    follow(stage, "Orla", "A", "B")
    follow(stage, "A", "C", "D")
    assert orla.rank == 2
    follow(stage, "B", "E", "F")
    assert orla.rank == 3


def test_a_vassal_above_its_patron_in_level_passes_up_no_xp(stage):
    stage.player()
    pell = stage.player("Pell", level=9)
    stage.operator.swear("Pell", "Orla")
    assert not only(AllegianceUpdate, pell.ask()).profile.links[0].member.flags & MAY_PASS_UP_XP


def test_whoever_breaks_away_leads_its_followers_into_a_new_room(chain):
    orla, pell, ivo, kell = chain
    ivo.ask(AllegianceBreak(guid=pell.guid))
    heard = kell.take()
    profile = only(AllegianceUpdate, heard).profile
    assert (profile.monarch.guid, profile.total_members) == (ivo.guid, 2)
    assert (
        heard[-1] == SetRooms(allegiance=profile.room) != SetRooms(allegiance=orla.character.allegiance_room)
    )


def test_a_break_from_anyone_but_the_patron_or_a_vassal_is_ignored(chain):
    assert chain[0].ask(AllegianceBreak(guid=chain[2].guid), AllegianceBreak(guid=1)) == []


def test_info_finds_offline_members_and_nobody_else(stage, chain):
    follow(stage, "Kell", "Sleeper")
    stage.account("stranger", "Stranger")
    replies = chain[0].ask(*(AllegianceInfoRequest(name=name) for name in ("sleeper", "Stranger", "Nobody")))
    assert only(AllegianceInfo, replies).profile.links[-1].member.name == "Sleeper"
    assert texts(replies) == ["Stranger not found in this allegiance", "Nobody not found"]


def test_only_the_monarch_boots_and_never_itself(chain):
    orla, pell, ivo, kell = chain
    assert codes(pell.ask(AllegianceBoot(name="Ivo"))) == [0x0535]
    assert texts(orla.ask(AllegianceBoot(name="Orla"), AllegianceBoot(name="Ivo"))) == [
        "You cannot boot yourself from the allegiance.",
        "Ivo has been removed from the allegiance.",
    ]
    assert texts(ivo.take()) == ["You have been booted from the allegiance!"]
    assert kell.character.monarch is ivo.character


def test_an_allegiance_survives_a_restart(stage, chain):
    before = only(AllegianceUpdate, chain[0].ask(AllegianceUpdateRequest())).profile
    orla = Stage(Server(world=stage.world, now=stage.now)).at_roster()
    orla.enter(chain[0].character)
    after = only(AllegianceUpdate, orla.ask(AllegianceUpdateRequest())).profile
    assert (after.room, after.total_members) == (before.room, 4)


def test_a_character_that_is_deleted_for_good_leaves_its_allegiance():
    stage = Stage(deletion_seconds=1)
    (orla,) = stage.gathering(0)
    account = stage.account("pell", "Pell", "Packs")
    stage.operator.swear("Pell", "Orla")
    client = stage.at_roster("pell")
    client.ask(DeleteRequest(account="pell", slot=0))
    client.enter(account.characters[1])
    client.log_off()
    assert (orla.character.vassals, orla.character.monarch) == ([], None)
