import pytest

from farm.model.phase import CONNECTED, MOVES, PLAYING, Phase
from farm.runtime.login.lifecycle import Connect, Disconnect, Leftover, LogOff, PhaseChanged
from farm.runtime.login.refusals import LEFT, Refusal, Retry
from farm.runtime.login.selection import EnterWorld
from farm.wire import login
from farm.wire.movement import PlayerTeleport, UpdatePosition
from farm.wire.object_parts import HIDDEN
from farm.wire.objects import PlayerCreate
from tests.sessions import ALT, ME, ORLA, Driver, at_roster, created, in_phase, in_world, roster, state_set

RELEASED = Refusal("released", Retry.NEVER, "released by the user")
TELEPORT = PlayerTeleport(stamp=1)
BOOT = login.AccountBoot()


def moved(guid):
    stamps = {"instance": 1, "stamp": 1, "teleport_stamp": 1, "force_stamp": 0}
    return UpdatePosition(guid=guid, cell=1, origin=(0, 0, 0), **stamps)


STEPS = {
    (Phase.OFFLINE, Phase.CONNECTING): lambda bot: bot.dial(),
    (Phase.CONNECTING, Phase.SELECTING): lambda bot: bot.feed(roster(ME)),
    (Phase.SELECTING, Phase.ENTERING): lambda bot: bot.execute(EnterWorld(ME)),
    (Phase.ENTERING, Phase.SELECTING): lambda bot: bot.feed(login.CharacterError(error=0x0D)),
    (Phase.ENTERING, Phase.PORTAL): lambda bot: bot.feed(PlayerCreate(guid=ME), created()),
    (Phase.PORTAL, Phase.IN_WORLD): lambda bot: bot.feed(state_set()),
    (Phase.IN_WORLD, Phase.PORTAL): lambda bot: bot.feed(TELEPORT),
    **{(phase, Phase.LOGGING_OFF): lambda bot: bot.execute(LogOff()) for phase in PLAYING},
    **{(p, Phase.SELECTING): lambda bot: bot.feed(login.LoggedOff()) for p in (*PLAYING, Phase.LOGGING_OFF)},
    **{(phase, Phase.OFFLINE): lambda bot: bot.feed(BOOT) for phase in CONNECTED},
}


@pytest.mark.parametrize(("start", "end"), [(start, end) for start in MOVES for end in sorted(MOVES[start])])
def test_every_move_is_made_and_only_an_ended_connection_or_stay_raises_the_generation(start, end):
    bot = in_phase(start).wait(1)
    STEPS[start, end](bot)
    assert [event.phase for event in bot.events(PhaseChanged)] == [end]
    assert (bot.phase, bot.snapshot.since) == (end, 1)
    stay_ended = end is Phase.SELECTING and start in {*PLAYING, Phase.LOGGING_OFF}
    assert bot.generation == (2 if end is Phase.OFFLINE or stay_ended else 1)


def test_a_login_waits_for_its_socket():
    bot = Driver().execute(Connect())
    assert (bot.session.wants_socket, bot.packets) == (True, [])
    bot.session.socket_opened(bot.now)
    assert (bot.session.wants_socket, len(bot.session.poll(bot.now))) == (False, 1)


def test_the_dat_interrogation_gets_an_empty_list_before_or_after_the_roster():
    for bot in (in_phase(Phase.CONNECTING), at_roster()):
        assert bot.feed(login.DatInterrogation()).sent() == [login.DatInterrogationResponse(files=())]


@pytest.mark.parametrize(
    ("phase", "seconds", "text"),
    [
        (Phase.CONNECTING, 15, "the server sent no roster"),
        (Phase.ENTERING, 60, "the server did not let the character in"),
        (Phase.PORTAL, 120, "stuck in portal space"),
        (Phase.LOGGING_OFF, 40, "the server did not confirm the logoff"),
    ],
)
def test_every_wait_for_the_server_has_a_deadline(phase, seconds, text):
    bot = in_phase(phase)
    assert bot.wait(seconds - 1).phase is phase
    assert bot.wait(1).phase is Phase.OFFLINE
    assert (bot.ending.refusal.text, bot.ending.refusal.retry, bot.ending.phase) == (text, Retry.SOON, phase)
    assert bot.hung_up


@pytest.mark.parametrize("phase", [Phase.SELECTING, Phase.IN_WORLD])
def test_a_session_may_rest_at_the_roster_and_in_the_world(phase):
    bot = in_phase(phase).wait(600)
    assert (bot.phase, bot.sent(), bot.events()) == (phase, [], [])


def test_an_unanswered_login_may_have_left_a_half_open_session():
    bot = Driver().dial().wait(3)
    assert (bot.ending.refusal.cause, bot.ending.refusal.retry) == ("no_answer", Retry.UNREACHABLE)
    assert (bot.ending.leftover, bot.hung_up) == (Leftover.HALF_OPEN, False)


def test_silence_ends_the_connection_and_may_leave_a_whole_session():
    bot = in_world()
    bot.acking = False
    bot.wait(20)
    assert (bot.ending.refusal.text, bot.ending.leftover) == ("the server fell silent", Leftover.SESSION)
    assert (bot.hung_up, bot.counters.disconnects) == (True, {"silence": 1})


def test_login_complete_waits_for_player_create_and_the_own_object():
    bot = in_phase(Phase.ENTERING)
    assert bot.feed(created(), PlayerCreate(guid=ME), created(ORLA)).sent() == []
    assert bot.feed(created(), created(), moved(ME)).sent() == [login.LoginComplete()]


def test_login_complete_follows_every_teleport_once_the_position_has_come():
    bot = in_world()
    for _ in range(2):
        assert bot.feed(TELEPORT, moved(ORLA)).sent() == []
        assert bot.feed(moved(ME), moved(ME)).sent() == [login.LoginComplete()]
        assert bot.feed(state_set()).phase is Phase.IN_WORLD


def test_a_teleport_in_portal_space_needs_another_login_complete():
    bot = in_phase(Phase.PORTAL).feed(TELEPORT, state_set())
    assert bot.phase is Phase.PORTAL
    assert bot.feed(moved(ME)).sent() == [login.LoginComplete()]


@pytest.mark.parametrize(
    ("phase", "sign"), [(Phase.ENTERING, PlayerCreate(guid=ME)), (Phase.IN_WORLD, TELEPORT)]
)
def test_login_complete_is_sent_after_5_seconds_regardless(phase, sign):
    bot = in_phase(phase).feed(sign)
    assert bot.wait(4).sent() == []
    assert bot.wait(1).sent() == [login.LoginComplete()]


def test_only_the_own_character_unhidden_is_an_arrival():
    assert in_phase(Phase.PORTAL).feed(state_set(ORLA), state_set(state=HIDDEN)).phase is Phase.PORTAL


def test_a_teleport_during_the_logoff_is_not_completed():
    bot = in_phase(Phase.LOGGING_OFF).feed(TELEPORT, moved(ME), state_set()).wait(6)
    assert (bot.phase, bot.sent()) == (Phase.LOGGING_OFF, [])


def test_another_character_can_enter_on_the_same_connection():
    bot = in_world().log_off()
    assert (bot.snapshot.guid, bot.snapshot.name) == (0, None)
    snapshot = bot.enter(ALT).snapshot
    assert (snapshot.phase, snapshot.guid, snapshot.name, snapshot.generation) == (
        Phase.IN_WORLD,
        ALT,
        "Lorn",
        2,
    )


def test_a_logoff_that_nobody_asked_for_says_so():
    events = in_world().feed(login.LoggedOff()).events()
    assert events == [PhaseChanged(Phase.SELECTING, "the server logged the character off")]


def test_a_stray_logoff_at_the_roster_changes_nothing():
    bot = at_roster().feed(login.LoggedOff())
    assert (bot.generation, bot.events()) == (1, [])


def test_leaving_before_there_is_a_socket_leaves_nothing():
    bot = Driver().execute(Connect(), Disconnect())
    assert (bot.phase, bot.ending.leftover, bot.packets) == (Phase.OFFLINE, Leftover.NOTHING, [])


def test_leaving_during_the_handshake_waits_for_a_client_id_to_disconnect_with():
    bot = Driver().dial().execute(Disconnect())
    assert bot.phase is Phase.CONNECTING
    bot.receive(bot.peer.connect_request())
    assert (bot.ending.refusal, bot.hung_up) == (LEFT, True)


@pytest.mark.parametrize("phase", [Phase.CONNECTING, Phase.SELECTING])
def test_leaving_without_a_character_disconnects_at_once(phase):
    bot = in_phase(phase).execute(Disconnect())
    assert (bot.ending.refusal, bot.ending.leftover, bot.hung_up) == (LEFT, Leftover.DISCONNECTED, True)


def test_leaving_before_the_character_is_named_disconnects_at_once():
    bot = at_roster().execute(EnterWorld(ME)).execute(Disconnect())
    assert (bot.phase, bot.hung_up) == (Phase.OFFLINE, True)


def test_leaving_lets_a_character_on_its_way_arrive_and_then_logs_it_off():
    bot = in_phase(Phase.ENTERING).execute(Disconnect())
    assert (bot.sent(), bot.hung_up) == ([], False)
    assert bot.feed(PlayerCreate(guid=ME), created()).sent() == [
        login.LoginComplete(),
        login.LogOffRequest(guid=ME),
    ]


def test_leaving_disconnects_when_the_character_on_its_way_is_refused():
    bot = in_phase(Phase.ENTERING).execute(Disconnect()).feed(login.CharacterError(error=0x0D))
    assert (bot.ending.refusal, bot.hung_up) == (LEFT, True)


@pytest.mark.parametrize(
    ("phase", "requests"), [(Phase.PORTAL, 1), (Phase.IN_WORLD, 1), (Phase.LOGGING_OFF, 0)]
)
def test_leaving_the_world_logs_off_once_and_disconnects_on_the_confirmation(phase, requests):
    bot = in_phase(phase).execute(Disconnect(RELEASED)).execute(Disconnect()).wait(6)
    assert (bot.sent(), bot.hung_up) == ([login.LogOffRequest(guid=ME)] * requests, False)
    bot.feed(login.LoggedOff(), roster(ME))
    assert (bot.phase, bot.ending.refusal, bot.hung_up, bot.generation) == (Phase.OFFLINE, RELEASED, True, 2)


def test_the_reason_for_leaving_outranks_a_timeout_but_not_the_servers_verdict():
    assert in_world().execute(Disconnect(RELEASED)).wait(40).ending.refusal == RELEASED
    assert in_world().execute(Disconnect(RELEASED)).feed(BOOT).ending.refusal.cause == "booted"


def test_leaving_does_not_carry_over_to_the_next_connection():
    bot = at_roster().execute(Disconnect()).connect().feed(roster(ME)).enter()
    assert (bot.phase, bot.generation) == (Phase.IN_WORLD, 2)


def test_abandoning_disconnects_without_a_logoff():
    bot = in_world()
    bot.session.abandon(RELEASED, bot.now)
    assert (bot.poll().sent(), bot.hung_up, bot.ending.refusal) == ([], True, RELEASED)


def test_a_retired_session_leaves_in_good_order_and_takes_no_more_commands():
    bot = in_world()
    bot.session.retire(bot.now)
    assert bot.poll().sent() == [login.LogOffRequest(guid=ME)]
    assert bot.feed(login.LoggedOff()).refusal(Connect()) == "the farm is stopping"
