"""Targets that read a loot profile, or one pattern of it, and then judge by it."""

from farm.config.files import UnreadableError, decode
from farm.loot.reading import parse_profile
from tests.fuzz.targets import Target, refusing
from tests.loot import ITEMS, SAMPLES, judge, rule, utl

_PATTERNS = (
    r"^((?!Keepsake).)*$",
    r"(?i)(?<a>[a-f\d]{1,3})\k<a>+?|\p{Lu}\Z",
    r"(?x) (?<=Fen\ ) (?(1)a|b) # c",
)


@refusing(UnreadableError)
def _judge(data):
    profile = parse_profile(decode(data))
    for item in ("fine-blade", "coat", "two-legendaries"):
        judge(profile, *ITEMS[item])


def _search(data):
    return _judge(utl(rule((1, data.decode(errors="replace"), 1))).encode())


UTL = Target(_judge, lambda: [path.read_bytes() for path in sorted(SAMPLES.glob("*.utl"))], text=True)
PATTERN = Target(_search, lambda: [each.encode() for each in _PATTERNS], text=True)
