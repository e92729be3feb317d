"""Inputs that cost their reader the most work, at any size.

test_costly.py counts the work at small sizes, and benchmarks/readers.py times each at its largest.
"""

import json
import struct
from collections.abc import Callable
from random import Random
from typing import NamedTuple
from zipfile import ZIP_DEFLATED

from farm.transport.fragments import Fragment
from farm.transport.packet import Packet
from tests import portal_dat
from tests.farm.tools.capture import files
from tests.fuzz.importers import workbook_members, zipped
from tests.loot import rule, utl

FILE = "input"
_KINDS = {"xlsx": "csv", "csv": "csv", "thwarg": "thwarg", "openac": "openac", "servers": "servers"}
COMMANDS = {
    "config": f"check -c {FILE}",
    "secrets": "check",
    "dat": "check",
    "plan": f"fellowship plan --next 366d --json -c {FILE}",
    "chart": f"fellowship plan --next 366d -c {FILE}",
    **{
        name: f"import {kind} {FILE} --server 127.0.0.1:9000 --max-sessions 3 --dry-run"
        for name, kind in _KINDS.items()
    },
    "nav": f"route import {FILE} --dry-run",
    "route": f"route show long --html long.html -c {FILE}",
    "loot": f"loot check {FILE}",
    "capture": f"decode {FILE} --port 9000",
    "pipe": "decode /dev/stdin --port 9000",
    "world": f"sim --port 0 --world {FILE}",
    "report": f"load compare {FILE} {FILE}",
}


class Shape(NamedTuple):
    """`build(n)` gives the input, or several files by name."""

    reader: str
    name: str
    build: Callable
    largest: int
    """About the most costly size: at a limit, or else as much as fits in a file."""
    refused: tuple[int, str] | None = None
    """A size that is past a limit, and the words that name the limit."""
    linear: bool = False
    """Whether the work must grow no faster than `n`, though the input offers a product of two counts."""

    def write(self, folder, n):
        built = self.build(n)
        for name, content in (built if isinstance(built, dict) else {FILE: built}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def each(n, template, glue=""):
    return glue.join(template.replace("#", str(number)) for number in range(1, n + 1))


def config(accounts, rest="", *, defaults="", label="b"):
    return (
        'farm.timezone = "UTC"\nservers.home = { host = "127.0.0.1", max_sessions = 2 }\n'
        f'[defaults]\npassword = "x"\nonline = "on-demand"\n{defaults}\n'
        f'[accounts."{label}{{1..{accounts}}}"]\n{rest}\n'
    )


def nav(n, waypoint):
    return f"uTank2 NAV 1.2\n1\n{n}\n" + f"{waypoint} ".replace(" ", "\n") * n


def route(n, step):
    return {FILE: config(1), "routes/long.route": "acfarm route 1\nkind circular\n" + f"{step}\n" * n}


def patterns(n, pattern):
    return utl(*(rule((1, f"{pattern}{number}", 1)) for number in range(n)))


def window(minute, days='"mon", "tue", "wed", "thu", "fri", "sat", "sun"'):
    start, end = (f"{at // 60 % 24:02}:{at % 60:02}" for at in (minute, minute + 1))
    return f'{{ days = [{days}], from = "{start}", until = "{end}" }}'


def taking_turns(n, members='"b1"'):
    """Fellowships that want one account, each for its own minute of the week."""
    days = ('"mon"', '"tue"', '"wed"', '"thu"')
    return "".join(
        f"[fellowships.f{i}]\nmembers = [{members}]\nschedule = [{window(i // 4, days[i % 4])}]\n"
        for i in range(n)
    )


def pools(n):
    return each(n, '[fellowships.f#]\nmembers = ["all"]\nsplit = "by-level"\npriority = #\n')


def near_misses(n):
    """Targets that are each nearly as like one label as another."""
    random = Random(1)
    names = ("".join(random.choices("ab", k=48)) for _ in range(100 * n + 200))
    tables = "".join(f"[accounts.{next(names)}]\n" for _ in range(100 * n - 1))
    return config(1, f"{tables}[fellowships.f]\nmembers = {json.dumps(list(names)[:n])}")


def book(sheet="", *, styles="", strings="", after="", rows=1):
    members = dict(workbook_members())
    row = '<row><c t="inlineStr"><is><t>{}</t></is></c><c t="inlineStr"><is><t>{}</t></is></c></row>'
    data = row.format("login", "password") + each(rows, row.format("a#", "x")) + sheet
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{data}</sheetData>{after}</worksheet>"
    members["xl/styles.xml"] = f"<styleSheet><cellXfs>{styles}</cellXfs></styleSheet>"
    members["xl/sharedStrings.xml"] = f"<sst>{strings}</sst>"
    relation = b'<Relationship Id="s" Type="/sharedStrings" Target="sharedStrings.xml"/></Relationships>'
    members["xl/_rels/workbook.xml.rels"] = members["xl/_rels/workbook.xml.rels"].replace(
        b"</Relationships>", relation
    )
    return zipped(members, ZIP_DEFLATED)


def launcher(n, **others):
    listed = "Version=2\n" + each(n, "Name=a#,Password=x\n")
    return {f"{FILE}/{name}": text for name, text in {"Accounts.txt": listed, **others}.items()}


def commands(accounts, n):
    text = f"CommandCount:{n + 1}\n" + each(n, "Command#:@pop #\n")
    return launcher(accounts, **{"LoginCommands/LoginCommandsGlobal.txt": text})


def profiles(servers, **user):
    listed = [{"name": f"s{i}", "host": "127.0.0.1", "port": 9000 + i} for i in range(servers)]
    return json.dumps({"version": 1, "servers": listed, "users": [{"account": "a", "password": "x", **user}]})


def server_list(n, more=""):
    item = f"<ServerItem><name>s#</name><connect_string>127.0.0.1:#</connect_string>{more}</ServerItem>"
    return f"<ArrayOfServerItem>{each(n, item)}</ArrayOfServerItem>"


def doors(n):
    return "doors = [" + "{ position = { cell = 1, x = 1, y = 1 } }," * n + "]"


def outfits(n, keys):
    characters = ",".join(f'{{ name = "c{i}", level = {i % 275 + 1}, {keys} }}' for i in range(n))
    return f'[[accounts]]\nlogin = "a"\npassword = "x"\ncharacters = [{characters}]'


def world(n, *, step):
    """A line of characters, each sworn to the next or, with a step of -1, to the one before."""
    oaths = (f', patron = "c{i + step}"' if 0 <= i + step < n else "" for i in range(n))
    characters = ",".join(f'{{ name = "c{i}"{oath} }}' for i, oath in enumerate(oaths))
    return f'[[accounts]]\nlogin = "a"\npassword = "x"\ncharacters = [{characters}]'


def game_data(spells=None, ranks=portal_dat.RANKS, **bodies):
    """A client_portal.dat with the smallest blocks. `bodies` replaces tables, by their names."""
    contents = portal_dat.tables(spells, ranks)
    for name, body in bodies.items():
        number = getattr(portal_dat, name.upper())
        contents[number] = struct.pack("<I", number) + body
    return {"farm.toml": f'farm.game_data = "{FILE}"\n{config(1)}', FILE: portal_dat.dat(contents, block=64)}


def full_tables(n):
    """As many of the shortest spells and components as their tables hold, and ranks to match."""
    spells = [portal_dat.spell(9_000 + i, "x", effect=3, text="") for i in range(n)]
    components = struct.pack("<2H", n, 256) + b"".join(struct.pack("<I32x", i) for i in range(n))
    return game_data(spells, range(8 * n), components=components)


def fragments(n):
    packets = (
        Packet(fragments=tuple(Fragment(20 * i + j, 0, 2, 9, b"x") for j in range(20)))
        for i in range(n // 20)
    )
    return files.pcap_of(files.datagram("s2c", packet.encode()) for packet in packets)


def logins(n):
    wrong = files.datagram("s2c", Packet(sequence=2).encode(key=1))
    return files.pcap_of(datagram for seed in range(1, n + 1) for datagram in (*files.handshake(seed), wrong))


_SERVER = 'servers.home.host = "127.0.0.1"\n'
_WITH_SECRETS = f'{_SERVER}farm.secrets = "{FILE}"\n[accounts.a]'
_OPTION = struct.pack("<HH", 2, 0)
_REPORT = '{"version": 1, "measures": {"tell": {"by_time": [%s{}]}}}'
_RELAY = '{ use = "relay", settings = { a# = 1 } },'

SHAPES = (
    Shape(
        "config",
        "10,000 accounts",
        lambda n: config(1, each(n - 1, '[accounts.a#]\ntags = ["x", "y"]\ncharacter = "A#"\n')),
        10_000,
    ),
    Shape(
        "config",
        "a list in a range",
        lambda n: config(9_999, "on_login = [" + '"@pop {n}",' * n + "]"),
        94,
        (5_000, "1,000,000 values"),
    ),
    Shape(
        "config",
        "a text in a range",
        lambda n: config(9_999, f'on_login = ["@{"x" * n}{{n}}"]'),
        1_900,
        (9_000, "20,000,000 characters"),
    ),
    Shape(
        "config",
        "tags for all",
        lambda n: config(9_999, defaults="tags = [" + each(n, '"t#",') + "]"),
        94,
        (200, "1,000,000 values"),
    ),
    Shape(
        "config",
        "behaviours for all",
        lambda n: config(1_000, defaults=f"behaviours = [{each(n, _RELAY)}]"),
        50,
        (51, "50,000 behaviours"),
    ),
    Shape(
        "config",
        "pools of all",
        lambda n: config(10_000, pools(n), defaults="options.FellowshipShareXP = false"),
        20,
    ),
    Shape(
        "config",
        "ranges that pick one",
        lambda n: config(1, "[fellowships.f]\nmembers = [" + each(n, '"b1..b99#",') + "]"),
        20,
        (99, "200,000 accounts that targets"),
    ),
    Shape(
        "config",
        "globs",
        lambda n: config(4 * n, each(n, '[fellowships.f#]\nmembers = ["*b#-?"]\n')).replace('}"]', '}-x"]'),
        2_500,
    ),
    Shape(
        "config",
        "one glob again",
        lambda n: config(1, "[fellowships.f]\nmembers = [" + '"b*",' * n + "]"),
        2_500,
        (2_501, "2,500 globs"),
    ),
    Shape("config", "near misses", near_misses, 100),
    Shape(
        "config", "fellowships that take turns", lambda n: config(2 * n, taking_turns(n)), 5_000, linear=True
    ),
    Shape(
        "config",
        "fellowships that clash",
        lambda n: config(1, each(n, '[fellowships.f#]\nleader = "b1"\n')),
        5_000,
        (20, "first 100 errors"),
    ),
    Shape(
        "config",
        "windows",
        lambda n: config(1, f'[fellowships.f]\nleader = "b1"\nschedule = [{each(n, window(0), ",")}]'),
        20_000,
    ),
    Shape(
        "config",
        "allegiances",
        lambda n: config(
            2 * n,
            "".join(
                f'[allegiances.a{i}]\nmonarch = "b{i + 1}"\nvassals.b{i + 1} = ["b{n + i + 1}"]\n'
                for i in range(n)
            ),
        ),
        5_000,
        linear=True,
    ),
    Shape(
        "config", "unknown keys", lambda n: config(1, each(n, "k# = 1\n")), 390_000, (101, "first 100 errors")
    ),
    Shape(
        "config",
        "bad items",
        lambda n: config(1, "tags = [" + "1," * n + "]"),
        390_000,
        (400_001, "400,000 lines and items"),
    ),
    Shape(
        "secrets",
        "dotted keys",
        lambda n: {"farm.toml": _WITH_SECRETS, FILE: each(n // 10, "k#" + ".a" * 10 + "=1\n")},
        150_000,
        (150_010, "150,000 tables"),
    ),
    Shape(
        "secrets",
        "lines in a deep table",
        lambda n: {"farm.toml": _WITH_SECRETS, FILE: f"[a{'.a' * 14}]\n" + each(n, "k#=1\n")},
        390_000,
    ),
    Shape(
        "secrets",
        "a password file for all",
        lambda n: {
            "farm.toml": f'{_SERVER}[accounts."b{{1..{n // 1000}}}"]\npassword_file = "{FILE}"',
            FILE: "x" * n,
        },
        10_000_000,
        (5_000, "limit of 4 kB"),
    ),
    Shape(
        "plan",
        "a pool in each interval",
        lambda n: config(1_000, pools(1) + taking_turns(n).replace("ships.f", "ships.g")),
        7,
        (100, "750,000 seats"),
    ),
    Shape(
        "plan",
        "short windows",
        lambda n: config(
            1, f'[fellowships.f]\nleader = "b1"\nschedule = [{",".join(window(2 * i) for i in range(n))}]'
        ),
        136,
    ),
    Shape(
        "chart",
        "fellowships that are always on",
        lambda n: config(n, each(n, '[fellowships.f#]\nleader = "b#"\n')),
        136,
        (137, "50,000 windows"),
    ),
    Shape("xlsx", "10,000 accounts", lambda n: book(rows=n), 10_000),
    Shape("xlsx", "styles", lambda n: book(styles="<xf/>" * n), 1_990_000, (2_000_000, "2,000,000 cells")),
    Shape("xlsx", "shared strings", lambda n: book(strings="<si/>" * n), 1_990_000),
    Shape("xlsx", "cells", lambda n: book(("<row>" + "<c><v>1</v></c>" * 99 + "</row>") * n), 9_990),
    Shape("xlsx", "empty cells", lambda n: book("<row>" + '<c r="A3"/>' * n + "</row>"), 1_900_000),
    Shape(
        "xlsx",
        "one string in every cell",
        lambda n: book('<row><c t="s"><v>0</v></c></row>' * n, strings=f"<si><t>{' ' * 100_000}</t></si>"),
        99,
        (101, "10,000,000 characters"),
    ),
    Shape(
        "xlsx",
        "merged cells",
        lambda n: book(after='<mergeCell ref="A9:XFD1048576"/>' * n),
        600_000,
        linear=True,
    ),
    Shape("xlsx", "attributes", lambda n: book(after="<a " + each(n, 'a#="" ') + "/>"), 1_700_000),
    Shape(
        "csv",
        "10,000 accounts with tags",
        lambda n: "login,password,tags\n" + each(10_000, f"a#,x,{each(n, 't#;')}\n"),
        20,
    ),
    Shape(
        "csv",
        "tags",
        lambda n: "login,password,tags\n" + each(n, f"a#,x,{each(10_000, 't#;')}\n"),
        20,
        (21, "200,000 tags"),
    ),
    Shape(
        "csv",
        "blank lines",
        lambda n: "\n" * n + "login,password\na,x",
        1_099_000,
        (1_100_001, "1,100,000 lines"),
    ),
    Shape("csv", "one row", lambda n: "login,password" + "," * n + "\na,x", 10_000_000),
    Shape(
        "csv",
        "servers",
        lambda n: "login,password,server\n" + each(n, "a#,x,127.0.0.1:#\n"),
        1_000,
        (1_001, "1,000 servers"),
    ),
    Shape("thwarg", "commands for all", lambda n: commands(n, 20), 10_000),
    Shape("thwarg", "many commands", lambda n: commands(100, n), 2_000, (2_001, "200,000 tags")),
    Shape(
        "thwarg",
        "faults in a roster",
        lambda n: launcher(
            1, **{f"characters/{i}.txt": "{" + each(n, '"#":{}', ",") + "}" for i in range(3)}
        ),
        190_000,
    ),
    Shape(
        "openac",
        "a user on every server",
        lambda n: profiles(1_000, loginCommands=["x"] * n),
        200,
        (2_000, "1,000,000 values"),
    ),
    Shape(
        "openac",
        "faults",
        lambda n: profiles(1, profiles=[1] * n),
        399_000,
        (400_001, "400,000 lines and items"),
    ),
    Shape("openac", "unknown members", lambda n: profiles(1, **{f"k{i}": 1 for i in range(n)}), 99_000),
    Shape(
        "servers",
        "long descriptions",
        lambda n: server_list(n, f"<description>{'a ' * 4_000}</description>"),
        1_000,
    ),
    Shape("servers", "servers", server_list, 1_000, (1_001, "1,000 servers")),
    Shape("servers", "line breaks", lambda n: server_list(1, "\n" * n), 10_000_000),
    Shape("world", "a line of vassals", lambda n: world(n, step=-1), 59_000, linear=True),
    Shape("world", "vassals before patrons", lambda n: world(n, step=1), 2_000),
    Shape("world", "doors", doors, 2_000, (2_001, "2,000 slopes"), linear=True),
    Shape("world", "builds", lambda n: outfits(n, 'build = "mage"'), 1_000, (1_500, "20,000 skills")),
    Shape("world", "full packs", lambda n: outfits(n, "items = { Sack = 7, Wand = 270 }"), 70),
    Shape("world", "faults", lambda n: "accounts = [" + "1," * n + "]", 399_000, (101, "first 100 errors")),
    Shape(
        "world", "more faults", lambda n: "accounts = [" + "{}," * n + "]", 149_000, (30_001, "60,002 errors")
    ),
    Shape("dat", "full tables", full_tables, 60_000, linear=True),
    Shape(
        "dat",
        "long descriptions",
        lambda n: game_data([portal_dat.spell(9_000 + i, "x", text="x" * 65_000) for i in range(n)]),
        128,
    ),
    Shape("dat", "a large table", lambda n: game_data(xp=bytes(n)), 8_000_000, (2**23, "limit of 8 MB")),
    Shape("report", "faults", lambda n: _REPORT % ("{}," * n), 24_000, (25_000, "50,000 items")),
    Shape("nav", "portals", lambda n: nav(n, "6 0 0 0 0 Arch 14 True 0 0 0"), 20_000, linear=True),
    Shape("nav", "commands", lambda n: nav(n, "4 0 0 0 0 /mt"), 20_000, (20_001, "20,000 waypoints")),
    Shape("nav", "blank lines", lambda n: nav(0, "") + "\n" * n, 249_000, (250_000, "250,000 lines")),
    Shape("route", "maps", lambda n: route(n, "recall house to 0x01010001 1 1 1"), 50_000, linear=True),
    Shape("route", "pauses", lambda n: route(n, "pause 1"), 50_000, (50_001, "50,000 steps")),
    Shape("route", "a long line", lambda n: route(1, "stop " + '"\\' * n), 5_000_000),
    Shape("loot", "requirements", lambda n: utl(*[rule(*[(5, 1.5, 29)] * 10)] * n), 10_000, linear=True),
    Shape("loot", "patterns", lambda n: patterns(n, "(?i)(a|[b-y])(c|[d-w])e.f"), 10_000, linear=True),
    Shape("loot", "long patterns", lambda n: patterns(n, "(?i)" + "(a|b)" * 990), 60),
    Shape("loot", "repeats", lambda n: patterns(1, f"a{{{n}}}"), 30_000, (10**9, "300,000 characters")),
    Shape("loot", "blank lines", lambda n: utl() + "\n" * n, 499_000, (500_000, "500,000 lines")),
    Shape("capture", "logins", logins, 10_000),
    Shape("capture", "incomplete messages", fragments, 100_000),
    Shape(
        "capture",
        "an interface's options",
        lambda n: files.section() + files.interface(options=_OPTION * n),
        49_000,
        (50_000, "200,000 bytes"),
    ),
    Shape(
        "capture",
        "a frame's options",
        lambda n: files.section() + files.interface() + files.block(6, bytes(20) + _OPTION * n),
        4_000_000,
        linear=True,
    ),
    Shape("pipe", "zeros", bytes, 100_000_000),
    Shape("pipe", "empty frames", lambda n: files.pcap([]) + bytes(n), 100_000_000),
    Shape(
        "pipe",
        "other traffic",
        lambda n: files.pcap_of([files.datagram("c2s", bytes(range(40)))] * n),
        201_000,
    ),
)
