"""Labels that are misspelt, or in another language."""

import re
from difflib import get_close_matches

from grader.api import printed

# As `printed.simplified` spells them. Most languages' forms are close to the English ones.
OTHER_NAMES = {
    "maximum": r"ma(?:x|ks|ss)im\w*|maks|mx|maior|mayor|gro(?:ß|ss)te\w?|large|big|high"
    r"|макс\w*|наибольш\w*|\w*(?:最大|최대|최댓)\w*",
    "minimum": r"minim\w*|mn|menor|kleinste\w?|small|low|least"
    r"|мин(?:им\w*)?|наименьш\w*|\w*(?:最小|최소|최솟)\w*",
    "median": r"media+n\w*|mid|middle|zentralwert"
    r"|медиан\w*|\w*(?:中位|中值|中央値|중앙값|중간값)\w*",
}
# These are close to "median", and stand for something else.
OTHER_WORDS = {"mean", "media", "medio"}
LEAST_LIKENESS = 0.65
WORD = re.compile(r"[^\W\d_]+")


def respelt(line: str, quantities: list[str]) -> str:
    """Replace each word that resembles one of these quantities with its usual label."""

    def usual(word: re.Match[str]) -> str:
        quantity = _meant_by(word[0])
        return f" {quantity} " if quantity in quantities else word[0]

    return WORD.sub(usual, printed.simplified(line))


def _meant_by(word: str) -> str | None:
    for quantity, names in OTHER_NAMES.items():
        if re.fullmatch(names, word):
            return quantity
    if word in OTHER_WORDS or not word.startswith("m") or len(word) < 5:
        return None
    # "Medium" is as close to "minimum" as to "median".
    alike = [name for name in OTHER_NAMES if name[:2] == word[:2]] or list(OTHER_NAMES)
    return next(iter(get_close_matches(word, alike, 1, LEAST_LIKENESS)), None)
