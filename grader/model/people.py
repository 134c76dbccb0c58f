"""Students, and finding one by any of the ids and names that they go by."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from grader.model.stored import Stored
from grader.util.text import one_line, squashed

MOST_ID_BYTES = 100
NAME_GAP = re.compile(r"[\s,_]+")


def safe_id(text: str) -> str:
    """Make an id that is safe as a file name in the run folder."""
    tidy = unicodedata.normalize("NFC", one_line(text)).replace("/", "_").replace("\\", "_")
    return tidy.encode()[:MOST_ID_BYTES].decode(errors="ignore").strip(". ") or "unnamed"


Id = Annotated[str, AfterValidator(safe_id)]
Line = Annotated[str, AfterValidator(one_line)]


class Person(Stored):
    id: Id
    name: Line = ""
    aliases: list[Id] = []
    group: Line = ""
    enrolled: bool = True
    handed_in: bool = False
    """The LMS's sheet shows a time at which they sent something."""

    def may_be_called(self, name: str, if_nameless: bool = True) -> bool:
        """Match a name regardless of word order, accents, or an extra or missing middle name."""
        if not (self.name and name):
            return if_nameless
        ours, theirs = ({*map(unaccented, NAME_GAP.split(n))} - {""} for n in (self.name, name))
        shorter, longer = sorted((ours, theirs), key=len)
        alike = unaccented(name) in map(unaccented, spellings(self.name))
        return alike or (len(shorter) >= min(2, len(longer)) and shorter <= longer)


def participant(number: str) -> str:
    """The id under which a number from Moodle is kept, so that it never passes for another."""
    return f"Participant {number}"


def unaccented(text: str) -> str:
    """Keep only letters and digits, in one case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def folded(id: str) -> str:
    return safe_id(id).casefold()


def spellings(name: str) -> set[str]:
    """Return forms of a name in which `Last, First`, `First_Last` and `lastfirst` all match."""
    words = NAME_GAP.split(name)
    return {squashed("".join(words[at:] + words[:at])) for at in range(len(words))} - {""}


class Directory:
    """An index of students. Each lookup returns the ids of all who match."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        self._ids: dict[str, Person] = {}
        self._aliases: dict[str, list[str]] = defaultdict(list)
        self._numbers: dict[str, list[str]] = defaultdict(list)
        self._names: dict[str, list[str]] = defaultdict(list)
        for person in people:
            self.add(person)

    def add(self, person: Person) -> None:
        self._ids[folded(person.id)] = person
        for alias in {folded(each) for each in (person.id, *person.aliases)}:
            self._aliases[alias].append(person.id)
            if alias.isdigit() and person.id not in self._numbers[alias.lstrip("0")]:
                self._numbers[alias.lstrip("0")].append(person.id)
        for spelling in spellings(person.name):
            self._names[spelling].append(person.id)

    @property
    def known(self) -> set[str]:
        return set(self._aliases)

    def person(self, id: str) -> Person:
        return self._ids[folded(id)]

    def by_id(self, id: str) -> list[str]:
        key = folded(id)
        if key in self._ids:
            return [self._ids[key].id]
        # A spreadsheet drops leading zeros.
        without_zeros = self._numbers.get(key.lstrip("0"), []) if key.isdigit() else []
        return self._aliases.get(key) or without_zeros

    def by_name(self, name: str) -> list[str]:
        return self._names.get(squashed(name), [])
