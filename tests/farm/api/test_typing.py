import re
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("typing_misses.py")
ROOT = Path(__file__).parents[3]


def test_mypy_finds_each_typo_in_a_script_and_nothing_else():
    lines = enumerate(SCRIPT.read_text("utf-8").splitlines(), 1)
    expected = {(str(number), code) for number, line in lines for code in re.findall(r"# miss: (\S+)$", line)}
    # Reading the types of the farm's dependencies would take most of the time, and none is in question.
    command = [sys.executable, "-m", "mypy", "--strict", "--no-site-packages", "--follow-imports=silent"]
    checked = subprocess.run(
        [*command, "--cache-dir=.mypy_cache/api", SCRIPT],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    found = set(re.findall(r"^.*?:(\d+): error: .*\[(\S+)\]$", checked.stdout, re.MULTILINE))
    assert found == expected, checked.stdout + checked.stderr
