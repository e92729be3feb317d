"""An account hears only its server's two ports."""

import pytest

from farm.wire.login import AccountBoot
from tests.virtual import HOST, PORT, hands


@pytest.mark.parametrize(
    ("source", "heard"),
    [
        ((HOST, PORT), True),
        ((HOST, PORT + 1), True),
        ((HOST, PORT - 1), False),
        ((HOST, PORT + 2), False),
        (("127.0.0.2", PORT), False),
        (("127.0.0.2", PORT + 1), False),
    ],
)
def test_a_boot_with_the_right_key_counts_only_from_the_servers_address(rig, source, heard):
    rig.start(hands(1)).run_until_ready()
    rig.run_for(1)
    counters, diverted = rig.live.accounts["h01"].counters, []
    before = counters.link.packets_in
    rig.network.drop_down = lambda data, port: diverted.append((data, port)) or True
    (session,) = rig.server._shard.slots.by_id.values()  # noqa: SLF001
    session.send(AccountBoot())
    rig.run_until(lambda: diverted and not session.outbound.has_messages)
    for data, port in diverted:
        rig.network.deliver(data, port, source)
    rig.run_for(1)
    assert (counters.link.packets_in > before, rig.account("h01")["state"] != "in_world") == (heard, heard)
