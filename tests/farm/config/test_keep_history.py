import pytest

from farm.config.load import load_without_passwords
from farm.config.problems import ConfigError


def load(tmp_path, line):
    path = tmp_path / "farm.toml"
    path.write_text(f'[farm]\n{line}\n[servers.home]\nhost = "127.0.0.1"\n[accounts.orla]\n')
    return load_without_passwords(path)


@pytest.mark.parametrize(
    ("line", "seconds"), [("", 90 * 86_400), ('keep_history = "1d"', 86_400), ("keep_history = false", None)]
)
def test_history_is_kept_for_90_days_unless_told(tmp_path, line, seconds):
    assert load(tmp_path, line).keep_history == seconds


@pytest.mark.parametrize("value", ["0", "90", '"23h"', "true"])
def test_a_value_that_would_empty_the_history_by_mistake_is_refused(tmp_path, value):
    with pytest.raises(ConfigError, match=r"farm\.keep_history: must be a day or more"):
        load(tmp_path, f"keep_history = {value}")
