import pytest

from farm.behaviours.loading import load_behaviours
from farm.config.load import load_config
from farm.config.problems import ConfigError

SMALLEST = {
    "servers.home": 'host = "127.0.0.1"',
    "defaults": 'password = "sample"',
    "accounts.orla": "",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write the smallest config, with tables added, replaced or (by None) left out. Gives its path."""
    monkeypatch.chdir(tmp_path)

    def write(tables=None):
        chosen = {name: body for name, body in (SMALLEST | (tables or {})).items() if body is not None}
        path = tmp_path / "farm.toml"
        path.write_text("".join(f"[{name}]\n{body}\n" for name, body in chosen.items()), encoding="utf-8")
        return path.relative_to(tmp_path)

    return write


@pytest.fixture
def load(write):
    return lambda tables=None, **environ: load_config(write(tables), environ, load_behaviours)


@pytest.fixture
def refusals(load):
    """Every line that a bad config draws, less the file's name."""

    def refusals(tables=None, **environ):
        with pytest.raises(ConfigError) as caught:
            load(tables, **environ)
        return [line.removeprefix("farm.toml: ") for line in caught.value.lines]

    return refusals


@pytest.fixture
def refusal(refusals):
    """The line that a config with one mistake draws. One mistake never draws two."""

    def refusal(tables=None, **environ):
        [line] = refusals(tables, **environ)
        return line

    return refusal
