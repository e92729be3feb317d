from farm.planning.fellowships import splitting
from tests.virtual import hands, labels

POOL = '[fellowships.field]\nmembers = ["h*"]\nsplit = "by-level"\n'


def start(rig, levels, text=POOL):
    for number, level in enumerate(levels, 1):
        rig.add(f"h{number:02}", f"Hand {chr(64 + number)}", level=level)
    rig.start(hands(len(levels)) + text).run_until_ready()


def groups(rig):
    return sorted(
        sorted(member.level for member in fellowship.members) for fellowship in rig.world.fellowships
    )


def test_a_pool_is_divided_so_that_everyone_shares_evenly(rig):
    start(rig, [10, 60, 15, 200, 20, 12, 90, 18, 51, 11, 70])
    assert groups(rig) == [[10, 11, 12, 15, 18, 20], [51, 60, 70, 90, 200]]
    assert [(each["name"], each["sharing"]) for each in rig.status["fellowships"]] == [
        ("field-1", "even"),
        ("field-2", "even"),
    ]
    assert all(fellowship.even_split for fellowship in rig.world.fellowships)


def test_the_division_is_planned_only_when_members_or_levels_change_and_kept_if_it_still_serves(
    rig, monkeypatch
):
    start(rig, [10] * 5 + [60] * 5)
    before, calls, split = rig.seated(), [], splitting.split_by_level
    monkeypatch.setattr(
        splitting, "split_by_level", lambda *given, **named: calls.append(1) or split(*given, **named)
    )
    rig.cut_off("h03")
    rig.run_for(200)
    assert calls == []
    rig.server.operator.set_level("Hand B", 12)
    rig.run_for(10)
    assert (calls, rig.seated()) == ([1], before)


def test_a_member_that_outgrows_its_fellowship_moves(rig):
    start(rig, [10] * 5 + [60] * 5)
    rig.server.operator.set_level("Hand A", 55)
    rig.run_for(10)
    assert (groups(rig), rig.status["ready"]) == ([[10] * 4, [55, *[60] * 5]], True)


def test_a_pool_gives_up_members_to_a_higher_priority_and_needs_fewer_fellowships(rig):
    start(rig, [10] * 11, POOL + '[fellowships.red]\nmembers = ["h01..h03"]\npriority = 1')
    assert {name: logins for name, (_, logins) in rig.seated().items()} == {
        "red": labels(1, 3),
        "field-1": labels(4, 11),
    }
    rig.must("fellowship.disband", name="red")
    rig.run_until_ready()
    assert sorted(rig.seated()) == ["field-1", "field-2"]
    rig.must("fellowship.disband", name="field")
    assert rig.seated() == {}
