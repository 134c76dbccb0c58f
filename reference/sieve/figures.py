"""The whole numbers in a sieve's output, and what the words around each say that it is."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from grader.api import printed
from reference.sieve.output import SEPARATORS

# Words are spelt as `printed.simplified` leaves them.
PRIMES = (
    r"(?<![a-z])(?:pr[iy]e?m(?!ar|it|er[oa]|eir)|pirm|prmi|premiers|pierwsz|prvoc|prost|asal)"
    r"|\bpi\b|nprim|numprim|π|прост|素数|素數|质数|質數|소수"
)
COUNT = (
    r"count|(?<![a-z])(?:cnt|tot(?:al|aal|\b)|num(?:ber|ero)?\b|found|result|answer|global|anzahl"
    r"|gesamt|[cq]u?ant|qtd|nombre\b|aantal|liczba|jumlah)|количеств|всего|个数|個数|总数|共|개수"
)
WORKERS = (
    r"(?<![a-z])(?:ranks?|pro[cz]\w*|np|threads?|cores?|nodes?|tasks?|workers?|cpus?)(?![a-z])"
)
SOMETHING_ELSE = re.compile(
    rf"{printed.TIME_WORD}|{WORKERS}|(?<![a-z])(?:{printed.TIME_UNIT}|[kmg]i?b|bytes?|memory|size"
    r"|blocks?|tiles?|segments?|chunks?|cache|limit|version|iterations?|speed\w*|largest|biggest"
    r"|highest|last|max\w*|smallest|min|gaps?|twins?|sum of(?! \w* ?counts)|checksum|seeds?|sieving"
    r"|base|small|sqrt|root of|composites?|non|marked|expected|serial|sequential|per|pid|error)"
    r"(?![a-z])|%|进程|线程"
)
# In "primes found by all ranks", what follows only says more about the count.
QUALIFIER = re.compile(
    rf"(?:{PRIMES}|{COUNT}).*?\b(?=(?:by|across|over|in|on|with|using|from|for|up|below|under"
    r"|less|smaller|between|among)\b)"
)
RANGE_START = re.compile(r"\b(?:from|between|entre|zwischen|von|от) $")
ONE_WORKER = re.compile(
    r"(?:\b(?:rank|pro[cz](?:ess?(?:o|or|us)?)?|node|task|worker|id)|进程)[ #:=\[(]{0,3}(\d{1,3})\b"
    r"(?!\.\d)|^\W?p(\d{1,3})\b|^\[(\d{1,3})\]"
)
PART = re.compile(r"local|lokal|partial|parcial|\bmy\b|subtotal|so far")
NUMBER = re.compile(r"(?<![a-z\d])(?<!\d\.)(?:(?<![\w.-])-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
NOUN = re.compile(r" ?(?:mpi )?(%|[^\W\d]+)(?=(\s*[:=])?)")
LETTER = re.compile(r"[^\W\d]")
WHOLE = re.compile(r"(-?\d{1,20})(?:\.0+)?")
LINK = re.compile(r"(?:(?<![<>])=|:|->|=>|\b(?:is|are|was))\s*$")
CLAUSE_END = re.compile(r"[,;|]|[.!]\s")
WORD_BORDER = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z])_|(?<=\bis)(?=\d)")
LONGEST_LABEL = 200


class Label(IntEnum):
    """The higher, the more surely a number is the answer."""

    SOMETHING_ELSE = 0
    NONE = 1
    PRIMES = 2
    COUNT = 3


class Figure(NamedTuple):
    value: int
    label: Label
    words: str
    """The words that introduce the number. The members of a list share them."""
    is_linked: bool
    """It follows `:`, `=` or `is`."""
    is_part: bool
    """Its line speaks of one rank."""
    line: str


def figures_in(output: str, ranks: int) -> Iterator[Figure]:
    for said, line in printed.statements(output):
        text = printed.simplified(WORD_BORDER.sub(" ", said))
        worker = ONE_WORKER.search(text)
        if worker and int(worker[worker.lastindex or 0]) < ranks:
            text = f"{text[: worker.start()]}, {text[worker.end() :]}"
        else:
            worker = None
        # In a line of bare numbers, a space or a point is more likely to be what it seems.
        has_words = LETTER.search(text) or re.fullmatch(r"\d+(?: \d{3})+", text)
        text = printed.ungrouped(text, SEPARATORS if has_words else ",'_")
        yield from _in_line(text, bool(worker or PART.search(text)), line)


def _in_line(text: str, is_part: bool, line: str) -> Iterator[Figure]:
    clause, words, label, start = "", "", Label.NONE, 0
    for number in NUMBER.finditer(text):
        gap, start = text[start : number.start()][-LONGEST_LABEL:], number.end()
        is_linked, noun = LINK.search(gap) is not None, NOUN.match(text, start)
        # Without words of its own, it is a further member of a list.
        if is_linked or noun or LETTER.search(gap):
            *earlier, own = CLAUSE_END.split(gap)
            words = own if LETTER.search(own) else gap
            clause = (words if earlier else f"{clause} {words}")[-LONGEST_LABEL:]
            label = _label(words, clause)
            if noun and not is_linked and (named := _named_by(noun, gap)) is not None:
                if named == Label.SOMETHING_ELSE:
                    label, start = named, noun.end()
                else:
                    label = max(label, named)
        if (whole := WHOLE.fullmatch(number[0])) and (label > Label.NONE or "." not in number[0]):
            yield Figure(int(whole[1]), label, words.strip(), is_linked, is_part, line)
        if is_linked and _label(words, words) != Label.NONE and not QUALIFIER.search(words):
            clause = ""


def _named_by(noun: re.Match[str], gap: str) -> Label | None:
    """What the word after a number makes of it, unless that word introduces the next number."""
    named, before = _label(noun[1], noun[1]), "".join(gap.split()[-1:])
    if named == Label.SOMETHING_ELSE:
        is_named = before == "n" or _label(before, before) != Label.NONE  # "count 25 ranks 4"
        return None if is_named else named
    if named == Label.NONE or noun[2] or not _label(before, before):  # "ranks 4 count 25"
        return None
    return named


def _label(words: str, clause: str) -> Label:
    if RANGE_START.search(words):
        return Label.SOMETHING_ELSE
    qualifier = QUALIFIER.search(words)
    if SOMETHING_ELSE.search(words[: qualifier.end()] if qualifier else words):
        return Label.SOMETHING_ELSE
    if re.search(COUNT, clause):
        return Label.COUNT
    return Label.PRIMES if re.search(PRIMES, clause) else Label.NONE
