"""Who sent an upload, as far as its download and the roster tell for certain."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from grader.classroom.register import Upload
from grader.model.people import Directory, Person, participant
from grader.util.text import squashed

# Moodle drops these from a folder's name, and makes a space of an underscore.
DROPPED_BY_MOODLE = re.compile(r"""[&<>"`|':\\/]""")


@dataclass(frozen=True)
class Senders:
    ids: Sequence[str] = ()
    is_team: bool = False
    could_be: Sequence[str] = ()
    """The groups or students between which a person must choose."""


class SenderFinder:
    def __init__(
        self, people: Sequence[Person], directory: Directory, uploads: Sequence[Upload]
    ) -> None:
        self._directory = directory
        self._members: dict[str, list[str]] = defaultdict(list)
        self._groups: dict[str, dict[str, str]] = defaultdict(dict)
        for person in (each for each in people if each.enrolled and squashed(each.group)):
            self._members[person.group.casefold()].append(person.id)
            self._groups[squashed(person.group)].setdefault(person.group.casefold(), person.group)
        senders = {(u.name, u.key, u.batches[0]) for u in uploads if u.layout == "moodle"}
        self._namesakes = Counter((name, batch) for name, _, batch in senders)

    def members(self, group: str) -> list[str]:
        return self._members.get(group.casefold(), [])

    def find(self, upload: Upload) -> Senders:
        if team := self._team(upload, upload.name):
            return team
        found = self._directory.by_id(upload.key)
        if upload.layout == "moodle":
            found = self._directory.by_id(participant(upload.key)) or found
        if len(found) == 1 and not self._is_another(upload, self._directory.person(found[0])):
            return Senders(found)
        return self._team(upload, upload.key) or Senders()

    def is_blind(self, upload: Upload) -> bool:
        """Under blind marking, Moodle calls everyone by its word for participant."""
        word = upload.name.removesuffix(upload.key).strip()
        shared = word != upload.name or self._namesakes[word, upload.batches[0]] > 1
        return upload.layout == "moodle" and " " not in word and (shared or word == "Participant")

    def _is_another(self, upload: Upload, person: Person) -> bool:
        """Return whether the name shows another person, since a number may be another
        system's or a team's.
        """
        if not upload.name or self.is_blind(upload) or bears_name_of(upload, person):
            return False
        if upload.layout != "moodle":
            named = self._directory.by_name(upload.name)
            return bool(upload.key.isdigit() and person.name and named)
        return bool(person.name or (person.group and participant(upload.key) in person.aliases))

    def _team(self, upload: Upload, name: str) -> Senders | None:
        groups = list(self._groups.get(squashed(name), {}).values())
        if not groups:
            return None
        tests: list[Callable[[str], bool]] = [lambda group: _words(group) == _words(name)]
        if upload.layout == "canvas":  # it squashes the name, but gives one member's id
            tests = [lambda g: bool({*self.members(g)} & {*self._directory.by_id(upload.key)})]
        elif upload.layout != "moodle":
            tests.insert(0, lambda group: group.casefold() == name.casefold())
        for test in tests:
            groups = list(filter(test, groups)) or groups
        if len(groups) > 1 or self._namesakes[name, upload.batches[0]] > 1:
            return Senders(is_team=True, could_be=groups)
        return Senders(self.members(groups[0]), is_team=True)


def bears_name_of(upload: Upload, person: Person) -> bool:
    """An older Moodle gives each member of a team a folder, called `Team-First Last`."""
    ends = (upload.name[at + 1 :] for at, mark in enumerate(upload.name) if mark == "-")
    names = [upload.name, *(ends if upload.layout == "moodle" else ())]
    return any(person.may_be_called(name, if_nameless=False) for name in names)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", DROPPED_BY_MOODLE.sub("", name).casefold())
