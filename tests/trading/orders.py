"""What a seed gives the characters, and what it has their user ask for."""

from dataclasses import dataclass, field

from farm.sim.world import catalogue

VENDOR = "Wyn the Scribe"
NAMES = {"orla": "Orla", "pell": "Pell"}
WARES = ("Prismatic Taper", "Lead Scarab", "Stamina Potion", "Leather Cap", "Mana Potion")
RESTOCKED, STOCK = "Mana Potion", 8
ON_THE_GROUND = ("Apple", "Ring")

RETAINED = {"bools": {catalogue.RETAINED: True}}
PRECIOUS = (
    ("Lead Scarab", 30, RETAINED),
    ("Wand", 1, RETAINED),
    ("Dagger", 1, {"strings": {catalogue.INSCRIPTION: "For my heir"}}),
    ("Dagger", 1, {"ints": {catalogue.TINKERED: 3}}),
    ("Kite Shield", 1, {"ints": {catalogue.TINKERED: 1}}),
)
"""Never to be sold. Some have the name of something that may be."""

_LOOSE = ("Prismatic Taper", "Stamina Potion", "Leather Cap", "Pyreal", "Apple")
_GEAR = ("Long Sword", "Wand", "Kite Shield", "Shirt")
_ITEMS = {
    "buy": WARES[:-1],
    "sell": ("Lead Scarab", "Dagger", *_LOOSE[:3], *_GEAR),
    "give": (*_LOOSE, "Long Sword"),
    "drop": _LOOSE,
    "wield": _GEAR,
    "unwield": _GEAR,
    "pick up": ON_THE_GROUND,
    "stow": _LOOSE,
}
_WEIGHTS = (5, 6, 6, 2, 3, 3, 1, 1)
_COUNTS = {
    "Prismatic Taper": (1, 40, 150),
    "Pyreal": (100, 2500),
    "Lead Scarab": (1, 15, 30),
    "Stamina Potion": (1, 6),
}


@dataclass(eq=False)
class Order:
    """One request. Its character, verb and item are unique in a run, so the server's log tells it apart."""

    label: str
    verb: str
    item: str
    count: int | None
    dry_run: bool = False
    given_at: float | None = None
    replies: list = field(default_factory=list)
    orphaned: bool = False
    """Whether the farm was killed before it had answered."""

    @property
    def other(self):
        return next(label for label in NAMES if label != self.label)

    @property
    def result(self):
        results = [each for reply in self.replies for each in reply.get("result", {}).get("results", [])]
        return results[0] if results else None

    @property
    def arguments(self):
        counted = {"item": self.item, "count": self.count}
        return {
            "buy": {"target": self.label, "vendor": VENDOR, **counted},
            "sell": {"target": self.label, "vendor": VENDOR, "dry_run": self.dry_run, **counted},
            "give": {"target": self.label, "who": self.other, **counted},
            "drop": {"account": self.label, **counted},
        }.get(self.verb, {"target": self.label, "item": self.item})

    def __str__(self):
        return f"{self.label}: {self.verb} {self.count or 'all'} {self.item}{' (dry run)' * self.dry_run}"


def draw_orders(random, label, how_many, *, restocks):
    """To "restock" is to have the supply used up, which the duty must then make good once."""
    orders = {("restock", RESTOCKED): Order(label, "restock", RESTOCKED, STOCK)} if restocks else {}
    while len(orders) < how_many:
        (verb,) = random.choices(list(_ITEMS), _WEIGHTS)
        item = random.choice(_ITEMS[verb])
        count = random.choice(_COUNTS.get(item, (1,))) if verb == "buy" or random.random() < 0.8 else None
        orders[verb, item] = Order(label, verb, item, count, verb == "sell" and random.random() < 0.1)
    return random.sample(list(orders.values()), k=how_many)


def outfit(random, character, operator):
    """Two in three characters have next to no room left."""
    plain = [
        ("Pyreal", random.choice([3_000, 12_000, 26_000]), {}),
        ("Prismatic Taper", random.choice([60, 200, 990]), {}),
        ("Lead Scarab", 20, {}),
        ("Stamina Potion", 4, {}),
        ("Stamina Potion", 9, {}),
        ("Apple", 2, {}),
        ("Dagger", 1, {}),
        ("Leather Cap", 1, {}),
    ]
    for name, amount, traits in random.sample([*plain, *PRECIOUS], k=len(plain) + len(PRECIOUS)):
        if name == "Pyreal" or random.random() < 0.85:
            operator.give(character.name, name, amount, **traits)
    operator.give(character.name, RESTOCKED, STOCK)
    operator.set_attribute(character.name, "strength", random.choice([30, 100, 100]))
    packed = sum(not each.description.location for each in character.items.values())
    character.item_slots = packed + random.choice([0, 1, 2, 3, 30, 30])
    if random.random() < 0.3:
        operator.give(character.name, "Sack")
