import pytest

from farm.runtime.social.invitations import InvitationsState, Rebuff, Recruit
from farm.wire.chat import SystemChat, WeenieError, WeenieErrorWithString
from farm.wire.fellowship import FellowshipDisbanded, FellowshipRecruit
from tests.sessions import ME, ORLA, PELL, fellowship, in_world


@pytest.fixture
def bot():
    return in_world().feed(fellowship(ME)).execute(Recruit(ORLA, "Orla"), Recruit(PELL, "Pell"))


def rebuffs(bot):
    return {guid: offer.rebuff for guid, offer in bot[InvitationsState].offers.items()}


def test_an_offer_is_sent_and_stays_open(bot):
    assert bot.sent() == [FellowshipRecruit(guid=ORLA), FellowshipRecruit(guid=PELL)]
    assert rebuffs(bot) == {ORLA: None, PELL: None}


def test_an_offer_needs_a_guid_and_a_fellowship(bot):
    assert bot.refusal(Recruit(0, "Nobody")) == "nobody has guid 0"
    assert in_world().refusal(Recruit(ORLA, "Orla")) == "not in a fellowship"


def test_an_accepted_offer_is_forgotten_and_all_are_when_the_fellowship_ends(bot):
    assert rebuffs(bot.feed(fellowship(ME, ORLA))) == {PELL: None}
    assert rebuffs(bot.feed(FellowshipDisbanded())) == {}


@pytest.mark.parametrize(
    ("answer", "rebuff"),
    [
        (SystemChat(text="Orla is not accepting fellowship requests."), Rebuff.IGNORING),
        (SystemChat(text="Orla is already a member of a Fellowship."), Rebuff.ELSEWHERE),
        (SystemChat(text="+ORLA is busy."), Rebuff.BUSY),
        (SystemChat(text="Orla has declined your offer of fellowship."), Rebuff.DECLINED),
        (SystemChat(text="Orla did not respond to your offer of fellowship."), Rebuff.UNANSWERED),
        (WeenieErrorWithString(error=0x0518, text="Orla"), Rebuff.LOCKED),
        (WeenieErrorWithString(error=0x051B, text="Orla"), None),
        (SystemChat(text="Old Orla is busy."), None),
        (WeenieError(error=0x051D), None),
    ],
)
def test_an_answer_with_a_name_ends_only_that_offer(bot, answer, rebuff):
    assert rebuffs(bot.feed(answer)) == {ORLA: rebuff, PELL: None}


@pytest.mark.parametrize(("code", "rebuff"), [(0x041D, Rebuff.NOT_LEADER), (0x041E, Rebuff.FULL)])
def test_an_error_without_a_name_ends_every_offer_that_is_still_open(bot, code, rebuff):
    bot.feed(SystemChat(text="Orla is busy."), WeenieError(error=code))
    assert rebuffs(bot) == {ORLA: Rebuff.BUSY, PELL: rebuff}


def test_each_offer_waits_35_seconds_from_its_latest_sending(bot):
    assert rebuffs(bot.wait(10).execute(Recruit(PELL, "Pell")).wait(24)) == {ORLA: None, PELL: None}
    assert rebuffs(bot.wait(1)) == {ORLA: Rebuff.SILENCE, PELL: None}
    assert bot.wait(60)[InvitationsState].offers[PELL].ended_at == 45


def test_a_reader_cannot_change_the_offers(bot):
    for state in (bot[InvitationsState], InvitationsState()):
        with pytest.raises(TypeError):
            state.offers[ME] = None
