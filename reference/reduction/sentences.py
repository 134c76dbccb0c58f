"""Finding labelled values in one line of a program's output."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from grader.api import printed

LABELS = {
    "maximum": re.compile(r"max(imum|imal|val|value)?|largest|biggest|highest|greatest"),
    "minimum": re.compile(r"min(imum|imal|val|value)?|smallest|lowest"),
    "median": re.compile(r"med(ian)?(val|value)?"),
}
TIME_WORD = re.compile(rf"{printed.TIME_UNIT}|{printed.TIME_WORD}|speedup")
# As in "max threads" and "index of the max": the number is something other than the answer.
OTHER_MAXIMA = re.compile(
    r"threads?|blocks?|grids?|warps?|size|index|position|iterations?|memory|bytes|bandwidth|clock"
    r"|error|usage|shared|registers|computation|calculation"
)
PLACE_WORD = re.compile(r"index|position|location")
PREPOSITIONS = {"in", "of", "for", "on", "from", "with", "using", "by", "at", "over", "after"}
NUMBER = r"[-+]?(?:(?:\d{1,40}(?:\.\d{0,60})?|\.\d{1,60})(?:e[-+]?\d{1,3})?|nan|inf(?:inity)?)"
TOKEN = re.compile(
    rf"(?P<time>(?<![\w.]){NUMBER}\s*(?:{printed.TIME_UNIT})\b)|(?P<number>(?<![\w.]){NUMBER}(?!\w))"
    r"|(?P<link>[:=|]|->|\b(?:is|was|are)\b)|(?P<word>[^\W\d_][^\W_]*)"
    r"|(?P<stop>;|[.!]\s)|(?P<comma>,)"
)
# Between the words of camelCase, before a label that lacks its newline, a row of dots or dashes,
# a possessive, the full stop of "Max.", and before a value that lacks its space
GAP = re.compile(
    r"(?<=[a-z])(?=[A-Z][a-z])|(?i:(?<=\d)(?=m[aei][xnd])|(?<=max)\.|(?<=min)\.|(?<=med)\.)"
    r"|\.{2,}|-{2,}|'s\b|(?<= is|mum|ian|[mM]ax|[mM]in)(?=\d)"
)
ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


class Token(NamedTuple):
    kind: str
    text: str
    """For a label, the quantity that it names."""


def tokens_of(line: str, asides: bool = True) -> list[Token]:
    line = printed.simplified(GAP.sub(" ", line))
    if not asides:
        line = ASIDE.sub(lambda aside: aside[0] if _matters(aside[0]) else " ", line)
    tokens = _split(line)
    shape = "".join(token.kind[:2] for token in tokens if token.kind in ("label", "number"))
    if "lala" in shape:  # after a list of labels, commas part the values
        return tokens
    return _split(printed.ungrouped(line))


def labelled_values(line: str) -> Iterator[tuple[str, Decimal]]:
    tokens = tokens_of(line, asides=False)
    if backwards := _values_first(tokens):
        yield from backwards
        return
    previous = end = 0
    for at, token in enumerate(tokens):
        if token.kind != "label" or at < end:
            continue
        before = _trailing_words(tokens[previous:at])
        previous, end = at, _clause_end(tokens, at)
        if not any(TIME_WORD.fullmatch(word) or PLACE_WORD.fullmatch(word) for word in before):
            yield from _in_clause(tokens[at:end])


def _split(line: str) -> list[Token]:
    tokens = []
    for match in TOKEN.finditer(line):
        quantity = next((name for name, word in LABELS.items() if word.fullmatch(match[0])), None)
        tokens.append(
            Token("label", quantity) if quantity else Token(str(match.lastgroup), match[0])
        )
    return tokens


def _matters(aside: str) -> bool:
    """Whether an aside affects the reading, as `(ms)` and `(max)` do and `(n = 480)` does not."""
    tokens = _split(aside)
    return any(kind == "label" for kind, _ in tokens) or all(
        kind == "word" and TIME_WORD.fullmatch(text) for kind, text in tokens
    )


def _values_first(tokens: list[Token]) -> list[tuple[str, Decimal]]:
    """Read values that come before their labels, as in `7 is the max, 1 (min)`."""
    telling = [t for t in tokens if t.kind in ("label", "number", "word")]
    telling = [t for t in telling if t.text not in ("the", "value", "and")]
    if [token.kind for token in telling] != ["number", "label"] * (len(telling) // 2):
        return []
    pairs = zip(telling[::2], telling[1::2], strict=True)
    return [(label.text, Decimal(number.text)) for number, label in pairs]


def _clause_end(tokens: list[Token], start: int) -> int:
    """A clause is some labels and what follows, up to a full stop or a label after a number."""
    numbered = False
    for at in range(start, len(tokens)):
        kind = tokens[at].kind
        if kind == "stop" or (kind == "label" and numbered):
            return at
        numbered |= kind in ("number", "time")
    return len(tokens)


def _trailing_words(tokens: list[Token]) -> list[str]:
    words: list[str] = []
    for kind, text in tokens:
        words = [*words, text] if kind == "word" else words if kind == "link" else []
    return words


def _in_clause(clause: list[Token]) -> Iterator[tuple[str, Decimal]]:
    labels = [at for at, token in enumerate(clause) if token.kind == "label"]
    first = _first_value(clause, labels[-1])
    if first is None:
        return
    qualified = False
    for kind, text in clause[:first]:
        qualified |= text in PREPOSITIONS
        if kind == "word" and (
            TIME_WORD.fullmatch(text) or (OTHER_MAXIMA.fullmatch(text) and not qualified)
        ):
            return
    quantities = list(dict.fromkeys(clause[at].text for at in labels))
    numbers = [text for kind, text in clause[first:] if kind == "number"]
    if len(numbers) < len(quantities):
        between = clause[labels[-2] + 1 : labels[-1]]
        if all(token.text in (",", "and", "the") for token in between):
            return  # one number for a list of labels is a time, as in "max, min and median: 3"
        quantities = [clause[labels[-1]].text]  # "min and max found, median: 3"
    yield from zip(quantities, map(Decimal, numbers), strict=False)


def _first_value(clause: list[Token], label: int) -> int | None:
    """The number that the label or a `:` introduces, unless it introduces another in turn."""
    kinds = [token.kind for token in clause] + ["", ""]
    plain = True
    for at in range(label + 1, len(clause)):
        if kinds[at] in ("number", "time") and (plain or kinds[at - 1] == "link"):
            leads_on = kinds[at + 1 : at + 3] == ["link", "number"] and clause[at + 1].text != "|"
            if not leads_on:
                return at if kinds[at] == "number" else None
        plain = (
            plain and kinds[at] not in ("number", "time") and clause[at].text not in PREPOSITIONS
        )
    return None
