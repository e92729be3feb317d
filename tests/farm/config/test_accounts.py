import pytest

from farm.config.model import Creation, Online, Selector
from farm.wire.option_table import Option

HANDS = 'accounts."hand{08..10}"'
AWAY = {"servers.away": 'host = "127.0.0.2"'}


def test_a_range_makes_accounts_and_puts_their_numbers_in_its_values(load):
    accounts = load(
        {HANDS: 'login = "q{n}"\npassword = "pw{n}"\ntags = ["t{n}"]\ncharacter = { match = "*{n}" }'}
    ).accounts
    assert list(accounts) == ["orla", "hand08", "hand09", "hand10"]
    hand = accounts["hand09"]
    assert (hand.login, hand.password, hand.tags, hand.character.value) == ("q09", "pw09", {"t09"}, "*09")


def test_an_account_refines_its_range_which_refines_the_defaults(load):
    accounts = load(
        {
            "defaults": 'password = "x"\ntags = ["a"]\noptions = { AllowGive = true, ShowHelm = true }',
            "accounts.hand09": 'tags = []\ncreate = { name = "Pell" }\noptions = { showhelm = false }',
            HANDS: 'tags = ["b"]\nonline = "on-demand"\ncreate = { prefix = "Hand" }\n'
            "options = { LetOtherPlayersGiveYouItems = false }",
        }
    ).accounts
    assert [accounts[label].tags for label in ("orla", "hand08", "hand09")] == [{"a"}, {"b"}, set()]
    assert accounts["hand09"].options == {Option.ALLOW_GIVE: False, Option.SHOW_HELM: False}
    assert accounts["hand09"].online is Online.ON_DEMAND
    assert accounts["hand09"].create == Creation(name="Pell")
    assert accounts["hand10"].create == Creation(prefix="Hand")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Orla", "a label is 1 to 50 of a-z"),
        ('"Hand{1..2}"', "a label is"),
        ("all", "means every account"),
        ('"hand1..hand9"', "not a range"),
        ('"h{1..2}{1..2}"', "not a range"),
        ('"h{9..1}"', "runs backwards"),
        ('"h{1..09}"', "padded differently"),
        ('"h{1..999999999}"', "at most 10,000 accounts"),
        ('"h{1..10000}"', "more than the limit of 10,000 accounts"),
    ],
)
def test_a_bad_label_or_range_is_refused(refusal, name, cause):
    line = refusal({f"accounts.{name}": ""})
    assert line.startswith(f"accounts.{name}: ")
    assert cause in line


def test_ranges_may_not_overlap(refusal):
    assert f"overlaps {HANDS} in hand10" in refusal({HANDS: "", 'accounts."hand{10..12}"': ""})


@pytest.mark.parametrize("table", ["defaults", "accounts.orla"])
def test_a_number_outside_a_range_is_refused(refusal, table):
    line = refusal({table: 'password = "{n}"\nlogin = "q{n}"'})
    assert line.startswith(f"{table}.login: {{n}} has a meaning only in a range")


def test_a_mistake_in_a_range_is_reported_once(refusal):
    assert (
        refusal({HANDS: 'options = { "Nothing" = true }'})
        == f'{HANDS}.options: unknown option "Nothing"; give a character option, such as "AllowGive"'
    )


def test_a_login_is_used_once_per_server_in_any_case(load, refusal):
    pell = 'login = "ORLA"\nserver = "{}"'
    tables = AWAY | {"accounts.orla": 'server = "home"'}
    assert load(tables | {"accounts.pell": pell.format("away")}).accounts["pell"].login == "ORLA"
    line = refusal(tables | {"accounts.pell": pell.format("home")})
    assert line.startswith("accounts.pell.login: orla, pell have the same login")


def test_with_two_servers_an_account_must_name_one(refusal):
    assert refusal(AWAY).startswith("accounts.orla.server: missing")


@pytest.mark.parametrize(
    ("written", "selector"),
    [
        ('" +Dro\'vek al-Senn "', Selector("name", "+Dro'vek al-Senn")),
        ("{ slot = 0 }", Selector("slot", 0)),
        ("{ guid = 0x50000001 }", Selector("guid", 0x50000001)),
        ('{ match = "Orla *" }', Selector("match", "Orla *")),
    ],
)
def test_a_character_is_picked_by_name_slot_guid_or_pattern(load, written, selector):
    assert load({"accounts.orla": f"character = {written}"}).accounts["orla"].character == selector


@pytest.mark.parametrize("name", ["Zoë", "Tarn's Reach", "Dro'vek al-Senn", "A" * 32])
def test_a_new_name_is_letters_with_single_breaks(load, name):
    assert load({"accounts.orla": f'create.name = "{name}"'}).accounts["orla"].create == Creation(name=name)


def test_a_new_name_is_for_one_account(refusal):
    assert refusal({HANDS: 'create.name = "Pell"'}).startswith(f"{HANDS}.create.name: a name is for a single")


@pytest.mark.parametrize(
    ("line", "start"),
    [
        (f'login = "{"q" * 51}"', "login: is 51 characters long; the most is 50"),
        ('login = " "', "login: must not be empty"),
        ('login = "орла"', "login: the game cannot carry"),
        ('character = "Orla\\u00A0Venn"', "character: holds the invisible character U+00A0"),
        ("character = 0", "character: must be a name in quotes, { slot = 0 }"),
        ("character = {}", "character: must be a table with exactly one"),
        ("character = { slot = 0, guid = 1 }", "character: must be a table with exactly one"),
        ("character = { slto = 0 }", 'character: unknown key "slto"; did you mean "slot"?'),
        ("character = { slot = -1 }", "character.slot: must be at least 0"),
        ("character = { guid = 0x100000000 }", "character.guid: must be at most"),
        ('create = { name = "Al" }', "create.name: must be 3 to 32 characters"),
        ('create = { name = "Orla  Venn" }', "create.name: must be letters"),
        ('create = { name = "Orla-" }', "create.name: must be letters"),
        ('create = { name = "Орла" }', "create.name: the game cannot carry"),
        ('create = { prefix = "Hand1" }', "create.prefix: must be letters"),
        (f'create = {{ prefix = "{"A" * 25}" }}', "create.prefix: must be 1 to 24 characters"),
        ('tags = "mages"', "tags: must be a list"),
        ('tags = ["mages, hands"]', "tags: item 1: a tag cannot hold"),
        ('online = "never"', "online: must be 'always'"),
        ("options = { AllowGive = 1 }", "options.AllowGive: must be true or false"),
        (
            "options = { AllowGive = true, allowgive = false }",
            'options: "AllowGive" and "allowgive" are the same',
        ),
    ],
)
def test_a_bad_value_is_refused(refusal, line, start):
    assert refusal({"accounts.orla": line}).startswith(f"accounts.orla.{start}")


def test_ignoring_and_accepting_every_offer_exclude_each_other_after_merging(refusal):
    line = refusal(
        {
            "defaults": 'password = "x"\noptions.IgnoreFellowshipRequests = true',
            "accounts.orla": "options.AutoAcceptFellowRequest = true",
        }
    )
    assert line.startswith("accounts.orla.options: IgnoreFellowshipRequests and FellowshipAutoAcceptRequests")


def test_an_account_can_wait_to_be_told_its_character(load):
    assert load({"accounts.orla": 'character = "ask"'}).accounts["orla"].character == Selector("ask")


def test_an_accounts_login_commands_replace_the_defaults(load):
    accounts = load(
        {"defaults": 'password = "x"\non_login = ["@pop"]', HANDS: 'on_login = [" @who ", "@tell é{n}"]'}
    ).accounts
    assert accounts["orla"].on_login == ("@pop",)
    assert accounts["hand09"].on_login == ("@who", "@tell é09")
    assert "@pop" not in repr(accounts["orla"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("passwd hunter2 new", 'begins with "@"'),
        ("@", 'begins with "@"'),
        ("@passwd hunter2\\n@pop", "one line"),
        ("@passwd hunter2 Ж", "cannot carry"),
    ],
)
def test_a_bad_login_command_is_refused_by_its_place_and_never_shown(refusal, command, cause):
    line = refusal({"accounts.orla": f'on_login = ["@pop", "{command}"]'})
    assert line.startswith("accounts.orla.on_login: item 2: ")
    assert cause in line
    assert not any(part in line for part in ("hunter2", "Ж"))
