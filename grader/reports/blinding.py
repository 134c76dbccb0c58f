"""Taking people's names and ids out of a text."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from grader.model.people import Person, spellings

ADDRESS = r"[\w.+-]{1,64}@[\w-]{1,64}\.[a-z][\w.-]{1,64}"


def without_names_of(people: Iterable[Person]) -> Callable[[str], str]:
    """Return a function that hides these people's names.

    Two-letter names must match exactly, since code has such words too.
    """
    words = set[str]()
    for person in people:
        parts = re.findall(r"[^\W_]{2,}", person.name)
        words |= {*map(re.escape, (person.id, *person.aliases, *spellings(person.name)))}
        words |= {part if part[2:] else f"(?-i:{part})" for part in parts}
    either = "|".join([ADDRESS, *sorted(words, key=len, reverse=True)])
    return partial(
        re.compile(rf"(?<![^\W_])({either})(?![^\W_])", re.IGNORECASE).sub, "\N{FULL BLOCK}" * 3
    )
