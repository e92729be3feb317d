"""Spending XP and creating with a build, judged by the practice server's own state."""

from dataclasses import replace
from io import BytesIO
from random import Random

import pytest

from farm.config.game_data import read_game_data
from farm.config.problems import ConfigError
from farm.model.advancement import STATS
from farm.model.builds import BUILDS
from farm.play.budget import Claim, share_out
from farm.play.spending import MAX_REFUSALS
from farm.sim.link import Faults
from farm.sim.world import skills
from farm.wire.player import IntProperty
from tests.portal_dat import STRENGTH_SELF, dat, spell, tables
from tests.virtual import config_from

WEIGHTS = {"Focus": 3, "Health": 2, "Run": 5}
SPENDS = "[accounts.orla]\nspend = { Focus = 3, health = 2, Run = 5 }"
IDLE = "[accounts.orla]"


def held(character):
    sheet = character.sheet
    return sheet.attributes.focus.xp, sheet.attributes.health.xp, sheet.skills[skills.RUN].xp


def with_xp(rig, xp, text, **character):
    [orla] = rig.add("orla", "Orla", **character)
    rig.server.operator.grant_xp("Orla", xp)
    rig.start(text).run_until_ready(within=300)
    return orla


def with_game_data(rig, text, contents):
    config = replace(config_from(text), game_data=read_game_data(BytesIO(dat(contents))))
    replies = rig.submit_reload(config)
    rig.run_until(lambda: replies)
    rig.run_for(3)


@pytest.mark.parametrize("seed", range(40))
def test_shares_add_up_keep_to_the_limits_and_go_to_whoever_is_furthest_behind(seed):
    rng = Random(seed)
    claims = {
        stat: Claim(rng.choice([0.1, 1, 2.5, 7]), rng.randrange(1200), 1000) for stat in rng.sample(STATS, 5)
    }
    xp = rng.randrange(3000)
    shares = share_out(xp, claims)
    after = {stat: each.xp + shares.get(stat, 0) for stat, each in claims.items()}
    assert sum(shares.values()) == min(xp, sum(max(0, 1000 - each.xp) for each in claims.values()))
    assert all(after[stat] <= 1000 for stat in shares)
    for given in shares:
        for other in (stat for stat in claims if after[stat] < 1000):
            assert (after[given] - 1) / claims[given].weight <= (after[other] + 1) / claims[other].weight


def test_nothing_is_spent_unless_asked_nor_by_a_dry_run(rig):
    orla = with_xp(rig, 1000, IDLE)
    assert "cannot be undone" in rig.one("spend", target="orla")["detail"]
    assert rig.one("spend", target="orla", dry_run=True)["detail"] == "with auto, would spend 1,000 XP"
    preview = rig.one("spend", target="orla", weights=WEIGHTS, dry_run=True)
    rig.run_for(60)
    assert (orla.unspent_xp, held(orla)) == (1000, (0, 0, 0))
    result = rig.one("spend", target="orla", weights=WEIGHTS)
    assert (result["detail"], orla.unspent_xp, held(orla)) == ("spent 1,000 XP", 0, (300, 200, 500))
    assert [each["xp"] for each in preview["raised"]] == [each["xp"] for each in result["raised"]]


@pytest.mark.parametrize("seed", range(4))
def test_no_xp_is_spent_twice_through_loss_deaths_and_lost_connections(new_rig, seed):
    rig, rng = new_rig(faults=Faults(loss=0.2, duplication=0.2, reordering=0.2), seed=seed), Random(seed)
    orla = with_xp(rig, 1000, SPENDS)

    def within_its_share():
        assert all(xp <= orla.xp * weight / 10 + 1 for xp, weight in zip(held(orla), (3, 2, 5), strict=True))

    rig.always.append(within_its_share)
    for turn in range(12):
        before = held(orla)
        rig.server.operator.grant_xp("Orla", rng.randrange(100, 10**7))
        # The server has just taken a request, and its answer is on the way.
        rig.run_until(lambda before=before: held(orla) != before, within=900)
        if turn % 6 == 1:
            rig.cut_off("orla")
        elif turn % 6 == 3:
            rig.server.operator.kill("Orla")
    rig.run_until(lambda: not orla.unspent_xp, within=900)
    assert held(orla) == pytest.approx([orla.xp * weight / 10 for weight in (3, 2, 5)], abs=1)


def test_history_gets_sums_and_not_a_row_for_each_request(rig):
    with_xp(rig, 0, SPENDS)
    for _ in range(50):
        rig.server.operator.grant_xp("Orla", 100)
        rig.run_for(10)
    rig.run_for(20)
    rig.stop()
    rows = [entry.data["amounts"] for entry in rig.history("xp_spent")]
    assert len(rows) <= 3
    assert [sum(row.get(name, 0) for row in rows) for name in WEIGHTS] == [1500, 1000, 2500]


def test_the_share_of_what_is_full_or_untrained_goes_to_the_others(rig):
    orla = with_xp(rig, 5 * 10**9, "[accounts.orla]\nspend = { Focus = 99, Health = 1, WarMagic = 50 }")
    rig.run_for(5)
    limit = skills.ATTRIBUTE_LADDER.limit
    assert held(orla) == (limit, 5 * 10**9 - limit, 0)
    assert "War Magic, which the character has not trained" in rig.account("orla")["play"]["problem"]


def test_the_duty_gives_up_what_the_server_keeps_refusing_and_says_so(rig):
    orla = with_xp(rig, 6 * 10**9, IDLE)
    beyond_the_server_s = tables(ranks=(0, 2**32 - 1))
    with_game_data(rig, "[accounts.orla]\nspend = { Focus = 99, Self = 1 }", beyond_the_server_s)
    rig.run_for(600)
    counts = rig.live.accounts["orla"].counters.actions
    assert (held(orla)[0], counts["spend", "failed"]) == (0, 2 * MAX_REFUSALS)
    assert rig.account("orla")["play"]["problem"].startswith("the server refuses XP for Focus")


def test_game_data_gives_the_limits_the_ranks_and_the_spells_until_a_reload_drops_it(rig):
    with_xp(rig, 1000, IDLE, spells=[STRENGTH_SELF])
    with_game_data(rig, IDLE, tables([spell(STRENGTH_SELF, "Brawn")]))
    preview = rig.one("spend", target="orla", weights={"Focus": 1}, dry_run=True)
    assert preview["raised"] == [{"name": "Focus", "xp": 784, "total": 784, "ranks": 4}]
    assert "Brawn" in str(rig.one("spells", target="orla"))
    rig.reload(IDLE)
    rig.run_for(5)
    assert "Brawn" not in str(rig.one("spells", target="orla"))


def test_halt_stops_the_duty_and_auto_starts_it_again(rig):
    orla = with_xp(rig, 0, SPENDS)
    rig.must("halt", target="orla")
    rig.server.operator.grant_xp("Orla", 1000)
    rig.run_for(60)
    assert orla.unspent_xp == 1000
    rig.must("auto", target="orla")
    rig.run_until(lambda: held(orla) == (300, 200, 500))


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("true", "cannot be undone, so say how"),
        ("{ Focuss = 1 }", 'did you mean "Focus"'),
        ("{ Self = 1, willpower = 2 }", "are the same"),
        ("{ Focus = 0 }", "a weight above 0"),
        *((f"{{ Focus = {each} }}", "must be a number") for each in ("-1", "nan", "inf", '"3"', "true")),
    ],
)
def test_doubtful_weights_are_refused(written, cause):
    with pytest.raises(ConfigError, match=f"accounts.orla.spend: .*{cause}"):
        config_from(f"{IDLE}\nspend = {written}")


@pytest.mark.parametrize(
    ("build", "main", "item"),
    [
        ("mage", "war_magic", "Foci of Strife"),
        ("healer", "life_magic", "Wand"),
        ("soldier", "heavy_weapons", "Kite Shield"),
        ("archer", "missile_weapons", "Longbow"),
    ],
)
def test_a_build_spends_every_credit_and_auto_puts_most_into_its_main_skill(rig, build, main, item):
    create = f'create = {{ name = "Orla", build = "{build.title()}" }}'
    rig.start(f'{IDLE}\n{create}\nspend = "auto"').run_until_ready()
    orla = rig.world.character("Orla")
    assert (orla.sheet.ints[IntProperty.SKILL_CREDITS], sum(BUILDS[build].attributes)) == (0, 330)
    assert item in {each.name for each in orla.items.values()}
    rig.server.operator.grant_xp("Orla", 10**6)
    rig.run_until(lambda: not orla.unspent_xp)
    assert (
        orla.sheet.skills[skills.skill_named(main)].xp
        >= max(each.xp for each in orla.sheet.skills.values()) - 1
    )


def test_the_command_creates_with_a_build_only_if_it_names_one(rig):
    rig.start(f'{IDLE}\ncharacter = "ask"')
    rig.must("characters.create", account="orla", name="Plain")
    rig.must("characters.create", account="orla", name="Clever", build="mage")
    sheets = [rig.world.character(name).sheet for name in ("Plain", "Clever")]
    assert [(each.attributes.focus.start, each.ints[IntProperty.SKILL_CREDITS]) for each in sheets] == [
        (55, 52),
        (100, 0),
    ]
