"""Recognising a right output to which a program has added labels of its own."""

import re
from collections.abc import Callable, Sequence

from grader.platforms.printed import MOST_GUESSES

PUNCTUATION = re.compile(r"[=:,;|()\[\]{}\"]|\.(?!\S)")
NUMBER = re.compile(r"[-+]?\.?\d|[-+]?(?:nan|inf)$", re.IGNORECASE)


def only_adds_labels(
    expected: Sequence[str], got: Sequence[str], same: Callable[[str, str], bool]
) -> bool:
    """Whether all expected words are there in order, and the rest cannot be part of an answer.

    A few further numbers are allowed, such as a time, if each follows a label.
    """
    wanted = _parted(expected)
    # If the answer consists of words, an extra word cannot be taken for a label.
    answers = set() if any(map(NUMBER.match, wanted)) else set(wanted)
    found, numbers, follows_label = 0, 0, False
    for word in _parted(got):
        if found < len(wanted) and same(wanted[found], word):
            found, follows_label = found + 1, False
        elif NUMBER.match(word):
            if not follows_label or numbers == MOST_GUESSES:
                return False
            numbers, follows_label = numbers + 1, False
        elif word in answers:
            return False
        else:
            follows_label = follows_label or any(map(str.isalpha, word))
    return 0 < found == len(wanted)


def _parted(words: Sequence[str]) -> list[str]:
    return PUNCTUATION.sub(" ", " ".join(words)).split()
