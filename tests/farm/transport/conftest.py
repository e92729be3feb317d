import pytest

from tests.farm.transport.scripted import Client


@pytest.fixture
def calling():
    return Client()


@pytest.fixture
def answered(calling):
    calling.receive(calling.peer.connect_request())
    return calling


@pytest.fixture
def client(answered):
    """Each side has had the other's packet 2, so the next is 3."""
    answered.receive(answered.peer.packet(time_sync=3e8))
    answered.receive(answered.peer.ack(2))
    answered.log.clear()
    return answered
