"""Reads `[allegiances.*]`: who swears to whom, as a tree that hangs from the monarch."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from farm.config.fellowships import check_one_server, pick, pick_one
from farm.config.model import AccountConfig, AllegianceConfig, Member
from farm.config.problems import Findings, Place, dotted, quoted
from farm.config.schema import AllegianceTable
from farm.config.tables import Section, read_section
from farm.config.targets import Directory

MOST_VASSALS = 11


def read_allegiances(
    tables: Mapping[str, object],
    accounts: Mapping[str, AccountConfig],
    directory: Directory,
    findings: Findings,
) -> dict[str, AllegianceConfig]:
    """Every allegiance whose monarch is known, with its targets expanded."""
    allegiances = {}
    homes: dict[tuple[str, str], str] = {}
    for name, written in tables.items():
        section = read_section(AllegianceTable, written, findings.at("allegiances", name))
        if not name.isprintable() or not name:
            section.error("an allegiance's name must be visible text, as in [allegiances.house]")
        if not (allegiance := _Tree(section, accounts, directory).read(name)):
            continue
        allegiances[name] = allegiance
        members = [allegiance.monarch, *(vassal for vassal, _ in allegiance.oaths)]
        check_one_server(members, accounts, section.at("vassals"))
        for member in members:
            if (home := homes.setdefault(_identity(member, accounts), name)) != name:
                section.error(
                    f"{member} is also in {dotted('allegiances', home)}, but a character has one allegiance; "
                    "take it out of one, or join the two tables"
                )
    return allegiances


def _identity(member: Member, accounts: Mapping[str, AccountConfig]) -> tuple[str, str]:
    """What is equal for two spellings of one character, such as `orla` and `orla/Orla Venn`."""
    return member.label, (accounts[member.label].character_name(member) or "").lower()


@dataclass
class _Tree:
    """Reads one table, and holds the oaths that it has given so far."""

    section: Section[AllegianceTable]
    accounts: Mapping[str, AccountConfig]
    directory: Directory
    spellings: dict[tuple[str, str], Member] = field(default_factory=dict)
    patrons: dict[Member, Member] = field(default_factory=dict)
    vassals: dict[Member, list[Member]] = field(default_factory=dict)
    keys: dict[Member, Place] = field(default_factory=dict)

    def read(self, name: str) -> AllegianceConfig | None:
        known_before = self.section.findings.errors
        monarch = self._read_monarch()
        self._read_vassals(monarch)
        if monarch is None:
            return None
        reached = [monarch]
        for patron in reached:
            reached += self.vassals.get(patron, ())
        # An oath that was refused cuts off all below it, which is no second mistake.
        if self.section.findings.errors == known_before:
            self._report_strays(monarch, set(reached))
        return AllegianceConfig(name, monarch, tuple((each, self.patrons[each]) for each in reached[1:]))

    def _read_monarch(self) -> Member | None:
        key = self.section.at("monarch")
        if not self.section.gives("monarch"):
            key.error('missing; give a label or label/Character, as in monarch = "orla"')
        written = self.section.values.monarch
        return self._one(written, key) if written else None

    def _read_vassals(self, monarch: Member | None) -> None:
        section = self.section
        if not any(section.values.vassals.values()) and "vassals" not in section.refused:
            section.at("vassals").error(
                'no vassals; list each patron\'s, as in vassals = { orla = ["pell"] }'
            )
        for written, targets in section.values.vassals.items():
            key = section.at("vassals", written)
            patron = self._one(written, key)
            vassals = pick(targets, key, self.directory)
            if patron is None:
                continue
            self.keys[patron] = key
            for vassal in map(self._first_spelling, vassals):
                if fault := self._fault_in_oath(vassal, patron, monarch):
                    key.error(fault)
                elif vassal not in self.patrons:
                    self.patrons[vassal] = patron
                    self.vassals.setdefault(patron, []).append(vassal)
            if (count := len(self.vassals.get(patron, ()))) > MOST_VASSALS:
                key.error(
                    f"{count} vassals, but a patron has at most {MOST_VASSALS}; move some to another patron"
                )

    def _fault_in_oath(self, vassal: Member, patron: Member, monarch: Member | None) -> str | None:
        if vassal.label == patron.label:
            return (
                f"{vassal} cannot swear to {patron}: both must be online, and an account plays "
                "one character at a time; choose a patron on another account"
            )
        if vassal == monarch:
            return f"{vassal} is the monarch, who swears to nobody; take it out of this list"
        if (other := self.patrons.get(vassal, patron)) != patron:
            return f"{vassal} already swears to {other}, and has only one patron; keep one of the two"
        return None

    def _report_strays(self, monarch: Member, settled: set[Member]) -> None:
        """Report each branch that does not reach the monarch, once, at its top."""
        for patron in self.vassals:
            line: dict[Member, None] = {}
            top = patron
            while top not in settled and top not in line and top in self.patrons:
                line[top] = None
                top = self.patrons[top]
            if top in line:
                cycle = [*list(line)[list(line).index(top) :], top]
                self.keys[top].error(
                    f"a cycle, {quoted(' swears to '.join(map(str, cycle)))}; "
                    f"have one of them swear to {monarch} instead"
                )
            elif top not in settled:
                self.keys[top].error(
                    f"{top} is neither the monarch nor a vassal; list it under {monarch} or a vassal, "
                    "naming the same character in both places"
                )
            settled.update(line, [top])

    def _one(self, written: str, key: Place) -> Member | None:
        member = pick_one(written, key, self.directory)
        return member and self._first_spelling(member)

    def _first_spelling(self, member: Member) -> Member:
        return self.spellings.setdefault(_identity(member, self.accounts), member)
