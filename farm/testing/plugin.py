"""The pytest plugin, which installing the package registers."""

from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from farm import testing

_FARM = pytest.StashKey["testing.PracticeFarm"]()


@pytest.fixture
def practice_farm(request: pytest.FixtureRequest, tmp_path: Path) -> "Iterator[testing.PracticeFarm]":
    """A practice server, and a farm that runs behaviours on it. Files are found beside the test's."""
    with testing.PracticeFarm(tmp_path / "practice_farm", files=request.path.parent) as farm:
        request.node.stash[_FARM] = farm
        yield farm


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A behaviour that raised fails the test itself, and not only its teardown."""
    try:
        return (yield)
    finally:
        if farm := item.stash.get(_FARM, None):
            farm.check()
