import pytest

from farm.config.load import load_directory
from farm.config.targets import Directory, TargetError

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
    assert len(directory.resolve_quickly(",".join(f"h{number:02}??" for number in range(100)))) == 10_000
    with pytest.raises(TargetError, match="50,000 accounts"):
        directory.resolve_quickly(",".join(f"*[{digit}]" for digit in range(6)))
    with pytest.raises(TargetError, match="300 wildcards"):
        directory.resolve_quickly(",".join("*" * length for length in (150, 151)))
