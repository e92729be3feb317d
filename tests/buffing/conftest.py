import pytest

from tests.buffing.party import Party


@pytest.fixture
def new_party(logs):
    """Makes parties, and checks afterwards that no owner raised in any of them."""
    parties = []

    def make(kind=Party, **options):
        parties.append(kind(**options))
        return parties[-1]

    yield make
    for each in parties:
        each.discard()
    assert [line for line in logs if line["event"] in {"an owner raised", "a command failed"}] == []


@pytest.fixture
def party(new_party):
    return new_party()
