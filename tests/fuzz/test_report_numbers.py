"""Each number of a load test's report, with each awkward value."""

import json
import re

import pytest

from tests.fuzz.reports import LOAD_REPORT, full_report


@pytest.mark.parametrize(
    "value", ["NaN", "1e999", "-1e999", "1.7e308", "-1", "5e-324", "9" * 400], ids=lambda each: each[:8]
)
def test_a_report_with_any_one_number_changed_is_refused_or_compared(value):
    text = json.dumps(full_report())
    numbers = list(re.finditer(r'(?<=": )[0-9][0-9.]*', text))
    assert numbers
    for number in numbers:
        LOAD_REPORT.run(f"{text[: number.start()]}{value}{text[number.end() :]}".encode())
