import pytest

from farm.transport.packet import Headers, Packet
from farm.wire.login import (
    AccountBanned,
    AccountBoot,
    CharacterError,
    CharacterList,
    DatCheckDone,
    DatFile,
    DatInterrogation,
    DatInterrogationResponse,
    EnterWorldReady,
    EnterWorldRequest,
    ErrorCode,
    ServerName,
)
from tests.farm.sim.script import Stage, error, kinds, login_datagram, only

TICKET = 0x40000002
PORTAL, CELL, LANGUAGE, HIGH_RESOLUTION = (0, 1), (1, 2), (1, 3), (0x69466948, 1)


def test_a_login_brings_the_dat_check_the_roster_and_the_servers_name(stage):
    client = stage.client()
    client.connect()
    assert client.take() == [
        DatInterrogation(),
        CharacterList(characters=(), slots=11, account="orla"),
        ServerName(online=0, capacity=128, name="Practice"),
    ]


def test_an_unknown_account_is_created_in_lower_case_and_found_in_any_case(stage):
    first = stage.client("FreshFarm")
    first.connect()
    assert only(CharacterList, first.take()).account == "freshfarm"
    assert kinds(stage.client("FRESHFARM").request_login("another")) == [AccountBoot]
    assert list(stage.world.accounts) == ["freshfarm"]


def test_an_unreadable_login_request_gets_no_refusal_and_times_out(stage):
    client = stage.client()
    client.transmit(Packet(headers=Headers(login=b"\x04\x001802")).encode())
    stage.wait(18)
    assert {(each.packet.sequence, each.packet.headers.ack) for each in client.arrivals} == {(0xFFFFFFFF, 1)}
    assert stage.world.live_sessions == 0


def test_refusal_1_a_full_server_comes_before_a_shutdown():
    stage = Stage(max_sessions=1)
    stage.at_roster("pell")
    stage.operator.shut_down(after=60)
    assert stage.client().request_login() == [error(ErrorCode.SERVER_FULL)]


def test_refusal_2_logins_end_two_minutes_before_a_shutdown(stage):
    stage.operator.shut_down(after=121)
    assert stage.client("pell").request_login() == []
    stage.wait(1)
    assert stage.client().request_login() == [error(ErrorCode.SERVER_DOWN)]


def test_refusal_3_the_limit_per_address_comes_before_the_password():
    stage = Stage(max_sessions_per_address=1)
    stage.at_roster()
    assert stage.client().request_login("wrong") == [error(ErrorCode.SERVER_FULL)]


def test_refusal_4_an_account_name_may_have_50_characters(stage):
    assert stage.client("a" * 50).request_login() == []
    assert stage.client("a" * 51).request_login(version="old") == [error(ErrorCode.ACCOUNT_INVALID)]
    assert len(stage.world.accounts) == 1


def test_refusal_5_a_duplicated_request_also_holds_the_account_for_2_seconds(stage):
    client = stage.client()
    client.transmit(login_datagram("orla"))
    assert client.request_login() == [error(ErrorCode.SERVER_DOWN)]
    assert stage.client().request_login() == [error(ErrorCode.ACCOUNT_IN_USE)]


def test_refusal_6_a_wrong_version_comes_before_the_password(stage):
    stage.account("orla")
    assert "version" in only(AccountBoot, stage.client().request_login("wrong", version="1801")).reason


@pytest.mark.parametrize(("account", "kind", "code"), [
    ("orla", 0, ErrorCode.ACCOUNT_INVALID),
    ("orla", 1, ErrorCode.ACCOUNT_INVALID),
    ("acservertracker:jj9h26hcsggc", 1, ErrorCode.SERVER_DOWN),
])  # fmt: skip
def test_refusal_7_authentication_without_a_password(stage, account, kind, code):
    assert stage.client(account).request_login(authentication=kind) == [error(code)]


@pytest.mark.parametrize(("auto_create", "password"), [(False, "turnip"), (True, "")])
def test_refusal_8_an_unknown_account_that_cannot_be_created(auto_create, password):
    stage = Stage(auto_create=auto_create)
    assert stage.client().request_login(password) == [error(ErrorCode.ACCOUNT_UNKNOWN)]
    assert stage.world.accounts == {}


def test_refusal_9_without_booting_an_account_in_use_is_refused_before_the_password():
    stage = Stage(boots_in_use=False)
    first = stage.at_roster()
    assert stage.client().request_login("wrong") == [error(ErrorCode.ACCOUNT_IN_USE)]
    assert first.ask(EnterWorldRequest()) == [EnterWorldReady()]


def test_refusal_10_a_wrong_password_is_a_boot_and_spares_the_session_that_is_online(stage):
    first = stage.at_roster()
    assert "password entered" in only(AccountBoot, stage.client().request_login("wrong")).reason
    assert first.ask(EnterWorldRequest()) == [EnterWorldReady()]
    assert stage.world.login_attempts == {"orla": 2}


def test_refusal_11_a_second_login_ends_both_sessions(stage):
    first = stage.at_roster()
    assert stage.client().request_login() == first.take() == [error(ErrorCode.ACCOUNT_IN_USE)]
    stage.wait(2)
    assert (stage.world.live_sessions, stage.world.accounts["orla"].connected) == (0, False)


def test_refusal_11_retrying_within_2_seconds_never_succeeds(stage):
    stage.at_roster()
    for _ in range(5):
        assert stage.client().request_login() == [error(ErrorCode.ACCOUNT_IN_USE)]
        stage.wait(1.5)
    stage.wait(0.5)
    assert stage.client().request_login() == []


def test_refusal_12_a_ticket(stage):
    stage.account("orla")
    assert stage.client().request_login(authentication=TICKET) == [error(ErrorCode.ACCOUNT_INVALID)]


def test_refusal_13_a_ban_boots_and_then_refuses_until_it_expires(stage):
    first = stage.at_roster()
    stage.operator.ban("orla", 100, "turnips")
    stage.wait(10)
    assert first.take() == [AccountBoot(reason=" - turnips")]
    assert stage.client().request_login() == [AccountBanned(seconds=89, reason=" - turnips")]
    stage.wait(90)
    assert stage.client().request_login() == []


def test_refusal_14_a_closed_world_refuses_only_after_connect_response_and_admits_staff():
    stage = Stage(world_open=False)
    stage.account("admin", staff=True)
    player, staff = stage.client(), stage.client("admin")
    player.connect()
    staff.connect()
    assert player.take() == [error(ErrorCode.SERVER_FULL)]
    assert CharacterError not in kinds(staff.take())


def test_an_operators_boot_has_an_empty_reason_unless_one_is_given(stage):
    client = stage.at_roster()
    stage.operator.boot("Orla")
    assert client.ask(EnterWorldRequest()) == [AccountBoot(reason="")]


def dat_response(totals):
    files = (
        DatFile(kind=kind, id=id_, iterations=(total, *[1] * total)) for (kind, id_), total in totals.items()
    )
    return DatInterrogationResponse(files=tuple(files))


@pytest.mark.parametrize(
    "totals", [{}, {PORTAL: 2072, LANGUAGE: 994}, {CELL: 0, HIGH_RESOLUTION: 0}, {(7, 7): 1}]
)
def test_the_dat_check_compares_only_the_listed_files(stage, totals):
    assert stage.at_roster().ask(dat_response(totals)) == [DatCheckDone()]


@pytest.mark.parametrize(
    "totals", [{PORTAL: 0}, {LANGUAGE: 0}, {CELL: 981}, {CELL: 983}, {HIGH_RESOLUTION: 1}]
)
def test_other_dat_files_than_the_servers_get_a_boot(stage, totals):
    assert "DAT files" in only(AccountBoot, stage.at_roster().ask(dat_response(totals))).reason
    stage.wait(2)
    assert stage.world.live_sessions == 0
