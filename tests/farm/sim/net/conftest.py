import pytest


@pytest.fixture
def client(stage):
    """At the roster, having had packets 2 to 4 and sent no numbered packet."""
    client = stage.at_roster()
    client.take_packets()
    return client
