import contextlib
import sys
from random import Random

import pytest

from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.transport.packet import Headers, Packet
from farm.wire import fellowship
from farm.wire.confirmations import ConfirmationResponse
from farm.wire.creation import CreateRequest
from farm.wire.login import (
    DatInterrogationResponse,
    DeleteRequest,
    EnterWorld,
    LoginComplete,
    LogOffRequest,
    PingRequest,
    PingResponse,
    RestoreRequest,
)
from farm.wire.message import encode
from farm.wire.option_table import Option
from farm.wire.options import HAS_UI_LAYOUT, PlayerModule, SetCharacterOptions, SetSingleOption
from tests.farm.sim.script import Stage, login_datagram


def test_a_server_without_sessions_has_no_deadline(stage):
    assert stage.server.deadline is None
    stage.at_roster().disconnect()
    stage.wait(3)
    assert stage.server.deadline is None


def test_the_seed_decides_every_byte():
    def run(seed):
        return Stage(Server(seed=seed)).player().arrivals

    assert run(1) == run(1) != run(2)


def test_what_is_sent_does_not_depend_on_how_often_the_server_is_polled():
    def run(times):
        server = Server()
        server.receive(login_datagram("orla"), ("127.0.0.1", 4000), 0, now=0)
        return [outgoing for now in times for outgoing in server.poll(now)]

    assert len(run([30])) == 9
    assert run([30]) == run(range(31))


def test_a_restart_keeps_accounts_and_characters_and_nothing_else(stage):
    orla = stage.player(level=7)
    orla.ask(
        SetSingleOption(option=Option.LOCK_UI.id, value=True),
        fellowship.FellowshipCreate(name="R", share_xp=True),
    )

    after = Stage(Server(world=stage.world, now=stage.now))
    assert (after.world.live_sessions, after.world.fellowships, orla.character.online) == (0, [], False)
    again = after.at_roster()
    assert again.handshake.client_seed != orla.handshake.client_seed
    sheet = again.enter(orla.character)[0]
    assert (sheet.ints[25], bool(sheet.module.word2 & Option.LOCK_UI.mask)) == (7, True)


def test_the_world_never_shows_a_password(stage):
    stage.player().ask(fellowship.FellowshipCreate(name="Red", share_xp=True))
    assert "turnip" not in repr(vars(stage.world)) + repr(stage.world.fellowships)


def test_the_operator_says_who_is_unknown_offline_or_alone(stage):
    stage.account("pell", "Pell")
    stage.player()
    for name, cause in [("Zed", "Zed"), ("Pell", "Pell is not online"), ("Orla", "Orla is in no fellowship")]:
        with pytest.raises(LookupError, match=cause):
            stage.operator.lock_fellowship(name)


@contextlib.contextmanager
def counting_lines():
    lines = []
    earlier = sys.gettrace()

    def trace(*_):
        lines.append(None)
        return trace

    sys.settrace(trace)
    try:
        yield lines
    finally:
        sys.settrace(earlier)


def test_a_login_a_packet_and_a_poll_cost_the_same_among_1000_sessions_as_among_2():
    def cost(sessions):
        server = Server(Settings(max_sessions=2000, max_sessions_per_address=2000))
        for number in range(sessions):
            server.receive(login_datagram(f"bot{number}"), ("127.0.0.1", number), 0, now=0)
        server.poll(1)
        login, ack = login_datagram("orla"), Packet(id=1, headers=Headers(ack=1)).encode()
        with counting_lines() as lines:
            server.receive(login, ("127.0.0.1", 4000), 0, now=1)
            server.receive(ack, ("127.0.0.1", 1), 0, now=1)
            server.poll(1.5)
        assert server.world.live_sessions == sessions + 1
        return len(lines)

    assert cost(1000) == cost(2)


def any_message(random, client, guids):
    guid, flag = random.choice(guids), random.random() < 0.5
    module = PlayerModule(
        flags=HAS_UI_LAYOUT, word1=random.getrandbits(32) & ~8, word2=random.getrandbits(32)
    )
    return random.choice([
        *[fellowship.FellowshipRecruit(guid=guid)] * 6,
        *[ConfirmationResponse(kind=4, context=context, accept=True) for context in range(1, 5)],
        *[EnterWorld(guid=client.guid, account=client.account)] * 2,
        fellowship.FellowshipCreate(name="Red", share_xp=flag),
        fellowship.FellowshipQuit(disband=flag),
        fellowship.FellowshipDismiss(guid=guid),
        fellowship.FellowshipAssignLeader(guid=guid),
        fellowship.FellowshipSetOpen(open=flag),
        fellowship.FellowshipPanel(open=flag),
        SetSingleOption(option=random.randrange(3, 60), value=flag),
        SetCharacterOptions(module=module, ui_layout=random.randbytes(8)),
        LoginComplete(),
        LogOffRequest() if random.random() < 0.2 else PingRequest(),
        CreateRequest(account=client.account, name=f"Tam {guid}"),
        DeleteRequest(account=client.account, slot=1),
        RestoreRequest(guid=guid),
        DatInterrogationResponse(),
    ])  # fmt: skip


def mangled(random, data):
    if random.random() < 0.3:
        return data[: random.randint(4, len(data))]
    position = random.randrange(len(data))
    return data[:position] + random.randbytes(1) + data[position + 1 :]


@pytest.mark.parametrize("seed", range(2))
def test_no_order_of_sound_and_mangled_messages_harms_a_bystander(seed):
    random, stage = Random(seed), Stage(Server(seed=seed))
    bystander = stage.player("Zed")
    clients = [stage.recruit(f"Bot{number}", asks=number % 2, level=1 + 4 * number) for number in range(4)]
    guids = [client.guid for client in clients]
    for _ in range(600):
        client = random.choice(clients)
        data = encode(any_message(random, client, guids))
        client.send(mangled(random, data) if random.random() < 0.2 else data)
        stage.client().transmit(mangled(random, login_datagram("stray")), port=random.randrange(2))
        stage.wait(random.choice([0, 0, 0.01, 0.3]))
    bystander.take()
    assert bystander.ask(PingRequest()) == [PingResponse()]
