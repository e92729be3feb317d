from docs.generator.commands import control_commands, farm_commands
from tests.released.pins import RELEASES


def test_every_released_command_has_a_row_that_names_each_of_its_flags():
    rows = [row.lstrip("|[` ").replace("`", " ") for row in farm_commands().splitlines()]
    pins = (RELEASES[-1] / "commands.txt").read_text(encoding="utf-8").splitlines()
    flags = [line.partition(": means ")[0].rsplit(" ", 1) for line in pins if ": means " in line]
    flags = [(path, flag) for path, flag in flags if path != "farm" and flag not in {"-c", "--config"}]
    assert len(flags) > 100
    assert [
        (path, flag)
        for path, flag in flags
        if not any(row.startswith(f"{path} ") and flag in row for row in rows)
    ] == []


def test_a_control_command_lists_its_required_arguments_and_then_the_others():
    assert "| `say` | `target`, `text`, [`stagger`], [`channel` = `local`] |" in control_commands()
