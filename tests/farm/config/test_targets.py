import pytest

from farm.config.load import load_directory
from farm.config.targets import Character, Directory, TargetError, labels_in

DIRECTORY = Directory(
    {"orla": ["Mages"], "hand08": ["hands"], "hand09": ["hands"], "hand10": [], "w2-9b": [], "w2-10b": []},
    {"Red Team": ["hand09", "orla"]},
)


@pytest.mark.parametrize(
    ("target", "labels"),
    [
        ("orla", ["orla"]),
        ("ORLA", ["orla"]),
        ("hand0*", ["hand08", "hand09"]),
        ("hand09..hand10", ["hand09", "hand10"]),
        ("hand09..hand09", ["hand09"]),
        ("hand01..hand99", ["hand08", "hand09", "hand10"]),
        ("w2-9b..w2-10b", ["w2-9b", "w2-10b"]),
        ("tag:mages", ["orla"]),
        ("fellowship:red team", ["hand09", "orla"]),
        ("all", list(DIRECTORY.tags)),
        ("hand09, tag:hands,orla", ["hand09", "hand08", "orla"]),
    ],
)
def test_a_target_picks_each_account_once_in_the_order_asked_for(target, labels):
    assert DIRECTORY.resolve(target) == labels


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("orla,orlo", '"orlo" matches no account; did you mean "orla"'),
        ("tag:hand", 'did you mean "tag:hands"'),
        ("fellowship:blue", "matches no account"),
        ("x[", "matches no account"),
        ("orla,", "a target is empty"),
        ("hand08..10", "write both labels in full"),
        ("hand10..hand08", "runs backwards"),
        ("hand1..hand999999999", "at most 10,000"),
    ],
)
def test_a_part_that_matches_nobody_is_an_error(target, cause):
    with pytest.raises(TargetError, match=cause):
        DIRECTORY.resolve(target)


def test_a_directory_is_read_without_any_password(write):
    path = write(
        {
            "farm": 'secrets = "absent.toml"',
            "defaults": 'password_env = "UNSET"',
            'accounts."hand{1..2}"': 'tags = ["hands"]',
            "fellowships.red": 'leader = "hand2"\nmembers = ["orla"]',
        }
    )
    directory = load_directory(path)
    assert directory.resolve("tag:hands") == ["hand1", "hand2"]
    assert directory.resolve("fellowship:red") == ["hand2", "orla"]


def test_a_login_with_an_accent_is_pointed_to_its_label():
    with pytest.raises(TargetError, match='did you mean "zoe"'):
        Directory({"zoe": []}).resolve("Zoë")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        pytest.param("[" * 60_000, "at most 200 characters", id="long glob"),
        pytest.param(",".join(f"hand01..hand{n}" for n in range(5000, 5101)), "at most 100", id="ranges"),
        pytest.param(",".join("*" * n for n in range(1, 102)), "at most 100", id="globs"),
    ],
)
def test_a_target_that_would_stall_the_farm_is_refused(target, cause):
    with pytest.raises(TargetError, match=cause):
        DIRECTORY.resolve(target)


def test_any_number_of_labels_may_be_listed():
    labels = [f"h{number}" for number in range(500)]
    assert Directory(dict.fromkeys(labels, ())).resolve(",".join(labels)) == labels


def test_the_target_of_an_order_is_limited_by_its_work():
    directory = Directory({f"h{number:04}": () for number in range(10_000)})
    assert (
        len(labels_in(directory.parts_quickly(",".join(f"h{number:02}??" for number in range(100)))))
        == 10_000
    )
    with pytest.raises(TargetError, match="50,000 accounts"):
        directory.parts_quickly(",".join(f"*[{digit}]" for digit in range(6)))
    with pytest.raises(TargetError, match="300 wildcards"):
        directory.parts_quickly(",".join("*" * length for length in (150, 151)))


SEEN = [("orla", "Orla Venn"), ("hand08", "Orla"), ("hand09", "+Zoë"), ("hand09", "Twin"), ("hand10", "Twin")]
NAMED = Directory(
    {**DIRECTORY.tags, "renamed": []},
    characters=lambda: [Character(*each) for each in [*SEEN, ("renamed", "Orla Venn")]],
    servers={"orla": "home", "hand09": "home", "hand10": "far"},
)


@pytest.mark.parametrize(
    ("target", "labels"),
    [
        ("oRLA vENN", ["orla"]),
        ("Orla", ["orla"]),
        ("zoe\u0308", ["hand09"]),
        ("hand*, ! Zoë", ["hand08", "hand10"]),
        ("hand0*,!tag:hands,hand09", ["hand09"]),
        ("orla,hand10,!orla,orla", ["hand10", "orla"]),
        ("orla,!hand10", ["orla"]),
    ],
)
def test_a_name_picks_where_no_label_does_and_a_bang_takes_out_of_the_list_so_far(target, labels):
    assert NAMED.resolve(target) == labels


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("twin", "several accounts: hand09 on home, hand10 on far; give a label"),
        ("orla ven", 'did you mean "Orla Venn"'),
        ("all,!orlo", 'did you mean "orla"'),
        ("!orla", "begin with all"),
        ("orla,!Orla Venn", "takes out every account"),
        ("all,!", "a target is empty"),
    ],
)
def test_a_shared_or_mistyped_name_and_a_bang_with_no_list_are_errors(target, cause):
    with pytest.raises(TargetError, match=cause):
        NAMED.resolve(target)


CAST = {
    "accounts.orla": 'character = "Orla Venn"',
    "accounts.pell": 'create = { name = "Pell Marr" }',
    "accounts.mule": "",
}


def test_a_name_in_the_config_asks_for_that_character_wherever_the_file_gives_it(load):
    config = load(
        CAST
        | {
            "fellowships.red": 'leader = "pell marr"\nmembers = ["all", "!ORLA VENN", "old packs"]',
            "allegiances.house": 'monarch = "orla"\nvassals = { "Orla Venn" = ["mule/Old Packs"] }',
        }
    )
    assert list(map(str, config.fellowships["red"].members)) == ["pell/Pell Marr", "mule/Old Packs"]
    [(vassal, patron)] = config.allegiances["house"].oaths
    assert (str(vassal), str(patron)) == ("mule/Old Packs", "orla")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ('"Never Written"', "the config knows only the characters that it names, so write label/Character"),
        ('"!orla", "pell"', "begin with all"),
        ('"orlo", "!pell"', 'did you mean "orla"'),
        ('"all", "!mule/Old Packs"', "takes out a whole account"),
    ],
)
def test_a_member_that_the_config_cannot_place_draws_one_error(refusal, members, cause):
    assert cause in refusal(CAST | {"fellowships.red": f"members = [{members}]"})
