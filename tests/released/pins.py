"""A pin is one line, `SUBJECT: FACT`, that was true of a release and must stay true.

The same code describes the release and today's product, so a removal or a change leaves a pinned line
without its match, and an addition only makes more lines. The exception is a fact that begins with
"requires": a requirement may be dropped, but what was released may not gain one.
"""

from pathlib import Path

DATA = Path(__file__).parents[1] / "data" / "released"
RELEASES = sorted(path for path in DATA.iterdir() if path.is_dir())


def broken(pinned, current):
    """Each way in which the lines `current` break the lines `pinned`."""
    pinned, current = set(pinned), set(current)
    subjects = {line.partition(": ")[0] for line in pinned}
    lost = [f"no longer so: {line}" for line in pinned - current if not _is_requirement(line)]
    demanded = [
        f"newly so: {line}"
        for line in current - pinned
        if _is_requirement(line) and line.partition(": ")[0] in subjects
    ]
    return sorted(lost + demanded)


def check(topic, current):
    """Fail unless `current` keeps every release's pins of this topic."""
    __tracebackhide__ = True
    current = set(current)
    faults = [
        f"{release.name}/{topic}.txt: {fault}"
        for release in RELEASES
        for fault in broken((release / f"{topic}.txt").read_text(encoding="utf-8").splitlines(), current)
    ]
    if faults:
        raise AssertionError("\n".join(["this breaks what was released", *faults]))


def write(release, topic, lines):
    (release / f"{topic}.txt").write_text(
        "".join(f"{line}\n" for line in sorted(set(lines))), encoding="utf-8"
    )


def _is_requirement(line):
    return line.partition(": ")[2].startswith("requires ")
